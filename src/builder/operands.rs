//! Turns a caller's arguments into the operands of an instruction.

use std::fmt::Write;

use super::argument::{Argument, Kind};
use super::{Builder, refusal};
use crate::legality::check_shape;
use crate::mir::{Error, FrameIndex, Global, Operand, Reg, RegFlags, RegOperand, implicit_operands};
use crate::target::{Opcode, PhysReg, SubReg};

impl Builder {
    /// Explicit results, explicit sources, the opcode's implicit operands, then the caller's.
    pub(super) fn operands(
        &mut self,
        results: &[Argument],
        opcode: Opcode,
        sources: &[Argument],
    ) -> Result<Vec<Operand>, Error> {
        let results = results.iter().map(|result| Argument { flags: result.flags | RegFlags::DEF, ..*result });
        let given = results.chain(sources.iter().copied()).map(|argument| self.operand(argument));
        let (implicit, mut operands): (Vec<_>, Vec<_>) =
            given.collect::<Result<Vec<_>, _>>()?.into_iter().partition(Operand::is_implicit);

        let target = self.function.target();
        let desc = target.desc(opcode);
        let result_count = operands.iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def()).count();
        if result_count != desc.def_count() {
            let (name, wanted) = (target.opcode_name(opcode), desc.def_count());
            return Err(refusal(format!("{name} has {wanted} explicit results, not {result_count}")));
        }
        for (_, operand) in desc.slots().iter().zip(&mut operands).filter(|(slot, _)| slot.early_clobber) {
            operand.as_reg_mut().into_iter().for_each(|reg| reg.flags |= RegFlags::EARLY_CLOBBER);
        }
        operands.extend(implicit_operands(target, opcode).chain(implicit));
        check_shape(target, opcode, &operands).map_err(refusal)?;
        Ok(operands)
    }

    fn operand(&mut self, Argument { kind, flags }: Argument) -> Result<Operand, Error> {
        Ok(match kind {
            Kind::Register(register, part) => {
                self.check_owner(register.0, "register")?;
                let sub = part.map_or(Ok(SubReg::WHOLE), |name| self.subregister(name))?;
                Operand::Reg(RegOperand::new(Reg::Virtual(register.1), sub, flags))
            }
            Kind::Physical(name) => Operand::physical(self.physical(name)?, flags),
            _ if !flags.is_empty() => return Err(refusal("only a register can be a result, implicit or undef")),
            Kind::Number(number) => Operand::Imm(number),
            Kind::Label(label) => Operand::Block(self.block_of(label)?),
            Kind::Subregister(name) => Operand::SubRegIndex(self.subregister(name)?),
            Kind::StackObject(owner, id) => {
                self.check_owner(owner, "stack object")?;
                Operand::FrameIndex(FrameIndex { id, fixed: false })
            }
            Kind::Global { name, offset, flags } => {
                Operand::Global(self.function.intern_global(global(name, offset, flags)?))
            }
            Kind::RegisterMask(name) => Operand::Other(self.function.keep_text(word(name)?)),
        })
    }

    pub(super) fn physical(&self, name: &str) -> Result<PhysReg, Error> {
        self.function.target().registers().find(name).ok_or_else(|| refusal(format!("unknown register `{name}`")))
    }

    fn subregister(&self, name: &str) -> Result<SubReg, Error> {
        let found = self.function.target().registers().find_subregister(name);
        found.ok_or_else(|| refusal(format!("unknown subregister `{name}`")))
    }
}

fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

pub(crate) fn word(text: &str) -> Result<&str, Error> {
    if is_word(text) { Ok(text) } else { Err(refusal(format!("`{text}` is not one word"))) }
}

pub(crate) fn global(name: &str, offset: i64, flags: &str) -> Result<Global, Error> {
    let flags = if flags.is_empty() { flags } else { word(flags)? }.to_owned();
    Ok(Global { name: symbol(name), flags, offset })
}

/// A global's name as LLVM spells it.
fn symbol(name: &str) -> String {
    if is_word(name) {
        return format!("@{name}");
    }
    let mut quoted = "@\"".to_owned();
    for byte in name.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => _ = write!(quoted, "\\{byte:02X}"),
        }
    }
    quoted + "\""
}
