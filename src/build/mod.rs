//! Builds a function without text, and lists what passes did to it.
//!
//! `by_id` has the calls that put things into the function. `by_name` looks names up and adds what an opcode implies,
//! and then makes those calls. `host` is the public face of the ids and of the list of edits.

mod argument;
mod by_id;
mod by_name;
mod dead_flags;
mod edits;
pub mod host;
mod ids;
mod instruction;
mod operand_list;

use crate::analysis::Cfg;
use crate::legality::check_ssa;
use crate::mir::{self, Block, Error, Function, IdVec};
use crate::target::Target;
use argument::Owner;
pub use argument::{Argument, Label, Register};
pub use operand_list::OperandList;

/// Builds a [`Function`] in SSA form, instruction by instruction.
///
/// It adds each opcode's implicit operands and finds the edges between blocks. Operands have to be of the number
/// and the kinds that the opcode has, but need not be encodable: `legalize-operands` sees to that.
/// A call that fails leaves the instructions as they were.
///
/// ```
/// use mirfold::{Architecture, Argument, Builder};
///
/// let target = Architecture::amdgpu().target("gfx900", "")?;
/// let mut builder = Builder::new("add_seven", &target);
/// let x = builder.live_in("vgpr_32", "vgpr0")?;
/// let seven = builder.define("sreg_32", "S_MOV_B32", &[7.into()])?;
/// let sum = builder.define("vgpr_32", "V_ADD_U32_e64", &[seven.into(), x.into(), 0.into()])?;
/// builder.emit(&[], "S_ENDPGM", &[0.into(), Argument::from(sum).implicit()])?;
/// let function = builder.finish()?;
/// assert!(function.to_string().contains("%2:vgpr_32 = V_ADD_U32_e64 %1, %0, 0, implicit $exec"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Builder {
    function: Function,
    progress: IdVec<Block, Progress>,
    owner: Owner,
    current: Block,
    /// Those of the last instruction, which are only kept for their memory.
    operands: Vec<mir::Operand>,
}

/// What decides how much `finish` infers for a block.
#[derive(Clone, Copy, Debug, Default)]
struct Progress {
    has_successors: bool,
    /// It has an instruction whose implicit operands the builder added.
    has_implied_operands: bool,
}

impl Builder {
    /// Starts a function, at the end of its empty entry block.
    pub fn new(name: &str, target: &Target) -> Self {
        let mut function = Function::new(name, target);
        let current = function.new_block();
        Self {
            function,
            progress: IdVec::filled(1, Progress::default()),
            owner: Owner::unique(),
            current,
            operands: Vec::new(),
        }
    }

    /// The function, if it is in SSA form.
    #[doc = example!(
        r#"let unset = builder.register("vgpr_32")?;"#
        r#"builder.define("vgpr_32", "COPY", &[unset.into()])?;"#
        r#"assert!(builder.finish().unwrap_err().message().contains("%0 is never defined"));"#
    )]
    pub fn finish(self) -> Result<Function, Error> {
        let function = self.finish_for_pass()?;
        check_ssa(&function, &Cfg::new(&function))?;
        Ok(function)
    }

    /// The same for a function that goes straight to a pass, which checks SSA form itself.
    pub fn finish_for_pass(self) -> Result<Function, Error> {
        let Self { mut function, progress, .. } = self;
        if function.name().is_empty() || function.name().contains(char::is_control) {
            return Err(Error::invalid_argument("a function needs a name, without control characters"));
        }
        for block in progress.ids() {
            if !progress[block].has_successors {
                function.infer_successors(block);
            }
            if progress[block].has_implied_operands {
                dead_flags::check_reads(&function, block)?;
                dead_flags::mark_dead(&mut function, block);
            }
        }
        Ok(function)
    }
}

#[inline]
fn require(holds: bool, cause: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::invalid_argument(cause)) }
}
