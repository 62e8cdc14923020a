//! The rules that passes count. `docs/rules.md` has an example and the conditions of each.

use crate::target::Target;

macro_rules! rules {
    ($($rule:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Rule {
            $($rule,)*
            /// A rule of algebra, by its position in the target's tables.
            Algebra(u16),
            /// A workaround for a later pass, likewise.
            Workaround(u16),
        }

        impl Rule {
            /// Those that are written in Rust, with their names.
            pub const BUILT_IN: &[(Self, &str)] = &[$((Self::$rule, $name),)*];

            pub fn name(self, target: &Target) -> &str {
                match self {
                    $(Self::$rule => $name,)*
                    Self::Algebra(index) => &target.rules()[usize::from(index)].name,
                    Self::Workaround(index) => &target.all_workarounds()[usize::from(index)].name,
                }
            }
        }
    };
}

impl Rule {
    pub fn all(target: &Target) -> impl Iterator<Item = Self> + use<> {
        let algebra = (0..target.rules().len() as u16).map(Self::Algebra);
        let workarounds = (0..target.all_workarounds().len() as u16).map(Self::Workaround);
        Self::BUILT_IN.iter().map(|entry| entry.0).chain(algebra).chain(workarounds)
    }

    /// Says why no rule of this name can be disabled, if so.
    pub fn check_disabled(target: &Target, name: &str) -> Result<(), String> {
        let names = || Self::all(target).filter(|&rule| rule != Self::Legalize).map(|rule| rule.name(target));
        Err(match name {
            _ if names().any(|known| known == name) => return Ok(()),
            _ if name == Self::Legalize.name(target) => "the output would be illegal without `legalize`".to_owned(),
            _ => format!("unknown rule `{name}`; the rules are {}", names().collect::<Vec<_>>().join(", ")),
        })
    }

    /// Its position in `BUILT_IN`.
    pub(super) fn position(self) -> Option<usize> {
        Self::BUILT_IN.iter().position(|entry| entry.0 == self)
    }
}

rules! {
    InlineConstant "inline-constant",
    Literal "literal",
    NegatedConstant "negated-constant",
    PackedConstant "packed-constant",
    Splat "splat",
    Global "global",
    FrameIndex "frame-index",
    FrameAddress "frame-address",
    FrameArithmetic "frame-arithmetic",
    Register "register",
    OtherBank "other-bank",
    SignModifier "sign-modifier",
    Commute "commute",
    Shrink "shrink",
    Promote "promote",
    Untie "untie",
    EmbeddedLiteral "embedded-literal",
    CopyToMove "copy-to-move",
    CopyOfCopy "copy-of-copy",
    ConstantPhi "constant-phi",
    LaneRead "lane-read",
    Evaluate "evaluate",
    Identity "identity",
    Select "select",
    PlainerOpcode "plainer-opcode",
    Fuse "fuse",
    Narrow "narrow",
    WideSum "wide-sum",
    WideProduct "wide-product",
    PackHalves "pack-halves",
    MaskLogic "mask-logic",
    RepeatedValue "repeated-value",
    SharedConstant "shared-constant",
    CheaperConstant "cheaper-constant",
    AddressOffset "address-offset",
    Compare "compare",
    Branch "branch",
    JumpThreading "jump-threading",
    Clamp "clamp",
    OutputModifier "output-modifier",
    Canonical "canonical",
    RepeatedIndex "repeated-index",
    DeadMove "dead-move",
    DeadCode "dead-code",
    Legalize "legalize",
    AccumulatorWeb "accumulator-web",
    VectorWeb "vector-web",
    ScalarWeb "scalar-web",
    AccumulatorConstant "accumulator-constant",
    SharedAccumulatorRead "shared-accumulator-read",
    Sink "sink",
    Reorder "reorder",
}
