//! A small back end: builds a kernel, holds on to a constant, calls the prepass, and reads what is left.

use mirfold::{Architecture, Argument, Builder, Fate, Function, OperandKind, Register, Target, regalloc_prepass};

/// Builds `*address = (*address & 255) * 1000 + 7`, and gives the registers of 255 and 7.
fn kernel(target: &Target) -> Result<(Function, [Register; 2]), mirfold::Error> {
    let mut builder = Builder::new("kernel", target);
    let address = builder.live_in("vreg_64", "vgpr0_vgpr1")?;
    let mask = builder.define("sreg_32", "S_MOV_B32", &[255.into()])?;
    let bias = builder.define("vgpr_32", "V_MOV_B32_e32", &[7.into()])?;
    let no_offset = Argument::from(0);
    let loaded = builder.define("vgpr_32", "GLOBAL_LOAD_DWORD", &[address.into(), no_offset, 0.into()])?;
    let byte = builder.define("vgpr_32", "V_AND_B32_e64", &[loaded.into(), mask.into()])?;
    // gfx900 cannot encode a literal here. The prepass puts it into a register.
    let scaled = builder.define("vgpr_32", "V_MUL_LO_U32_e64", &[byte.into(), 1000.into()])?;
    let sum = builder.define("vgpr_32", "V_ADD_U32_e64", &[scaled.into(), bias.into(), 0.into()])?;
    builder.emit(&[], "GLOBAL_STORE_DWORD", &[address.into(), sum.into(), no_offset, 0.into()])?;
    builder.emit(&[], "S_ENDPGM", &[0.into()])?;
    Ok((builder.finish()?, [mask, bias]))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = Architecture::amdgpu().target("gfx900", "")?;
    let (mut function, [mask, bias]) = kernel(&target)?;
    // Say that a later stage reads the mask, so that its move has to stay.
    function.track(mask.id())?;

    let prepass = regalloc_prepass(&mut function)?;
    mirfold::verify(&function)?;

    let fates = function.fates();
    assert!(fates.is_defined(mask.id()) && !fates.is_defined(bias.id()));
    assert_eq!(fates.of(bias.id()), Fate::Constant(7));
    let (before, after) = (prepass.before().peak(), prepass.after().peak());
    println!("VGPRs {} -> {}, SGPRs {} -> {}", before.vector, after.vector, before.scalar, after.scalar);

    for instruction in function.layout().flat_map(|block| block.instructions()) {
        let explicit = instruction.operands().filter(|operand| !operand.is_implicit);
        let operands = explicit.map(|operand| match operand.kind {
            OperandKind::Virtual(register, _) => format!("r{}", register.number()),
            OperandKind::Physical(name) => name,
            OperandKind::Number(number) => number.to_string(),
            other => format!("{other:?}"),
        });
        println!("{:20}{}", instruction.opcode(), operands.collect::<Vec<_>>().join(", "));
    }
    Ok(())
}
