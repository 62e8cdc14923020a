//! The verifier follows a `killed` flag along every path.

use mirfold::{MirFile, verify};

use crate::gfx900;

/// Each block is its instructions, and the blocks that it may jump to before it falls through.
fn verdict(blocks: &[(&str, &[usize])]) -> Result<(), String> {
    let mut text = String::from("name: f\nbody: |\n");
    for (number, (instructions, jumps)) in blocks.iter().enumerate() {
        text += &format!("  bb.{number}:\n    {instructions}\n");
        text.extend(jumps.iter().map(|to| format!("    S_CBRANCH_SCC1 %bb.{to}, implicit undef $scc\n")));
    }
    let function = MirFile::parse(&(text + "    S_ENDPGM 0\n")).unwrap().function(0, &gfx900()).unwrap();
    verify(&function).map_err(|error| error.message().to_owned())
}

#[test]
fn a_read_after_a_kill_is_found_on_any_path() {
    let (define, read, kill, other) =
        ("%0:sreg_32 = S_MOV_B32 7", "S_NOP 0, implicit %0", "S_NOP 0, implicit killed %0", "S_NOP 0");
    let stale = Err("S_NOP in `f`: %0 is read after its killed or dead flag".to_owned());

    assert_eq!(verdict(&[(define, &[]), (read, &[]), (other, &[]), (kill, &[]), (other, &[])]), Ok(()));
    assert_eq!(verdict(&[(define, &[2]), (kill, &[]), (other, &[]), (other, &[]), (read, &[])]), stale);
    // Round a loop, unless it defines the register anew.
    assert_eq!(verdict(&[(other, &[]), (define, &[]), (read, &[]), (kill, &[1]), (other, &[])]), Ok(()));
    assert_eq!(verdict(&[(define, &[]), (other, &[]), (read, &[]), (kill, &[1]), (other, &[])]), stale);
    // A cycle with two entries.
    assert_eq!(verdict(&[(define, &[2]), (read, &[]), (other, &[1]), (kill, &[])]), Ok(()));
    assert_eq!(verdict(&[(define, &[2]), (other, &[]), (kill, &[1]), (other, &[])]), stale);
}
