//! The rules that passes count. `docs/rules.md` has an example and the conditions of each.

macro_rules! rules {
    ($($rule:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Rule {
            $($rule,)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$rule => $name,)*
                }
            }
        }
    };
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
    AddressOffset "address-offset",
    Compare "compare",
    Branch "branch",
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
}
