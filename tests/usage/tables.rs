//! A user's target tables.

use mirfold::{Architecture, MirFile, Pass};

use crate::{PEBBLE, TYPED, assert_refused, edited, mirfold, saved_forms};

#[test]
fn a_mistake_is_named_with_its_line() {
    // The mistake's line is that of the change.
    let cases = [
        ("format: 1", "format: 2", "format 2 is unknown"),
        ("name: pebble\n", "nmae: pebble\n", "unknown field `nmae`"),
        ("{name: pebble2,", "{name: pebble1,", "CPU `pebble1` is declared twice"),
        ("bank: vector", "bank: wide", "unknown variant `wide`"),
        ("{name: hi, offset: 32", "{name: hi, offset: 24", "multiples of 16"),
        ("{name: cond, offset: 32", "{name: cond, offset: 0", "another register has this offset"),
        ("step: 64, count: 16", "step: 64, count: 17", "class `s64` does not fit in register file `s`"),
        ("{file: v, bits: 64", "{file: w, bits: 64", "unknown register file `w`"),
        ("wave_size: 32", "wave_size: 16", "a wave has 32 or 64 lanes"),
        ("constant_bus: 3", "constant_bus: 9", "the bus has 4 places at most"),
        ("[-1, 255]", "[255, -1]", "the least, then the greatest"),
        ("exec: lanes", "exec: lane", "unknown special register `lane`"),
        ("when: [wide-bus]", "when: [wide_bus]", "unknown feature `wide_bus`"),
        ("{name: data, class: v32}", "{name: data, class: v33}", "unknown class `v33`"),
        ("{name: data, class: v32}", "{name: data, class: v32, tied: 0}", "ties an operand to one that is not"),
        ("{name: data, class: v32}", "{name: data, class: v32, takes: inline}", "has no `type`"),
        ("{name: data, class: v32}", "{name: data, def: true}", "needs its results first"),
        ("[SSHL], signature: scalar_binary", "[SSHL], signature: scalar", "unknown signature `scalar`"),
        ("[SSHL], signature:", "[SSHL], operands_of: SMOV, signature:", "takes one of"),
        ("names: [HALT]", "names: [JUMP]", "opcode `JUMP` is declared twice"),
        ("names: [HALT]", "names: [HALT.NOW]", "needs letters, digits and `_` only"),
        ("flags: [may_store]", "flags: [stores]", "unknown flag `stores`"),
        ("writes: [cond]", "writes: [carry]", "unknown register `carry`"),
        ("swapped: [VSUB, VRSUB]", "swapped: [VSUB, COPY]", "unknown opcode `COPY`"),
        ("opcodes: [VMAD]", "opcodes: [\"VMAC*\"]", "`VMAC*` matches no opcode"),
        ("\"or(a, b)\"", "\"nor(a, b)\"", "unknown operation `nor`"),
        ("\"shl(a, b)\"", "\"shl(a)\"", "`shl` takes 2 operands"),
        ("\"mul(a, b)\"}", "\"mul(a, c)\"}", "VMUL has no operand named src2"),
    ];
    for (old, new, cause) in cases {
        let line = PEBBLE[..PEBBLE.find(old).unwrap()].matches('\n').count() + 1;
        let error = Architecture::from_yaml(&[("my.yaml", &edited(PEBBLE, old, new))]).unwrap_err().to_string();
        assert!(error.starts_with(&format!("my.yaml:{line}: ")) && error.contains(cause), "line {line}: {error}");
    }
    let twice = edited(PEBBLE, "  vector_binary:", "  scalar_binary:");
    let error = Architecture::from_yaml(&[("my.yaml", &twice)]).unwrap_err().to_string();
    assert!(error.contains("`scalar_binary` is given twice"), "{error}");
}

#[test]
fn the_command_names_the_table_with_the_mistake() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("more.yaml"), "format: 1\nopcodes:\n  - names: [S_NOP]\n").unwrap();
    let mut command = mirfold(&["--extend-target=more.yaml"], TYPED);
    assert_refused(command.current_dir(&directory), "more.yaml:3: opcode `S_NOP` is declared twice");
}

#[test]
fn a_table_saved_another_way_folds_the_same() {
    let fold = |table: &str| {
        let target = Architecture::from_yaml(&[("pebble.yaml", table)]).unwrap().target("pebble2", "").unwrap();
        let file = MirFile::parse(include_str!("../../mir-tests/targets/pebble.mir")).unwrap();
        let mut functions: Vec<_> = file.functions(&target).map(Result::unwrap).collect();
        functions.iter_mut().for_each(|function| _ = Pass::FoldOperands.run(function).unwrap());
        functions.iter().map(ToString::to_string).collect::<String>()
    };
    for (name, form) in saved_forms(PEBBLE) {
        assert_eq!(fold(&form), fold(PEBBLE), "{name}");
    }
}
