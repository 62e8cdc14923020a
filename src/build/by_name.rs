//! The calls of the builder that take names. They look each up, add what an opcode implies, and then build by ids.

use super::Builder;
use super::argument::{Argument, ArgumentKind, Label, Owner, Register};
use super::by_id::one_word;
use super::host::{ClassId, Instruction, InstructionFlags, OpcodeId, Operand, PhysicalId, SubregisterId};
use crate::mir::{Block, Error, Id, InstFlags, Place, RegFlags};
use crate::target::Opcode;

fn unknown(what: &str, name: &str) -> Error {
    Error::invalid_argument(format!("unknown {what} `{name}`"))
}

/// By names.
impl Builder {
    /// Adds an empty block. Blocks are laid out in the order of these calls, and one that doesn't end in a
    /// jump or a return runs into the next.
    pub fn block(&mut self) -> Label {
        Label(self.owner, self.add_block())
    }

    /// The block that instructions are added to.
    pub fn current(&self) -> Label {
        Label(self.owner, self.current)
    }

    /// Goes on at the end of a block.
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
        let target = self.function.target();
        match ClassId::find(target, class) {
            Some(id) => Ok(Register(self.owner, self.add_register(Some(id))?)),
            None if target.registers().find_class(class).is_some() => {
                Err(Error::invalid_argument(format!("no virtual register can have class `{class}`")))
            }
            None => Err(unknown("register class", class)),
        }
    }

    /// A copy, made at the start of the function, of what a physical register holds on entry.
    #[doc = example!(
        r#"builder.live_in("vgpr_32", "vgpr0")?;"#
        r#"assert!(builder.finish()?.to_string().contains("%0:vgpr_32 = COPY $vgpr0"));"#
    )]
    pub fn live_in(&mut self, class: &str, physical: &str) -> Result<Register, Error> {
        let entry = Block::new(0);
        let source = self.physical(physical)?;
        let copy = self.register(class)?;
        let operands = [Operand::register(copy.id(), RegFlags::DEF), Operand::register(source, RegFlags::empty())];
        self.insert(Place::Start(entry), Instruction::new(OpcodeId::of(Opcode::COPY)), |list| {
            operands.into_iter().try_for_each(|it| list.add(it))
        })?;
        if !self.function.live_ins.contains(&(source.checked(self.function.target())?, None)) {
            self.add_argument(source, None)?;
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
        let block = self.block_of(block)?;
        let register = self.physical(physical)?;
        if self.function.block(block).live_ins.iter().any(|&(listed, _)| PhysicalId::of(listed) == register) {
            return Ok(());
        }
        self.add_live_in(block, register)
    }

    /// The address of a new stack object. Both numbers count bytes.
    #[doc = example!(
        r#"let slot = builder.stack_object(16, 4)?;"#
        r#"builder.define("vgpr_32", "V_MOV_B32_e32", &[slot])?;"#
    )]
    pub fn stack_object(&mut self, size: u32, alignment: u32) -> Result<Argument<'static>, Error> {
        Ok(ArgumentKind::StackObject(self.owner, self.add_stack_object(size, alignment)?).into())
    }

    /// Turns off a setting of the floating-point mode, all of which start on: `ieee`, `dx10-clamp`,
    /// `fp32-input-denormals`, `fp32-output-denormals`, `fp64-fp16-input-denormals` or `fp64-fp16-output-denormals`.
    #[doc = example!(
        r#"builder.turn_off("ieee")?;"#
        r#"assert!(builder.finish()?.to_string().contains("ieee: false"));"#
    )]
    pub fn turn_off(&mut self, setting: &str) -> Result<(), Error> {
        let found = self.function.mode.settings().into_iter().find(|&(name, _)| name == setting);
        let (_, is_on) = found.ok_or_else(|| unknown("mode setting", setting))?;
        *is_on = false;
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
        let opcode = self.function.target().find_opcode(name).ok_or_else(|| unknown("opcode", name))?;
        let mut flags = InstFlags::empty();
        for word in words {
            flags |= InstFlags::from_word(word).ok_or_else(|| unknown("flag", word))?;
        }
        let instruction = Instruction { opcode: OpcodeId::of(opcode), flags: InstructionFlags(flags.bits()), line: 0 };
        let operands = self.operands(results, opcode, sources)?;
        self.append(self.current, instruction, &operands, &[])?;
        self.progress[self.current].has_implied_operands = true;
        Ok(())
    }

    /// Explicit results, explicit sources, the opcode's implicit operands, then the caller's.
    fn operands(&mut self, results: &[Argument], opcode: Opcode, sources: &[Argument]) -> Result<Vec<Operand>, Error> {
        let mut operands = Vec::new();
        let mut implicit = Vec::new();
        let defined = results.iter().map(|result| Argument { flags: result.flags | RegFlags::DEF, ..*result });
        for argument in defined.chain(sources.iter().copied()) {
            let list = if argument.flags.contains(RegFlags::IMPLICIT) { &mut implicit } else { &mut operands };
            list.push(self.operand(argument)?);
        }

        let target = self.function.target();
        let desc = target.desc(opcode);
        let given = results.iter().filter(|result| !result.flags.contains(RegFlags::IMPLICIT)).count();
        if given != desc.def_count() {
            let cause =
                format!("{} has {} explicit results, not {given}", target.opcode_name(opcode), desc.def_count());
            return Err(Error::invalid_argument(cause));
        }
        for implied in desc.implied() {
            let flags = if implied.is_def { RegFlags::IMPLICIT | RegFlags::DEF } else { RegFlags::IMPLICIT };
            operands.push(Operand::register(PhysicalId::of(implied.reg), flags));
        }
        operands.extend(implicit);
        Ok(operands)
    }

    fn operand(&mut self, Argument { kind, flags }: Argument) -> Result<Operand, Error> {
        Ok(match kind {
            ArgumentKind::Register(register, part) => {
                self.check_owner(register.0, "register")?;
                let subregister = part.map(|name| self.subregister(name)).transpose()?;
                Operand::Register { register: register.id().into(), subregister, flags, tied_to: None }
            }
            ArgumentKind::Physical(name) => Operand::register(self.physical(name)?, flags),
            _ if !flags.is_empty() => {
                return Err(Error::invalid_argument("only a register can be a result, implicit or undef"));
            }
            ArgumentKind::Number(number) => Operand::Number(number),
            ArgumentKind::Label(label) => Operand::Block(self.block_of(label)?),
            ArgumentKind::Subregister(name) => Operand::Subregister(self.subregister(name)?),
            ArgumentKind::StackObject(owner, id) => {
                self.check_owner(owner, "stack object")?;
                Operand::StackObject(id)
            }
            ArgumentKind::Global { name, offset, flags } => Operand::Global(self.add_global(name, offset, flags)?),
            ArgumentKind::RegisterMask(name) => Operand::Text(self.add_text(one_word(name)?)?),
        })
    }

    fn physical(&self, name: &str) -> Result<PhysicalId, Error> {
        PhysicalId::find(self.function.target(), name).ok_or_else(|| unknown("register", name))
    }

    fn subregister(&self, name: &str) -> Result<SubregisterId, Error> {
        SubregisterId::find(self.function.target(), name).ok_or_else(|| unknown("subregister", name))
    }

    fn block_of(&self, label: Label) -> Result<Block, Error> {
        self.check_owner(label.0, "block")?;
        Ok(label.id())
    }

    fn check_owner(&self, owner: Owner, what: &str) -> Result<(), Error> {
        if owner != self.owner {
            return Err(Error::invalid_argument(format!("the {what} belongs to another function")));
        }
        Ok(())
    }
}
