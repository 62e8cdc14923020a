//! For a compiler that has machine IR of its own: it hands a function over by ids, and gets a list of edits back.
//!
//! Names are looked up once for each [`Architecture`](crate::Architecture). Instructions are taken as they are given,
//! with their implicit operands and flags, and each keeps its [`InstructionId`] through every pass.
//!
//! ```
//! use mirfold::host::{ClassId, Edit, Instruction, OpcodeId, Operand, RegisterFlags};
//! use mirfold::{Architecture, Builder, Pass};
//!
//! let target = Architecture::amdgpu().target("gfx900", "")?;
//! let scalar = ClassId::find(&target, "sreg_32");
//! let [mov, copy, end] = ["S_MOV_B32", "COPY", "S_ENDPGM"].map(|name| OpcodeId::find(&target, name).unwrap());
//!
//! let mut builder = Builder::new("seven", &target);
//! let entry = builder.current().id();
//! let a = builder.add_register(scalar)?;
//! let b = builder.add_register(scalar)?;
//! let mut append = |opcode, operands: &[Operand]| builder.append(entry, Instruction::new(opcode), operands, &[]);
//! let first = append(mov, &[Operand::register(a, RegisterFlags::DEF), Operand::Number(7)])?;
//! let second = append(copy, &[Operand::register(b, RegisterFlags::DEF), Operand::register(a, RegisterFlags::empty())])?;
//! append(end, &[Operand::Number(0), Operand::register(b, RegisterFlags::IMPLICIT)])?;
//! let mut function = builder.finish()?;
//! function.track(b)?;
//!
//! let before = function.clone();
//! Pass::FoldOperands.run(&mut function)?;
//! assert_eq!(function.edits_since(&before), [Edit::Change(second), Edit::Remove(first)]);
//! let changed = function.instruction(second).unwrap();
//! assert_eq!(changed.header().opcode, mov);
//! assert_eq!(changed.host_operands().nth(1), Some(Operand::Number(7)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use super::edits::Edit;
pub use super::ids::{ClassId, InstructionFlags, OpcodeId, PhysicalId, SubregisterId, TextId};
pub use super::instruction::{Instruction, Operand, RegisterId};
pub use crate::mir::{AtomicOrdering, GlobalId, Inst as InstructionId, MemoryOperand, RegFlags as RegisterFlags};
