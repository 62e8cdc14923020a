//! Ids for the names in a target's tables. Any number converts into one, so each is checked where it comes in.

use std::ops::BitOr;

use crate::mir::{Error, InstFlags};
use crate::target::{self, Opcode, PhysReg, SubReg, Target};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($number:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub(super) $number);

        impl From<$number> for $name {
            #[inline]
            fn from(number: $number) -> Self {
                Self(number)
            }
        }

        impl From<$name> for $number {
            #[inline]
            fn from(id: $name) -> Self {
                id.0
            }
        }
    )*};
}

ids! {
    /// An opcode of an architecture.
    OpcodeId(u32);
    /// A register class of an architecture.
    ClassId(u32);
    /// A subregister index of an architecture. None has the number 0.
    SubregisterId(u32);
    /// A physical register of an architecture. None has the number 0.
    PhysicalId(u32);
    /// An operand that one function carries along without modelling it.
    TextId(u64);
    /// A set of an instruction's flags, which `|` joins.
    InstructionFlags(u32);
}

#[cold]
fn unknown(what: &str, number: u32) -> Error {
    Error::invalid_argument(format!("no {what} has the id {number}"))
}

impl OpcodeId {
    /// By a name such as `V_ADD_U32_e64`.
    pub fn find(target: &Target, name: &str) -> Option<Self> {
        target.find_opcode(name).map(Self::of)
    }

    /// The way back from `find`.
    pub fn name(self, target: &Target) -> Option<&str> {
        Some(target.opcode_name(self.checked(target).ok()?))
    }

    #[inline]
    pub(super) fn of(opcode: Opcode) -> Self {
        Self(opcode.0.into())
    }

    #[inline]
    pub(super) fn checked(self, target: &Target) -> Result<Opcode, Error> {
        target.opcodes().nth(self.0 as usize).ok_or_else(|| unknown("opcode", self.0))
    }
}

impl ClassId {
    /// By a name such as `vgpr_32`, if a virtual register can have that class.
    pub fn find(target: &Target, name: &str) -> Option<Self> {
        target.registers().find_allocatable_class(name).map(Self::of)
    }

    /// The way back from `find`.
    pub fn name(self, target: &Target) -> Option<&str> {
        Some(target.registers().class_name(self.checked(target).ok()?))
    }

    #[inline]
    pub(super) fn of(class: target::ClassId) -> Self {
        Self(class.0.into())
    }

    #[inline]
    pub(super) fn checked(self, target: &Target) -> Result<target::ClassId, Error> {
        let is_allocatable = target.registers().classes.get(self.0 as usize).is_some_and(|class| class.allocatable);
        if is_allocatable { Ok(target::ClassId(self.0 as u16)) } else { Err(unknown("register class", self.0)) }
    }
}

impl SubregisterId {
    /// By a name such as `sub0`.
    pub fn find(target: &Target, name: &str) -> Option<Self> {
        target.registers().find_subregister(name).and_then(|sub| Self::of(target, sub))
    }

    /// The way back from `find`.
    pub fn name(self, target: &Target) -> Option<&str> {
        target.registers().subregister_name(self.checked(target).ok()?)
    }

    /// `None` for the whole register.
    #[inline]
    pub(super) fn of(target: &Target, sub: SubReg) -> Option<Self> {
        target.registers().subregister_number(sub).map(|number| Self(u32::from(number) + 1))
    }

    #[inline]
    pub(super) fn checked(self, target: &Target) -> Result<SubReg, Error> {
        let found = target.registers().subregisters.get((self.0 as usize).wrapping_sub(1));
        found.copied().ok_or_else(|| unknown("subregister index", self.0))
    }
}

impl PhysicalId {
    /// By a name such as `vgpr0_vgpr1`, without the `$`.
    pub fn find(target: &Target, name: &str) -> Option<Self> {
        target.registers().find(name).map(Self::of)
    }

    /// The way back from `find`.
    pub fn name(self, target: &Target) -> Option<String> {
        let mut name = String::new();
        target.registers().write_name(self.checked(target).ok()?, &mut name);
        Some(name)
    }

    #[inline]
    pub(super) fn of(reg: PhysReg) -> Self {
        Self(u32::from(reg.len) << 16 | u32::from(reg.first))
    }

    #[inline]
    pub(super) fn checked(self, target: &Target) -> Result<PhysReg, Error> {
        let reg = PhysReg { first: self.0 as u16, len: (self.0 >> 16) as u16 };
        if target.registers().has(reg) { Ok(reg) } else { Err(unknown("physical register", self.0)) }
    }
}

impl InstructionFlags {
    /// By a word that stands before an opcode, such as `nsz`. The first instruction of a bundle has `starts-bundle`,
    /// and the others `in-bundle`.
    pub fn find(name: &str) -> Option<Self> {
        let flag = match name {
            "starts-bundle" => InstFlags::STARTS_BUNDLE,
            "in-bundle" => InstFlags::IN_BUNDLE,
            _ => InstFlags::from_word(name)?,
        };
        Some(Self(flag.bits()))
    }

    #[inline]
    pub(super) fn checked(self) -> Result<InstFlags, Error> {
        let flags = InstFlags::from_bits_retain(self.0);
        let unnamed = (flags - InstFlags::BUNDLED).bits() >> InstFlags::NAMES.len();
        if unnamed == 0 { Ok(flags) } else { Err(unknown("set of flags", self.0)) }
    }
}

impl BitOr for InstructionFlags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
