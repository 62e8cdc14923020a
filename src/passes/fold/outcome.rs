//! What comes of trying a rewrite, and the reasons that `--explain` gives.

use std::borrow::Cow;

use crate::edit::{Forbidden, Rule};
use crate::legality::Fault;
use crate::mir::Inst;

/// `Ok` if the rewrite has been made.
pub(crate) type Attempt = Result<(), Skip>;

#[derive(Debug)]
pub(crate) enum Skip {
    /// There is nothing to say of it.
    NoMatch,
    Refused(Refusal),
}

/// A rewrite that matched and was not made.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub rule: Rule,
    /// The instruction whose result the rewrite is about.
    pub producer: Inst,
    pub reason: Reason,
}

#[derive(Debug)]
pub(crate) struct Reason {
    pub code: Code,
    pub text: Cow<'static, str>,
}

impl Reason {
    pub const fn new(code: Code, text: &'static str) -> Self {
        Self { code, text: Cow::Borrowed(text) }
    }

    pub fn formatted(code: Code, text: String) -> Self {
        Self { code, text: Cow::Owned(text) }
    }

    pub fn against(self, rule: Rule, producer: Inst) -> Skip {
        Skip::Refused(Refusal { rule, producer, reason: self })
    }
}

impl Skip {
    /// Keeps the first refusal.
    pub fn or(self, other: Self) -> Self {
        match self {
            Self::NoMatch => other,
            refused => refused,
        }
    }
}

impl From<Forbidden> for Skip {
    fn from(_: Forbidden) -> Self {
        Self::NoMatch
    }
}

/// The kind of a reason, for programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    Condition,
    ConstantBus,
    Cost,
    Disabled,
    Encoding,
    Exec,
    FixedOperand,
    Flag,
    FloatMode,
    IllegalInput,
    Limit,
    LiteralTaken,
    NeedsRegister,
    NoLiteral,
    NoOpcode,
    OtherUses,
    Producer,
    SharedFrameIndex,
    Tied,
    Tracked,
}

impl Code {
    pub fn of(fault: Fault) -> Self {
        match fault {
            Fault::BusTaken(_) => Self::ConstantBus,
            Fault::LiteralTaken(_) => Self::LiteralTaken,
            Fault::NotInline | Fault::NoLiteral | Fault::SignedLiteral | Fault::TooWide => Self::NoLiteral,
            Fault::Tied => Self::Tied,
            Fault::NeedsRegister | Fault::NeedsVector | Fault::WrongClass(_) => Self::NeedsRegister,
            _ => Self::Encoding,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Condition => "condition",
            Self::ConstantBus => "constant-bus",
            Self::Cost => "cost",
            Self::Disabled => "disabled",
            Self::Encoding => "encoding",
            Self::Exec => "exec",
            Self::FixedOperand => "fixed-operand",
            Self::Flag => "flag",
            Self::FloatMode => "float-mode",
            Self::IllegalInput => "illegal-input",
            Self::Limit => "limit",
            Self::LiteralTaken => "literal-taken",
            Self::NeedsRegister => "needs-register",
            Self::NoLiteral => "no-literal",
            Self::NoOpcode => "no-opcode",
            Self::OtherUses => "other-uses",
            Self::Producer => "producer",
            Self::SharedFrameIndex => "shared-frame-index",
            Self::Tied => "tied",
            Self::Tracked => "tracked",
        }
    }
}
