//! Builds a function from the names in its target's tables.

mod argument;
mod conditions;
mod operands;

use std::sync::atomic::{AtomicU64, Ordering};

use crate::analysis::Cfg;
use crate::legality::check_ssa;
use crate::mir::{Block, Error, Function, Id, IdVec, InstFlags, Place, StackObject, Text};
use crate::target::{Opcode, Target};
pub use argument::{Argument, Label, Register};
use argument::{Kind, Owner};
pub(crate) use operands::{global, word};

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
    pub(crate) function: Function,
    pub(crate) progress: IdVec<Block, Progress>,
    owner: Owner,
    current: Block,
}

/// What decides how much `finish` infers for a block.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub has_successors: bool,
    /// It has an instruction whose implicit operands the builder added.
    has_implied_operands: bool,
}

fn refusal(cause: impl Into<String>) -> Error {
    Error::invalid_argument(cause)
}

impl Builder {
    /// Starts a function, at the end of its empty entry block.
    #[doc = example!(r#"assert_eq!(mirfold::Builder::new("empty", &target).finish()?.name(), "empty");"#)]
    pub fn new(name: &str, target: &Target) -> Self {
        static STARTED: AtomicU64 = AtomicU64::new(0);
        let mut function = Function::new(name, target);
        let current = function.new_block();
        let progress = IdVec::filled(1, Progress::default());
        Self { function, progress, owner: Owner(STARTED.fetch_add(1, Ordering::Relaxed)), current }
    }

    /// Adds an empty block. Blocks are laid out in the order of these calls, and one that doesn't end in a
    /// jump or a return runs into the next.
    #[doc = example!("let next = builder.block();" "assert_ne!(next, builder.current());")]
    pub fn block(&mut self) -> Label {
        self.progress.push(Progress::default());
        Label(self.owner, self.function.new_block())
    }

    /// The block that instructions are added to.
    #[doc = example!("let entry = builder.current();" "assert_eq!(entry.id().number(), 0);")]
    pub fn current(&self) -> Label {
        Label(self.owner, self.current)
    }

    /// Goes on at the end of a block.
    #[doc = example!("let next = builder.block();" "builder.switch_to(next)?;" "assert_eq!(builder.current(), next);")]
    pub fn switch_to(&mut self, block: Label) -> Result<(), Error> {
        self.current = self.block_of(block)?;
        Ok(())
    }

    /// A register that [`emit`](Self::emit) defines later, such as the one that a loop's PHI takes from the loop.
    #[doc = example!(
        r#"let seven = builder.register("sreg_32")?;"#
        r#"builder.emit(&[seven.into()], "S_MOV_B32", &[7.into()])?;"#
    )]
    pub fn register(&mut self, class: &str) -> Result<Register, Error> {
        let registers = self.function.target().registers();
        match registers.find_class(class) {
            Some(id) if registers.class(id).allocatable => Ok(Register(self.owner, self.function.new_vreg(id))),
            Some(_) => Err(refusal(format!("no virtual register can have class `{class}`"))),
            None => Err(refusal(format!("unknown register class `{class}`"))),
        }
    }

    /// A copy, made at the start of the function, of what a physical register holds on entry.
    #[doc = example!(
        r#"builder.live_in("vgpr_32", "vgpr0")?;"#
        r#"assert!(builder.finish()?.to_string().contains("%0:vgpr_32 = COPY $vgpr0"));"#
    )]
    pub fn live_in(&mut self, class: &str, physical: &str) -> Result<Register, Error> {
        let (entry, reg, copy) = (Block::new(0), self.physical(physical)?, self.register(class)?);
        let operands = self.operands(&[copy.into()], Opcode::COPY, &[Argument::physical(physical)])?;
        self.function.insert(Place::Start(entry), Opcode::COPY, &operands);
        if !self.function.live_ins.contains(&(reg, None)) {
            self.function.live_ins.push((reg, None));
        }
        self.enters(Label(self.owner, entry), physical)?;
        Ok(copy)
    }

    /// Declares that a physical register carries a value into a block.
    #[doc = example!(
        r#"let next = builder.block();"#
        r#"builder.enters(next, "scc")?;"#
        r#"assert!(builder.finish()?.to_string().contains("liveins: $scc"));"#
    )]
    pub fn enters(&mut self, block: Label, physical: &str) -> Result<(), Error> {
        let (block, entry) = (self.block_of(block)?, (self.physical(physical)?, Text::default()));
        let live_ins = &mut self.function.block_mut(block).live_ins;
        if !live_ins.contains(&entry) {
            live_ins.push(entry);
        }
        Ok(())
    }

    /// The address of a new stack object. Both numbers count bytes.
    #[doc = example!(
        r#"let slot = builder.stack_object(16, 4)?;"#
        r#"builder.define("vgpr_32", "V_MOV_B32_e32", &[slot])?;"#
    )]
    pub fn stack_object(&mut self, size: u32, alignment: u32) -> Result<Argument<'static>, Error> {
        if size == 0 || !alignment.is_power_of_two() {
            return Err(refusal("a stack object needs a size, and a power of two as its alignment"));
        }
        let id = self.function.stack_objects.len() as u32;
        self.function.stack_objects.push(StackObject { size, alignment });
        Ok(Kind::StackObject(self.owner, id).into())
    }

    /// Turns off a setting of the floating-point mode, all of which start on: `ieee`, `dx10-clamp`,
    /// `fp32-input-denormals`, `fp32-output-denormals`, `fp64-fp16-input-denormals` or `fp64-fp16-output-denormals`.
    #[doc = example!(
        r#"builder.turn_off("ieee")?;"#
        r#"assert!(builder.finish()?.to_string().contains("ieee: false"));"#
    )]
    pub fn turn_off(&mut self, setting: &str) -> Result<(), Error> {
        let found = self.function.mode.settings().into_iter().find(|entry| entry.0 == setting);
        *found.ok_or_else(|| refusal(format!("unknown mode setting `{setting}`")))?.1 = false;
        Ok(())
    }

    /// Adds an instruction with one result, for which it makes a register of `class`.
    #[doc = example!(
        r#"builder.define("sreg_32", "S_NOT_B32", &[7.into()])?;"#
        r#"assert!(builder.finish()?.to_string().contains("%0:sreg_32 = S_NOT_B32 7, implicit-def dead $scc"));"#
    )]
    pub fn define(&mut self, class: &str, opcode: &str, sources: &[Argument]) -> Result<Register, Error> {
        let result = self.register(class)?;
        self.emit(&[result.into()], opcode, sources)?;
        Ok(result)
    }

    /// Adds any instruction. As in a `.mir` file, flags may stand before the opcode: `"nsz V_MUL_F32_e64"`.
    #[doc = example!(
        r#"builder.emit(&[], "S_ENDPGM", &[0.into()])?;"#
        r#"let error = builder.emit(&[], "S_ENDPGM", &[]).unwrap_err();"#
        r#"assert!(error.message().starts_with("S_ENDPGM has 1 explicit operands"));"#
    )]
    pub fn emit(&mut self, results: &[Argument], opcode: &str, sources: &[Argument]) -> Result<(), Error> {
        let mut words = opcode.split_ascii_whitespace();
        let name = words.next_back().unwrap_or_default();
        let opcode =
            self.function.target().find_opcode(name).ok_or_else(|| refusal(format!("unknown opcode `{name}`")))?;
        let flag = |word| InstFlags::from_word(word).ok_or_else(|| refusal(format!("unknown flag `{word}`")));
        let flags = words.map(flag).collect::<Result<InstFlags, _>>()?;
        let operands = self.operands(results, opcode, sources)?;
        let inst = self.function.insert(Place::End(self.current), opcode, &operands);
        self.function.inst_mut(inst).flags = flags;
        self.progress[self.current].has_implied_operands = true;
        Ok(())
    }

    /// The function, if it is in SSA form.
    #[doc = example!(
        r#"let unset = builder.register("vgpr_32")?;"#
        r#"builder.define("vgpr_32", "COPY", &[unset.into()])?;"#
        r#"assert!(builder.finish().unwrap_err().message().contains("%0 is never defined"));"#
    )]
    pub fn finish(self) -> Result<Function, Error> {
        let Self { mut function, progress, .. } = self;
        if function.name().is_empty() || function.name().contains(char::is_control) {
            return Err(refusal("a function needs a name, without control characters"));
        }
        progress
            .ids()
            .filter(|&block| !progress[block].has_successors)
            .for_each(|block| function.infer_successors(block));
        let mut unmarked = progress.ids().filter(|&block| progress[block].has_implied_operands);
        unmarked.try_for_each(|block| conditions::mark_dead(&mut function, block))?;
        check_ssa(&function, &Cfg::new(&function))?;
        Ok(function)
    }

    fn check_owner(&self, owner: Owner, what: &str) -> Result<(), Error> {
        if owner == self.owner { Ok(()) } else { Err(refusal(format!("the {what} belongs to another function"))) }
    }

    fn block_of(&self, label: Label) -> Result<Block, Error> {
        self.check_owner(label.0, "block").map(|()| label.1)
    }
}
