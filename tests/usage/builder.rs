//! Building a function, and walking one.

use mirfold::{Argument, Builder, Error, Function, MirFile, OperandKind, verify};

use crate::gfx900;

fn counted_loop() -> Result<Function, Error> {
    let mut builder = Builder::new("counted loop", &gfx900());
    let (entry, body, exit) = (builder.current(), builder.block(), builder.block());
    let zero = builder.define("sreg_32", "S_MOV_B32", &[0.into()])?;
    let limit = builder.live_in("sreg_32", "sgpr4")?;
    builder.switch_to(body)?;
    let next = builder.register("sreg_32")?;
    let count = builder.define("sreg_32", "PHI", &[zero.into(), entry.into(), next.into(), body.into()])?;
    builder.emit(&[next.into()], "nuw S_ADD_I32", &[count.into(), 1.into()])?;
    builder.emit(&[], "S_CMP_LT_U32", &[next.into(), limit.into()])?;
    builder.emit(&[], "S_CBRANCH_SCC1", &[body.into()])?;
    builder.switch_to(exit)?;
    let slot = builder.stack_object(8, 4)?;
    let address = builder.define("sreg_32", "S_MOV_B32", &[slot])?;
    builder.define("sreg_32", "S_MOV_B32", &[Argument::global("a \"b\"", -4, "")])?;
    builder.emit(&[], "S_ENDPGM", &[Argument::from(address).implicit(), 0.into()])?;
    builder.finish()
}

#[test]
fn a_built_function_has_its_edges_flags_and_implicit_operands() {
    let function = counted_loop().unwrap();
    verify(&function).unwrap();
    let text = function.to_string();
    let body: Vec<&str> =
        text.split_once("|\n").unwrap().1.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let expected = [
        "bb.0:",
        "successors: %bb.1(0x80000000)",
        "liveins: $sgpr4",
        "%1:sreg_32 = COPY $sgpr4",
        "%0:sreg_32 = S_MOV_B32 0",
        "bb.1:",
        "successors: %bb.1(0x40000000), %bb.2(0x40000000)",
        "%3:sreg_32 = PHI %0, %bb.0, %2, %bb.1",
        "%2:sreg_32 = nuw S_ADD_I32 %3, 1, implicit-def dead $scc",
        "S_CMP_LT_U32 %2, %1, implicit-def $scc",
        "S_CBRANCH_SCC1 %bb.1, implicit $scc",
        "bb.2:",
        "%4:sreg_32 = S_MOV_B32 %stack.0",
        r#"%5:sreg_32 = S_MOV_B32 @"a \22b\22" - 4"#,
        "S_ENDPGM 0, implicit %4",
        "...",
    ];
    assert_eq!(body, expected);
    assert_eq!(MirFile::parse(&text).unwrap().function(0, &gfx900()).unwrap().to_string(), text);
}

#[test]
fn the_view_shows_what_was_built() {
    let function = counted_loop().unwrap();
    let blocks: Vec<_> = function.layout().collect();
    assert!(blocks[1].successors().eq([blocks[1].id(), blocks[2].id()]));
    let add = blocks[1].instructions().nth(1).unwrap();
    assert_eq!((add.opcode(), add.flags().collect::<Vec<_>>()), ("S_ADD_I32", vec!["nuw"]));
    let operands: Vec<_> = add.operands().collect();
    assert!(matches!(operands[0].kind, OperandKind::Virtual(result, None) if result.number() == 2));
    assert_eq!(operands[2].kind, OperandKind::Number(1));
    assert!(operands[3].is_result && operands[3].is_implicit && operands[3].is_last && !operands[1].is_result);
    let sources: Vec<_> = blocks[2].instructions().map(|inst| inst.operands().nth(1).unwrap().kind).collect();
    assert_eq!(sources[0], OperandKind::StackObject(0));
    assert!(matches!(sources[1], OperandKind::Global { offset: -4, .. }));
}

#[test]
fn a_mistake_is_an_error_and_adds_nothing() {
    let mut other = Builder::new("other", &gfx900());
    let foreign = (other.register("vgpr_32").unwrap(), other.current(), other.stack_object(4, 4).unwrap());
    let mut builder = Builder::new("f", &gfx900());
    let own = builder.register("vgpr_32").unwrap();
    let result = [Argument::from(own)];
    let cases: [(&[Argument], &str, &[Argument], &str); 15] = [
        (&result, "V_MOVE", &[], "unknown opcode `V_MOVE`"),
        (&result, "", &[], "unknown opcode ``"),
        (&result, "quick COPY", &result, "unknown flag `quick`"),
        (&result, "COPY", &[foreign.0.into()], "the register belongs to another function"),
        (&[], "S_BRANCH", &[foreign.1.into()], "the block belongs to another function"),
        (&result, "V_MOV_B32_e32", &[foreign.2], "the stack object belongs to another function"),
        (&result, "COPY", &[own.part("sub99")], "unknown subregister `sub99`"),
        (&result, "COPY", &[Argument::physical("$vgpr0")], "unknown register `$vgpr0`"),
        (&[], "COPY", &[own.into(), own.into()], "COPY has 1 explicit results, not 0"),
        (&result, "COPY", &[], "COPY has 2 explicit operands"),
        (&[1.into()], "COPY", &result, "only a register can be a result"),
        (&result, "PHI", &result, "PHI needs pairs of a value and a block"),
        (&result, "REG_SEQUENCE", &[own.into(), 1.into()], "REG_SEQUENCE needs pairs"),
        (&result, "V_ADD_U32_e64", &[own.into(), own.into(), own.into()], "V_ADD_U32_e64 needs a number"),
        (&result, "V_MOV_B32_e32", &[Argument::global("g", 0, "a)\nb")], "is not one word"),
    ];
    for (results, opcode, sources, expected) in cases {
        let error = builder.emit(results, opcode, sources).unwrap_err();
        assert!(error.message().contains(expected), "{error}");
    }
    assert!(builder.switch_to(foreign.1).is_err() && builder.enters(foreign.1, "scc").is_err());
    assert!(builder.register("vs_32").is_err() && builder.live_in("vgpr_32", "v0").is_err());
    assert!(builder.stack_object(4, 3).is_err() && builder.turn_off("rounding").is_err());
    assert_eq!(builder.finish().unwrap().instruction_count(), 0);
}

#[test]
fn a_condition_that_crosses_blocks_has_to_be_declared() {
    let build = |declared: &[&str]| {
        let mut builder = Builder::new("f", &gfx900());
        builder.emit(&[], "S_CMP_EQ_U32", &[1.into(), 2.into()])?;
        let next = builder.block();
        builder.switch_to(next)?;
        declared.iter().try_for_each(|name| builder.enters(next, name))?;
        builder.define("sreg_32", "S_CSELECT_B32", &[3.into(), 4.into()])?;
        builder.finish()
    };
    assert!(build(&[]).unwrap_err().message().starts_with("bb.1 reads $scc before writing it"));
    assert!(build(&["scc"]).unwrap().to_string().contains("S_CMP_EQ_U32 1, 2, implicit-def $scc"));
}
