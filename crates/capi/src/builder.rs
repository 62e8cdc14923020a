//! Builds a function by ids.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use mirfold::host::{MemoryOperand, Operand};
use mirfold::Builder;

use crate::boundary::{answer, array, given, guard, text, Result};
use crate::error::MirfoldError;
use crate::function::MirfoldFunction;
use crate::operand::{MirfoldInstruction, MirfoldMemoryOperand, MirfoldOperand};
use crate::target::{MirfoldTarget, MIRFOLD_NONE};

/// A function that is being built. Registers, blocks, instructions and stack objects are each numbered from 0, in the
/// order in which they are added. A call that fails leaves the instructions as they were.
pub struct MirfoldBuilder {
    builder: Builder,
    /// The memory operands of the last instruction, whose allocation serves the next one.
    memory: Vec<MemoryOperand>,
}

/// An edge to a successor.
#[repr(C)]
pub struct MirfoldEdge {
    pub block: u32,
    /// How likely it is, beside the block's other edges.
    pub weight: u32,
}

fn inner(builder: Option<&mut MirfoldBuilder>) -> Result<&mut Builder> {
    Ok(&mut given(builder)?.builder)
}

fn optional<T: From<u32>>(id: u32) -> Option<T> {
    (id != MIRFOLD_NONE).then(|| id.into())
}

/// Starts a function that has only its entry, which is block 0.
#[no_mangle]
pub unsafe extern "C" fn mirfold_builder_new(
    target: Option<&MirfoldTarget>,
    name: *const c_char,
    builder: Option<&mut MaybeUninit<Box<MirfoldBuilder>>>,
) -> Option<Box<MirfoldError>> {
    answer(builder, || {
        Ok(Box::new(MirfoldBuilder { builder: Builder::new(&text(name)?, &given(target)?.0), memory: Vec::new() }))
    })
}

/// Turns off a setting of the floating-point mode, all of which start on: `ieee`, `dx10-clamp`, `fp32-input-denormals`,
/// `fp32-output-denormals`, `fp64-fp16-input-denormals` or `fp64-fp16-output-denormals`.
#[no_mangle]
pub unsafe extern "C" fn mirfold_builder_turn_off(
    builder: Option<&mut MirfoldBuilder>,
    setting: *const c_char,
) -> Option<Box<MirfoldError>> {
    guard(|| Ok(inner(builder)?.turn_off(&text(setting)?)?))
}

/// Says whether the function is an entry point: a kernel or a shader, which nothing calls. Without this call, it counts
/// as one if every way out of it ends the program.
#[no_mangle]
pub extern "C" fn mirfold_builder_set_entry_point(
    builder: Option<&mut MirfoldBuilder>,
    is_entry_point: bool,
) -> Option<Box<MirfoldError>> {
    guard(|| {
        inner(builder)?.set_entry_point(is_entry_point);
        Ok(())
    })
}

/// Gives the function's string attributes of LLVM IR. `strings` has `count` items, which are a name and its value in
/// turn. Attributes that no pass asks for are passed over. Without this call, a shader's results are taken to be needed
/// in whole quads.
#[no_mangle]
pub unsafe extern "C" fn mirfold_builder_set_attributes(
    builder: Option<&mut MirfoldBuilder>,
    strings: *const *const c_char,
    count: usize,
) -> Option<Box<MirfoldError>> {
    guard(|| {
        let strings = array(strings, count)?.iter().map(|&string| text(string)).collect::<Result<Vec<_>>>()?;
        inner(builder)?.set_attributes(strings.chunks_exact(2).map(|pair| (&*pair[0], &*pair[1])));
        Ok(())
    })
}

/// Names the physical register that holds the buffer resource of the stack.
#[no_mangle]
pub extern "C" fn mirfold_builder_set_scratch_resource(
    builder: Option<&mut MirfoldBuilder>,
    physical: u32,
) -> Option<Box<MirfoldError>> {
    guard(|| Ok(inner(builder)?.set_scratch_resource(physical.into())?))
}

/// Adds a virtual register. With `MIRFOLD_NONE` for its class it is generic, and is left alone.
#[no_mangle]
pub extern "C" fn mirfold_builder_add_register(
    builder: Option<&mut MirfoldBuilder>,
    class_id: u32,
    number: Option<&mut MaybeUninit<u32>>,
) -> Option<Box<MirfoldError>> {
    answer(number, || Ok(inner(builder)?.add_register(optional(class_id))?.into()))
}

/// Adds a register for each of the classes, and makes room for so many instructions. That saves time in a large function.
#[no_mangle]
pub unsafe extern "C" fn mirfold_builder_add_registers(
    builder: Option<&mut MirfoldBuilder>,
    class_ids: *const u32,
    count: usize,
    expected_instructions: u32,
) -> Option<Box<MirfoldError>> {
    guard(|| {
        // It is only a hint, and must not be able to exhaust memory.
        const MOST_RESERVED: u32 = 1 << 20;
        let builder = inner(builder)?;
        let class_ids = array(class_ids, count)?;
        builder.reserve(count, expected_instructions.min(MOST_RESERVED) as usize);
        for &class_id in class_ids {
            builder.add_register(optional(class_id))?;
        }
        Ok(())
    })
}

/// Gives a register a flag of the target's, such as `WWM_REG`. No pass looks through such a register.
#[no_mangle]
pub unsafe extern "C" fn mirfold_builder_set_register_flag(
    builder: Option<&mut MirfoldBuilder>,
    number: u32,
    flag: *const c_char,
) -> Option<Box<MirfoldError>> {
    guard(|| Ok(inner(builder)?.set_register_flag(number.into(), &text(flag)?)?))
}

/// Declares a physical register that holds an argument. The virtual register that receives it is tracked, and may be
/// `MIRFOLD_NONE`.
#[no_mangle]
pub extern "C" fn mirfold_builder_add_argument(
    builder: Option<&mut MirfoldBuilder>,
    physical: u32,
    receiver: u32,
) -> Option<Box<MirfoldError>> {
    guard(|| Ok(inner(builder)?.add_argument(physical.into(), optional(receiver))?))
}

/// Adds an empty block at the end of the layout.
#[no_mangle]
pub extern "C" fn mirfold_builder_add_block(
    builder: Option<&mut MirfoldBuilder>,
    block: Option<&mut MaybeUninit<u32>>,
) -> Option<Box<MirfoldError>> {
    answer(block, || Ok(inner(builder)?.add_block().into()))
}

/// Declares that a physical register carries a value into a block.
#[no_mangle]
pub extern "C" fn mirfold_builder_add_live_in(
    builder: Option<&mut MirfoldBuilder>,
    block: u32,
    physical: u32,
) -> Option<Box<MirfoldError>> {
    guard(|| Ok(inner(builder)?.add_live_in(block.into(), physical.into())?))
}

/// Without this call, a block's successors are those that it names, and the next block if control can run into it.
#[no_mangle]
pub unsafe extern "C" fn mirfold_builder_set_successors(
    builder: Option<&mut MirfoldBuilder>,
    block: u32,
    edges: *const MirfoldEdge,
    edge_count: usize,
) -> Option<Box<MirfoldError>> {
    guard(|| {
        let edges: Vec<_> = array(edges, edge_count)?.iter().map(|edge| (edge.block.into(), edge.weight)).collect();
        Ok(inner(builder)?.set_successors(block.into(), &edges)?)
    })
}

/// Says that something outside the function's instructions refers to a block, so that no pass removes it.
#[no_mangle]
pub extern "C" fn mirfold_builder_set_address_taken(
    builder: Option<&mut MirfoldBuilder>,
    block: u32,
) -> Option<Box<MirfoldError>> {
    guard(|| Ok(inner(builder)?.set_address_taken(block.into())?))
}

/// Says that inline assembly may jump to a block, so that no pass removes it.
#[no_mangle]
pub extern "C" fn mirfold_builder_set_asm_goto_target(
    builder: Option<&mut MirfoldBuilder>,
    block: u32,
) -> Option<Box<MirfoldError>> {
    guard(|| Ok(inner(builder)?.set_asm_goto_target(block.into())?))
}

/// Gives the start of a block an alignment, in bytes.
#[no_mangle]
pub extern "C" fn mirfold_builder_set_block_alignment(
    builder: Option<&mut MirfoldBuilder>,
    block: u32,
    alignment: u32,
) -> Option<Box<MirfoldError>> {
    guard(|| Ok(inner(builder)?.set_block_alignment(block.into(), alignment)?))
}

/// Adds the next `%stack.N`. Both numbers count bytes.
#[no_mangle]
pub extern "C" fn mirfold_builder_add_stack_object(
    builder: Option<&mut MirfoldBuilder>,
    size: u32,
    alignment: u32,
) -> Option<Box<MirfoldError>> {
    guard(|| {
        inner(builder)?.add_stack_object(size, alignment)?;
        Ok(())
    })
}

/// Adds the next `%fixed-stack.N`.
#[no_mangle]
pub extern "C" fn mirfold_builder_add_fixed_stack_object(
    builder: Option<&mut MirfoldBuilder>,
    size: u32,
    offset: i64,
) -> Option<Box<MirfoldError>> {
    guard(|| {
        inner(builder)?.add_fixed_stack_object(size, offset);
        Ok(())
    })
}

/// The operand for a global's address plus an offset. `target_flags` is empty or says how it is relocated.
#[no_mangle]
pub unsafe extern "C" fn mirfold_builder_add_global(
    builder: Option<&mut MirfoldBuilder>,
    name: *const c_char,
    offset: i64,
    target_flags: *const c_char,
    operand: Option<&mut MaybeUninit<MirfoldOperand>>,
) -> Option<Box<MirfoldError>> {
    answer(operand, || {
        MirfoldOperand::of(Operand::Global(inner(builder)?.add_global(&text(name)?, offset, &text(target_flags)?)?))
    })
}

/// An operand of a kind that no pass looks into, such as a register mask, a symbol or metadata. It is printed as
/// `printed`. Each call gives a new id, by which the host can find its own operand again.
#[no_mangle]
pub unsafe extern "C" fn mirfold_builder_add_text(
    builder: Option<&mut MirfoldBuilder>,
    printed: *const c_char,
    operand: Option<&mut MaybeUninit<MirfoldOperand>>,
) -> Option<Box<MirfoldError>> {
    answer(operand, || MirfoldOperand::of(Operand::Text(inner(builder)?.add_text(&text(printed)?)?)))
}

/// Adds an instruction at the end of a block, as it is given: explicit results, explicit sources, then all the implicit
/// operands, with their dead flags.
#[no_mangle]
pub unsafe extern "C" fn mirfold_builder_append(
    builder: Option<&mut MirfoldBuilder>,
    block: u32,
    instruction: MirfoldInstruction,
    operands: *const MirfoldOperand,
    operand_count: usize,
    memory_operands: *const MirfoldMemoryOperand,
    memory_operand_count: usize,
) -> Option<Box<MirfoldError>> {
    guard(|| {
        let MirfoldBuilder { builder, memory } = given(builder)?;
        memory.clear();
        for operand in array(memory_operands, memory_operand_count)? {
            memory.push(operand.read()?);
        }
        let operands = array(operands, operand_count)?;
        builder.append_with(block.into(), instruction.into(), memory, |list| {
            operands.iter().try_for_each(|operand| operand.add_to(list))
        })?;
        Ok(())
    })
}

/// Gives an instruction the number by which debug instructions may name its results.
#[no_mangle]
pub extern "C" fn mirfold_builder_set_debug_number(
    builder: Option<&mut MirfoldBuilder>,
    instruction: u32,
    number: u32,
) -> Option<Box<MirfoldError>> {
    guard(|| Ok(inner(builder)?.set_debug_number(instruction.into(), number)?))
}

/// Gives the function, if it is in SSA form. It frees the builder either way.
#[no_mangle]
pub extern "C" fn mirfold_builder_finish(
    builder: Option<Box<MirfoldBuilder>>,
    function: Option<&mut MaybeUninit<Box<MirfoldFunction>>>,
) -> Option<Box<MirfoldError>> {
    answer(function, || Ok(Box::new(MirfoldFunction(given(builder)?.builder.finish()?))))
}

/// The same for a function that goes straight to `mirfold_function_run`, whose passes check SSA form themselves.
#[no_mangle]
pub extern "C" fn mirfold_builder_finish_for_pass(
    builder: Option<Box<MirfoldBuilder>>,
    function: Option<&mut MaybeUninit<Box<MirfoldFunction>>>,
) -> Option<Box<MirfoldError>> {
    answer(function, || Ok(Box::new(MirfoldFunction(given(builder)?.builder.finish_for_pass()?))))
}

#[no_mangle]
pub extern "C" fn mirfold_builder_free(builder: Option<Box<MirfoldBuilder>>) {
    drop(builder);
}
