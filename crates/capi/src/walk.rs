//! Reads a function's blocks, instructions and operands.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use mirfold::{InstructionView, OperandKind};

use crate::boundary::{answer, c_string, fill, given, Result};
use crate::error::MirfoldError;
use crate::function::MirfoldFunction;
use crate::operand::{MirfoldInstruction, MirfoldOperand};
use crate::target::MIRFOLD_NONE;

/// Where an instruction is.
#[repr(C)]
pub struct MirfoldPlace {
    pub block: u32,
    pub instruction: u32,
}

/// Lists every instruction, in layout order.
#[no_mangle]
pub unsafe extern "C" fn mirfold_function_layout(
    function: Option<&MirfoldFunction>,
    places: *mut MirfoldPlace,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<MirfoldError>> {
    answer(count, || {
        let all = given(function)?.0.layout().flat_map(|block| {
            block.instructions().map(move |it| MirfoldPlace { block: block.id().into(), instruction: it.id().into() })
        });
        fill(places, capacity, all)
    })
}

/// Gives an instruction, and lists its operands. It is an error if a pass has removed it.
#[no_mangle]
pub unsafe extern "C" fn mirfold_function_instruction(
    function: Option<&MirfoldFunction>,
    id: u32,
    instruction: Option<&mut MaybeUninit<MirfoldInstruction>>,
    operands: *mut MirfoldOperand,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<MirfoldError>> {
    answer(count, || {
        let found = find_instruction(function, id)?;
        let instruction = given(instruction)?;
        let mut failure = Ok(());
        let all =
            found.host_operands().map_while(|it| MirfoldOperand::of(it).map_err(|error| failure = Err(error)).ok());
        let count = fill(operands, capacity, all)?;
        failure?;
        instruction.write(found.header().into());
        Ok(count)
    })
}

/// Gives one operand of an instruction.
#[no_mangle]
pub extern "C" fn mirfold_function_operand(
    function: Option<&MirfoldFunction>,
    id: u32,
    position: usize,
    operand: Option<&mut MaybeUninit<MirfoldOperand>>,
) -> Option<Box<MirfoldError>> {
    answer(operand, || match find_instruction(function, id)?.host_operand(position) {
        Some(found) => MirfoldOperand::of(found),
        None => Err(MirfoldError::invalid(format!("instruction {id} has no operand {position}"))),
    })
}

fn find_instruction(function: Option<&MirfoldFunction>, id: u32) -> Result<InstructionView<'_>> {
    let found = given(function)?.0.instruction(id.into());
    found.ok_or_else(|| MirfoldError::invalid(format!("the function has no instruction {id}")))
}

/// The id of a register's class. It is `MIRFOLD_NONE` for a generic register, and for one that the function lacks.
#[no_mangle]
pub extern "C" fn mirfold_function_class(function: Option<&MirfoldFunction>, number: u32) -> u32 {
    function.and_then(|function| function.0.class_id(number.into())).map_or(MIRFOLD_NONE, u32::from)
}

/// How a `.mir` file writes a global or a text operand of the function, for `mirfold_string_free`.
#[no_mangle]
pub extern "C" fn mirfold_function_symbol(
    function: Option<&MirfoldFunction>,
    operand: MirfoldOperand,
    printed: Option<&mut MaybeUninit<*mut c_char>>,
) -> Option<Box<MirfoldError>> {
    answer(printed, || {
        let function = given(function)?;
        let printed = match operand.as_address().and_then(|operand| function.0.symbol(operand)) {
            Some(OperandKind::Text(text)) => text.to_owned(),
            Some(OperandKind::Global { name, offset, target_flags }) => {
                let flags =
                    if target_flags.is_empty() { String::new() } else { format!("target-flags({target_flags}) ") };
                let sign = if offset < 0 { '-' } else { '+' };
                let offset = if offset == 0 { String::new() } else { format!(" {sign} {}", offset.unsigned_abs()) };
                format!("{flags}@{name}{offset}")
            }
            _ => return Err(MirfoldError::invalid("the operand is no global and no text of the function")),
        };
        Ok(c_string(printed).into_raw())
    })
}
