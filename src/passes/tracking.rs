//! Registers that a caller holds on to, and what became of those that passes replaced.

use crate::analysis::copies::moved_source;
use crate::edit::Draft;
use crate::legality::canonical;
use crate::mir::{Error, Function, Id, IdVec, Inst, Operand, Place, Reg, RegFlags, RegOperand, VReg};
use crate::target::SubReg;

/// What holds the value that a register had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// The register itself, which still computes it.
    Kept,
    /// This number, sign-extended from the register's width.
    Constant(i64),
    /// Another register that is still defined, as it is where the replaced one was defined.
    Register {
        /// The register that stands in.
        register: VReg,
        /// The bit of it at which the value starts.
        offset: u16,
    },
    /// Nothing: the definition was removed, and was no plain copy or move of a number.
    Gone,
}

/// The [`Fate`] of each register of a function, as it was when [`Function::fates`] was called.
#[derive(Clone, Debug)]
pub struct Fates {
    fates: IdVec<VReg, Option<Fate>>,
    /// The definition that is in the function, or else the last one that was.
    defs: IdVec<VReg, Option<(Inst, bool)>>,
}

impl Fates {
    /// What a register became. One that is now a copy or a constant says so even while it is defined.
    pub fn of(&self, register: VReg) -> Fate {
        self.fates.get(register).copied().flatten().unwrap_or(Fate::Gone)
    }

    /// Whether the function has a definition of the register, so that new code may read it.
    #[doc = example!(
        r#"let seven = function.find_register("%1").unwrap();"#
        "mirfold::regalloc_prepass(&mut function)?;"
        "assert!(!function.fates().is_defined(seven));"
    )]
    pub fn is_defined(&self, register: VReg) -> bool {
        matches!(self.defs.get(register), Some(Some((_, true))))
    }

    /// The number or the virtual register that the register's definition moves.
    fn source(&self, function: &Function, vreg: VReg) -> Option<Operand> {
        let def = self.defs[vreg]?.0;
        match moved_source(function, def)? {
            Operand::Reg(reg) if reg.vreg().is_none() || reg.is(RegFlags::UNDEF) => None,
            Operand::Reg(reg) if function.bits(&reg) < function.bits(function.operands(def)[0].as_reg()?) => None,
            source => Some(source),
        }
    }

    /// Needs the fate of the register's source.
    fn decide(&self, function: &Function, vreg: VReg) -> Fate {
        let own = if self.is_defined(vreg) { Fate::Kept } else { Fate::Gone };
        let bits = function.class(vreg).map_or(0, |class| function.target().class(class).bits);
        let constant = |value: i64| if bits > 1 { Fate::Constant(canonical(value as u64, bits)) } else { own };
        let (source, start) = match self.source(function, vreg) {
            Some(Operand::Imm(value)) => return constant(value),
            Some(Operand::Reg(reg)) => (reg.vreg(), reg.sub.offset()),
            _ => return own,
        };
        match source.map(|source| (source, self.of(source))) {
            Some((_, Fate::Constant(value))) => constant(value >> start.min(63)),
            Some((register, _)) if self.is_defined(register) => Fate::Register { register, offset: start },
            Some((_, Fate::Register { register, offset })) => {
                Fate::Register { register, offset: offset.saturating_add(start) }
            }
            _ => own,
        }
    }
}

impl Function {
    /// The virtual register that the function's text spelt as `name`, such as `%3` or `%sum`.
    pub fn find_register(&self, name: &str) -> Option<VReg> {
        self.regs.ids().find(|&vreg| self.describe(Reg::Virtual(vreg)) == name)
    }

    /// Holds on to a register: from now on, no pass removes its definition or changes its value or its bank,
    /// even when nothing reads it any more. Its users may still be folded.
    ///
    /// # Errors
    ///
    /// The function has no such register.
    #[doc = example!(
        r#"let seven = function.find_register("%1").unwrap();"#
        "function.track(seven)?;"
        "mirfold::regalloc_prepass(&mut function)?;"
        r#"assert!(function.to_string().contains("%1:sreg_32 = S_MOV_B32 7"));"#
    )]
    pub fn track(&mut self, register: VReg) -> Result<(), Error> {
        if self.regs.get(register).is_none() {
            return Err(Error::invalid_argument(format!("`{}` has no register %{}", self.name(), register.index())));
        }
        self.regs[register].tracked = true;
        Ok(())
    }

    /// Moves a constant into a new, [tracked](Self::track) register of a class, at the start of the entry block.
    ///
    /// # Errors
    ///
    /// The function has no block, the class is unknown, or no single move can put the value there.
    #[doc = example!(
        r#"let stride = function.track_constant("sreg_32", 4096)?;"#
        "mirfold::regalloc_prepass(&mut function)?;"
        "assert!(function.fates().is_defined(stride));"
        r#"assert!(function.track_constant("sreg_32", 1 << 40).is_err());"#
    )]
    pub fn track_constant(&mut self, class: &str, value: i64) -> Result<VReg, Error> {
        let refuse = |cause: String| Error::invalid_argument(cause);
        let target = self.target().clone();
        let entry = self.blocks().next().ok_or_else(|| refuse(format!("`{}` has no block", self.name())))?;
        let id = target.registers().find_class(class).filter(|&id| target.class(id).allocatable);
        let id = id.ok_or_else(|| refuse(format!("no virtual register can have class `{class}`")))?;
        let bits = target.class(id).bits;
        let fits = value == canonical(value as u64, bits) || value >> bits.min(63) == 0;
        let vreg = self.new_vreg(id);
        let result = RegOperand::new(Reg::Virtual(vreg), SubReg::WHOLE, RegFlags::DEF);
        let Some(new) = Draft::constant_move(self, result, Operand::Imm(value)).filter(|_| fits) else {
            self.regs.pop();
            return Err(refuse(format!("no move puts {value} into a register of class `{class}`")));
        };
        for (vreg, class) in new.narrowings() {
            self.set_class(vreg, class);
        }
        self.insert(Place::Start(entry), new.opcode, &new.operands);
        self.regs[vreg].tracked = true;
        Ok(vreg)
    }

    /// Works out what each register became, tracked or not, in one walk over the function.
    #[doc = example!(
        r#"let [seven, sum] = ["%1", "%2"].map(|name| function.find_register(name).unwrap());"#
        "mirfold::regalloc_prepass(&mut function)?;"
        "let fates = function.fates();"
        "assert_eq!([fates.of(seven), fates.of(sum)], [mirfold::Fate::Constant(7), mirfold::Fate::Kept]);"
    )]
    pub fn fates(&self) -> Fates {
        let count = self.regs.len();
        let mut this = Fates { fates: IdVec::filled(count, None), defs: IdVec::filled(count, None) };
        for inst in (0..self.inst_capacity()).map(Inst::new) {
            for vreg in self.operands(inst).iter().filter_map(Operand::defined_vreg) {
                if !this.is_defined(vreg) {
                    this.defs[vreg] = Some((inst, self.block_of(inst).is_some()));
                }
            }
        }
        let mut chain = Vec::new();
        for vreg in self.regs.ids() {
            let mut next = Some(vreg);
            // Marking each step ends the walk at a cycle, which unreachable code may have.
            while let Some(step) = next.filter(|&step| this.fates[step].is_none()) {
                this.fates[step] = Some(Fate::Gone);
                chain.push(step);
                next = this.source(self, step).and_then(|source| source.vreg());
            }
            while let Some(step) = chain.pop() {
                this.fates[step] = Some(this.decide(self, step));
            }
        }
        this
    }
}
