//! Instructions, operands and memory operands as C structs.

use mirfold::host::{AtomicOrdering, Instruction, MemoryOperand, Operand, RegisterFlags, RegisterId};
use mirfold::internals::OperandList;
use mirfold::Error;

use crate::boundary::Result;
use crate::error::{MirfoldError, MirfoldErrorKind};

/// An instruction without its operands.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MirfoldInstruction {
    pub opcode: u32,
    /// Ids from `MIRFOLD_TABLE_FLAGS`, joined by `|`.
    pub flags: u32,
    /// Any number by which the host knows it, or 0. Errors and remarks give it as their line, and an instruction that a
    /// pass inserts has that of the one that it serves.
    pub line: u32,
}

/// What an operand is, and so what its `value` holds.
pub type MirfoldOperandKind = u8;
/// The register's number.
pub const MIRFOLD_OPERAND_VIRTUAL: MirfoldOperandKind = 0;
/// The register's id, or 0 for `$noreg`.
pub const MIRFOLD_OPERAND_PHYSICAL: MirfoldOperandKind = 1;
/// An integer, or the bits of a float.
pub const MIRFOLD_OPERAND_NUMBER: MirfoldOperandKind = 2;
/// The N of `%stack.N`.
pub const MIRFOLD_OPERAND_STACK_OBJECT: MirfoldOperandKind = 3;
/// The N of `%fixed-stack.N`.
pub const MIRFOLD_OPERAND_FIXED_STACK_OBJECT: MirfoldOperandKind = 4;
/// An id from `mirfold_builder_add_global`.
pub const MIRFOLD_OPERAND_GLOBAL: MirfoldOperandKind = 5;
/// The block's number.
pub const MIRFOLD_OPERAND_BLOCK: MirfoldOperandKind = 6;
/// The id of a subregister index, as `REG_SEQUENCE` takes them.
pub const MIRFOLD_OPERAND_SUBREGISTER: MirfoldOperandKind = 7;
/// An id from `mirfold_builder_add_text`.
pub const MIRFOLD_OPERAND_TEXT: MirfoldOperandKind = 8;

/// The flags of a register operand, as in a `.mir` file.
pub type MirfoldRegisterFlags = u8;
pub const MIRFOLD_REGISTER_DEF: MirfoldRegisterFlags = 1;
pub const MIRFOLD_REGISTER_IMPLICIT: MirfoldRegisterFlags = 2;
pub const MIRFOLD_REGISTER_INTERNAL: MirfoldRegisterFlags = 4;
pub const MIRFOLD_REGISTER_DEAD: MirfoldRegisterFlags = 8;
pub const MIRFOLD_REGISTER_KILLED: MirfoldRegisterFlags = 16;
pub const MIRFOLD_REGISTER_UNDEF: MirfoldRegisterFlags = 32;
pub const MIRFOLD_REGISTER_EARLY_CLOBBER: MirfoldRegisterFlags = 64;
pub const MIRFOLD_REGISTER_RENAMABLE: MirfoldRegisterFlags = 128;

const _: () = assert!(
    MIRFOLD_REGISTER_DEF == RegisterFlags::DEF.bits()
        && MIRFOLD_REGISTER_IMPLICIT == RegisterFlags::IMPLICIT.bits()
        && MIRFOLD_REGISTER_INTERNAL == RegisterFlags::INTERNAL.bits()
        && MIRFOLD_REGISTER_DEAD == RegisterFlags::DEAD.bits()
        && MIRFOLD_REGISTER_KILLED == RegisterFlags::KILLED.bits()
        && MIRFOLD_REGISTER_UNDEF == RegisterFlags::UNDEF.bits()
        && MIRFOLD_REGISTER_EARLY_CLOBBER == RegisterFlags::EARLY_CLOBBER.bits()
        && MIRFOLD_REGISTER_RENAMABLE == RegisterFlags::RENAMABLE.bits()
);

/// An operand. The fields between `kind` and `value` are for registers, and 0 says "none" in each.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct MirfoldOperand {
    pub kind: MirfoldOperandKind,
    pub flags: MirfoldRegisterFlags,
    /// One more than the position of the result that has to get the same register.
    pub tie: u16,
    pub subregister: u32,
    pub value: i64,
}

/// How an access is ordered among those of other threads, as in LLVM IR.
pub type MirfoldOrdering = u8;
pub const MIRFOLD_ORDERING_NOT_ATOMIC: MirfoldOrdering = 0;
pub const MIRFOLD_ORDERING_UNORDERED: MirfoldOrdering = 1;
pub const MIRFOLD_ORDERING_MONOTONIC: MirfoldOrdering = 2;
pub const MIRFOLD_ORDERING_ACQUIRE: MirfoldOrdering = 3;
pub const MIRFOLD_ORDERING_RELEASE: MirfoldOrdering = 4;
pub const MIRFOLD_ORDERING_ACQUIRE_RELEASE: MirfoldOrdering = 5;
pub const MIRFOLD_ORDERING_SEQUENTIALLY_CONSISTENT: MirfoldOrdering = 6;
/// It reads memory that is always there and never changes, so it is neither atomic nor ordered against any store.
pub const MIRFOLD_ORDERING_CONSTANT: MirfoldOrdering = 7;

/// One access that an instruction makes. A load is removable only if it has one, and none is volatile or ordered.
#[repr(C)]
pub struct MirfoldMemoryOperand {
    pub loads: bool,
    pub stores: bool,
    pub is_volatile: bool,
    pub ordering: MirfoldOrdering,
    /// 0 if the size is unknown.
    pub bytes: u32,
    pub address_space: u32,
}

impl From<MirfoldInstruction> for Instruction {
    fn from(given: MirfoldInstruction) -> Self {
        let mut instruction = Self::new(given.opcode.into());
        instruction.flags = given.flags.into();
        instruction.line = given.line;
        instruction
    }
}

impl From<Instruction> for MirfoldInstruction {
    fn from(instruction: Instruction) -> Self {
        Self { opcode: instruction.opcode.into(), flags: instruction.flags.into(), line: instruction.line }
    }
}

impl MirfoldOperand {
    #[inline(always)]
    pub(crate) fn add_to(&self, list: &mut OperandList) -> std::result::Result<(), Error> {
        let id = u32::try_from(self.value);
        let register = match (self.kind, id) {
            (MIRFOLD_OPERAND_NUMBER, _) => {
                list.add_number(self.value);
                return Ok(());
            }
            (MIRFOLD_OPERAND_VIRTUAL, Ok(id)) => RegisterId::Virtual(id.into()),
            (MIRFOLD_OPERAND_PHYSICAL, Ok(0)) => RegisterId::None,
            (MIRFOLD_OPERAND_PHYSICAL, Ok(id)) => RegisterId::Physical(id.into()),
            _ => return list.add(self.as_address().ok_or_else(OperandList::out_of_range)?),
        };
        let tie = self.tie.checked_sub(1).map(u8::try_from).transpose().map_err(|_| OperandList::out_of_range())?;
        let subregister = (self.subregister != 0).then(|| self.subregister.into());
        list.add_register(register, subregister, RegisterFlags::from_bits_retain(self.flags), tie)
    }

    /// `None` for a register, a number, and a kind or an id that is out of range.
    pub(crate) fn as_address(&self) -> Option<Operand> {
        let id = u32::try_from(self.value).ok();
        Some(match self.kind {
            MIRFOLD_OPERAND_STACK_OBJECT => Operand::StackObject(id?),
            MIRFOLD_OPERAND_FIXED_STACK_OBJECT => Operand::FixedStackObject(id?),
            MIRFOLD_OPERAND_GLOBAL => Operand::Global(id?.into()),
            MIRFOLD_OPERAND_BLOCK => Operand::Block(id?.into()),
            MIRFOLD_OPERAND_SUBREGISTER => Operand::Subregister(id?.into()),
            MIRFOLD_OPERAND_TEXT => Operand::Text((self.value as u64).into()),
            _ => return None,
        })
    }

    #[inline]
    pub(crate) fn of(operand: Operand) -> Result<Self> {
        let with_id = |kind, id: u32| Self { kind, value: id.into(), ..Self::default() };
        let unknown = || MirfoldError::new(MirfoldErrorKind::Internal, format!("C has no form for {operand:?}"));
        Ok(match operand {
            Operand::Register { register, subregister, flags, tied_to } => Self {
                flags: flags.bits(),
                tie: tied_to.map_or(0, |position| u16::from(position) + 1),
                subregister: subregister.map_or(0, u32::from),
                ..match register {
                    RegisterId::Virtual(register) => with_id(MIRFOLD_OPERAND_VIRTUAL, register.into()),
                    RegisterId::Physical(register) => with_id(MIRFOLD_OPERAND_PHYSICAL, register.into()),
                    RegisterId::None => with_id(MIRFOLD_OPERAND_PHYSICAL, 0),
                    _ => return Err(unknown()),
                }
            },
            Operand::Number(value) => Self { kind: MIRFOLD_OPERAND_NUMBER, value, ..Self::default() },
            Operand::StackObject(id) => with_id(MIRFOLD_OPERAND_STACK_OBJECT, id),
            Operand::FixedStackObject(id) => with_id(MIRFOLD_OPERAND_FIXED_STACK_OBJECT, id),
            Operand::Global(id) => with_id(MIRFOLD_OPERAND_GLOBAL, id.into()),
            Operand::Block(id) => with_id(MIRFOLD_OPERAND_BLOCK, id.into()),
            Operand::Subregister(id) => with_id(MIRFOLD_OPERAND_SUBREGISTER, id.into()),
            Operand::Text(id) => Self { kind: MIRFOLD_OPERAND_TEXT, value: u64::from(id) as i64, ..Self::default() },
            _ => return Err(unknown()),
        })
    }
}

impl MirfoldMemoryOperand {
    pub(crate) fn read(&self) -> Result<MemoryOperand> {
        let mut operand = MemoryOperand::default();
        operand.loads = self.loads;
        operand.stores = self.stores;
        operand.is_volatile = self.is_volatile;
        operand.is_constant = self.ordering == MIRFOLD_ORDERING_CONSTANT;
        operand.bytes = (self.bytes != 0).then_some(self.bytes);
        operand.address_space = self.address_space;
        operand.ordering = match self.ordering {
            MIRFOLD_ORDERING_NOT_ATOMIC | MIRFOLD_ORDERING_CONSTANT => AtomicOrdering::NotAtomic,
            MIRFOLD_ORDERING_UNORDERED => AtomicOrdering::Unordered,
            MIRFOLD_ORDERING_MONOTONIC => AtomicOrdering::Monotonic,
            MIRFOLD_ORDERING_ACQUIRE => AtomicOrdering::Acquire,
            MIRFOLD_ORDERING_RELEASE => AtomicOrdering::Release,
            MIRFOLD_ORDERING_ACQUIRE_RELEASE => AtomicOrdering::AcquireRelease,
            MIRFOLD_ORDERING_SEQUENTIALLY_CONSISTENT => AtomicOrdering::SequentiallyConsistent,
            ordering => return Err(MirfoldError::invalid(format!("no ordering has the number {ordering}"))),
        };
        Ok(operand)
    }
}
