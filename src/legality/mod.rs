//! Whether an instruction can be encoded and why not, and the verifier of whole functions.

mod constant;

mod encoding;
mod fault;
mod fields;
mod frame;
mod generic;
mod kills;
mod objects;
mod operands;
mod physical;

mod ssa;
mod verify;

pub(crate) use constant::{Encoded, canonical, encode_constant};
pub(crate) use encoding::{ClassConstraints, check};
pub(crate) use fault::{Fault, Illegal};
pub(crate) use fields::{idle_modifiers, plain_modifiers, unencodable_field};
pub(crate) use frame::check_frame_lowering;
pub(crate) use physical::is_allocatable;

pub(crate) use ssa::{check_runnable, check_ssa};
#[cfg(feature = "cli")]
pub(crate) use verify::unencodable_instructions;
pub use verify::verify;
pub(crate) use verify::{check_as_it_is, fault_at, illegal_instructions};
