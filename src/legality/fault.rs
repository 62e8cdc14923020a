//! Why an instruction cannot be encoded.

use crate::mir::{Function, Operand};
use crate::target::{ClassId, Opcode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    NotOnCpu,
    NeedsRegister,
    Tied,
    WrongClass(ClassId),
    NoSuchPart,
    WrongWidth,
    Misaligned,
    VectorToScalar,
    /// This CPU takes only a vector register there.
    NeedsVector,
    NotInline,
    /// It would be encoded as an inline constant, which this CPU may read as another value.
    Misread,
    NeedsNumber,
    /// A 64-bit literal under neg or abs.
    SignedLiteral,
    NoLiteral,
    TooWide,
    /// The operand at this position has the literal.
    LiteralTaken(u32),
    /// The operand at this position is the last to have a place on the constant bus.
    BusTaken(u32),
    /// It can be encoded, but frame lowering is not known to keep its meaning.
    FrameLowering,
    NotRepeated,
    BadField,
    Barred,
}

/// A fault, and the position of the operand that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Illegal {
    pub position: usize,
    pub fault: Fault,
}

impl Fault {
    pub fn at(self, position: usize) -> Illegal {
        Illegal { position, fault: self }
    }
}

impl Illegal {
    pub fn explain(self, function: &Function, opcode: Opcode, operands: &[Operand]) -> String {
        let target = function.target();
        let desc = target.desc(opcode);
        let value = |position: usize| match operands.get(position) {
            Some(Operand::Reg(reg)) => {
                let part = target.registers().subregister_name(reg.sub).map(|name| format!(".{name}"));
                function.describe(reg.reg) + &part.unwrap_or_default()
            }
            Some(Operand::Imm(value)) => value.to_string(),
            Some(Operand::FrameIndex(_)) => "a frame index".to_owned(),
            Some(&Operand::Global(id)) => function.global(id).name.clone(),
            _ => format!("operand {position}"),
        };
        let name = if self.position < desc.slots().len() { desc.slot_name(self.position) } else { "" };
        let slot = if name.is_empty() { format!("operand {}", self.position) } else { name.to_owned() };
        let own = value(self.position);
        let cpu = target.cpu();
        match self.fault {
            Fault::NotOnCpu => format!("{cpu} has no such opcode"),
            Fault::NeedsRegister => format!("{slot} takes only a register, not {own}"),
            Fault::Tied => format!("{slot} is tied to the result, so it takes only a register of that bank"),
            Fault::WrongClass(class) => {
                format!("{slot} needs a register of class {}, not {own}", target.registers().class_name(class))
            }
            Fault::NoSuchPart => format!("the class of {own} has no such subregister"),
            Fault::WrongWidth => format!("{own} is not as wide as its destination"),
            Fault::Misaligned => format!("{own} has to start at an even register on {cpu}"),
            Fault::VectorToScalar => format!("{own} has a value per lane, and a scalar register has one"),
            Fault::NeedsVector => format!("{slot} takes only a vector register on {cpu}, not {own}"),
            Fault::NotInline => format!("{slot} takes only inline constants, and {own} is none"),
            Fault::Misread => format!("{own} would be an inline constant, which {cpu} may read differently in {slot}"),
            Fault::NeedsNumber => format!("{slot} takes only a number, not {own}"),
            Fault::SignedLiteral => format!("LLVM's assembler reads no 64-bit literal under the neg or abs of {slot}"),
            Fault::NoLiteral => format!("this encoding has no literal on {cpu}, and {own} is not inline"),
            Fault::TooWide => format!("{own} does not fit the literal of {slot}"),
            Fault::LiteralTaken(holder) => format!("the literal is taken by {}", value(holder as usize)),
            Fault::BusTaken(holder) => format!("the constant bus is taken by {}", value(holder as usize)),
            Fault::FrameLowering => format!("frame lowering may change the instruction if {slot} is a frame index"),
            Fault::NotRepeated => "the first source has to be the second or the third".to_owned(),
            Fault::BadField => format!("{slot} cannot be {own} here"),
            Fault::Barred => format!("a 64-bit scalar instruction cannot read {own}"),
        }
    }
}
