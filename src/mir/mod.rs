//! Machine IR: functions, blocks, instructions and operands, and who uses each register.

mod attributes;
mod block;
mod error;
mod frame;
mod function;
mod ids;
mod inst;
mod memory;
mod operand;
mod shape;
mod tail;
mod uses;
mod view;

pub(crate) use attributes::Attributes;
pub(crate) use block::{BlockAttributes, BlockData, Edge};
pub use error::{Error, ErrorKind};
pub(crate) use frame::{FrameIndex, FrameInfo, FrameObject};
pub use function::Function;
pub(crate) use function::{FloatMode, Global, KeptFields, RegInfo, RegNotes, Text};
pub use ids::{Block, GlobalId, Inst, VReg};
pub(crate) use ids::{Groups, Id, IdVec, TailId};
pub(crate) use inst::{InstData, InstFlags, Place, has_blank_fields, implicit_operands, leading_operands};
pub use memory::{AtomicOrdering, MemoryOperand};
pub(crate) use memory::{MemoryAccess, MemoryFacts, Pointee, PointeeKind};
pub use operand::RegFlags;
pub(crate) use operand::{Operand, Operands, Reg, RegOperand, modifiers};
pub(crate) use shape::check_shape;
pub(crate) use tail::Tail;
pub(crate) use uses::Uses;
pub use view::{BlockView, InstructionView, OperandKind, OperandView};
