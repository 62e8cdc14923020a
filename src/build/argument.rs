//! What a builder hands out, and what it takes as operands.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::mir::{Block, RegFlags, VReg};

/// Tells one builder's handles from another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Owner(u64);

impl Owner {
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A virtual register of a [`Builder`](super::Builder).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub(super) Owner, pub(super) VReg);

impl Register {
    /// The register in the finished function.
    pub fn id(self) -> VReg {
        self.1
    }

    /// One of its subregisters.
    #[doc = example!(
        r#"let pair = builder.live_in("vreg_64", "vgpr0_vgpr1")?;"#
        r#"let high = builder.define("vgpr_32", "COPY", &[pair.part("sub1")])?;"#
    )]
    pub fn part(self, subregister: &str) -> Argument<'_> {
        ArgumentKind::Register(self, Some(subregister)).into()
    }
}

/// A basic block of a [`Builder`](super::Builder).
#[doc = example!(
    r#"let exit: mirfold::Label = builder.block();"#
    r#"builder.emit(&[], "S_BRANCH", &[exit.into()])?;"#
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(super) Owner, pub(super) Block);

impl Label {
    /// The block in the finished function.
    pub fn id(self) -> Block {
        self.1
    }
}

/// An operand for a [`Builder`](super::Builder). A [`Register`], a [`Label`] and an integer convert into one.
/// A float is given as its bits.
#[doc = example!(
    r#"let half = mirfold::Argument::from(i64::from(0.5_f32.to_bits()));"#
    r#"builder.define("vgpr_32", "V_MOV_B32_e32", &[half])?;"#
)]
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub(super) kind: ArgumentKind<'a>,
    pub(super) flags: RegFlags,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum ArgumentKind<'a> {
    Register(Register, Option<&'a str>),
    Physical(&'a str),
    Number(i64),
    Label(Label),
    Subregister(&'a str),
    StackObject(Owner, u32),
    Global { name: &'a str, offset: i64, flags: &'a str },
    RegisterMask(&'a str),
}

impl<'a> Argument<'a> {
    /// A physical register, named without its `$`.
    pub fn physical(name: &'a str) -> Self {
        ArgumentKind::Physical(name).into()
    }

    /// A subregister index, as `REG_SEQUENCE` and `INSERT_SUBREG` take them.
    #[doc = example!(
        r#"let [low, high] = ["sub0", "sub1"].map(mirfold::Argument::subregister);"#
        r#"let x = builder.live_in("vgpr_32", "vgpr0")?;"#
        r#"builder.define("vreg_64", "REG_SEQUENCE", &[x.into(), low, x.into(), high])?;"#
    )]
    pub fn subregister(name: &'a str) -> Self {
        ArgumentKind::Subregister(name).into()
    }

    /// A global's address plus an offset. `target_flags` is empty or says how it is relocated.
    #[doc = example!(
        r#"let low = mirfold::Argument::global("table", 16, "amdgpu-abs32-lo");"#
        r#"builder.define("sreg_32", "S_MOV_B32", &[low])?;"#
        r#"assert!(builder.finish()?.to_string().contains("target-flags(amdgpu-abs32-lo) @table + 16"));"#
    )]
    pub fn global(name: &'a str, offset: i64, target_flags: &'a str) -> Self {
        ArgumentKind::Global { name, offset, flags: target_flags }.into()
    }

    /// The registers that a call preserves, by the name that llc has for them.
    #[doc = example!(
        r#"use mirfold::Argument;"#
        r#"let callee = builder.live_in("sreg_64", "sgpr4_sgpr5")?;"#
        r#"let sources = [callee.into(), 0.into(), Argument::register_mask("csr_amdgpu")];"#
        r#"builder.emit(&[Argument::physical("sgpr30_sgpr31")], "SI_CALL", &sources)?;"#
    )]
    pub fn register_mask(name: &'a str) -> Self {
        ArgumentKind::RegisterMask(name).into()
    }

    /// Makes a register an implicit operand, beyond those that the opcode always has.
    #[doc = example!(
        r#"let x = builder.live_in("vgpr_32", "vgpr0")?;"#
        r#"builder.emit(&[], "S_ENDPGM", &[0.into(), mirfold::Argument::from(x).implicit()])?;"#
    )]
    #[must_use]
    pub fn implicit(self) -> Self {
        Self { flags: self.flags | RegFlags::IMPLICIT, ..self }
    }

    /// Says that the value of a register that is read doesn't matter, so it needs no definition.
    #[doc = example!(
        r#"let any = mirfold::Argument::from(builder.register("vgpr_32")?).undef();"#
        r#"builder.define("vgpr_32", "COPY", &[any])?;"#
        r#"assert!(builder.finish().is_ok());"#
    )]
    #[must_use]
    pub fn undef(self) -> Self {
        Self { flags: self.flags | RegFlags::UNDEF, ..self }
    }
}

#[doc(hidden)]
impl<'a> From<ArgumentKind<'a>> for Argument<'a> {
    fn from(kind: ArgumentKind<'a>) -> Self {
        Self { kind, flags: RegFlags::empty() }
    }
}

impl From<Register> for Argument<'_> {
    fn from(register: Register) -> Self {
        ArgumentKind::Register(register, None).into()
    }
}

impl From<Label> for Argument<'_> {
    fn from(label: Label) -> Self {
        ArgumentKind::Label(label).into()
    }
}

impl From<i64> for Argument<'_> {
    fn from(number: i64) -> Self {
        ArgumentKind::Number(number).into()
    }
}
