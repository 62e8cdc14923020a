//! Machine IR: functions, blocks, instructions and operands, and who uses each register.

mod block;
mod error;
mod function;
mod ids;
mod inst;
mod memory;
mod operand;
mod uses;
mod view;

pub(crate) use block::{BlockData, Edge};
pub use error::{Error, ErrorKind};
pub use function::Function;
pub(crate) use function::{FixedStackObject, FloatMode, Global, KeptFields, RegInfo, RegNotes, StackObject, Text};
pub use ids::{Block, GlobalId, Inst, VReg};
pub(crate) use ids::{Groups, Id, IdVec};
pub(crate) use inst::{InstData, InstFlags, Place, has_blank_fields, implicit_operands, leading_operands};
pub(crate) use memory::MemoryFacts;
pub use memory::{AtomicOrdering, MemoryOperand};
pub use operand::RegFlags;
pub(crate) use operand::{FrameIndex, Operand, Operands, Reg, RegOperand, modifiers};
pub(crate) use uses::Uses;
pub use view::{BlockView, InstructionView, OperandKind, OperandView};
