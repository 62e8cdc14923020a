//! The operations, with their names and types.

use serde::{Deserialize, Serialize};

/// All values of one formula have one width: 16, 32 or 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Integer,
    Float,
    /// An integer that is 0 or 1.
    Condition,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $name:literal $arity:literal $operands:ident -> $result:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub(crate) enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$op,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$op => $name,)*
                }
            }

            pub fn arity(self) -> usize {
                match self {
                    $(Self::$op => $arity,)*
                }
            }

            pub fn operand_type(self) -> Type {
                match self {
                    $(Self::$op => Type::$operands,)*
                }
            }

            pub fn result_type(self) -> Type {
                match self {
                    $(Self::$op => Type::$result,)*
                }
            }
        }
    };
}

operations! {
    Not "not" 1 Integer -> Integer;
    Reverse "reverse" 1 Integer -> Integer;
    Popcount "popcount" 1 Integer -> Integer;
    And "and" 2 Integer -> Integer;
    Or "or" 2 Integer -> Integer;
    Xor "xor" 2 Integer -> Integer;
    Add "add" 2 Integer -> Integer;
    Sub "sub" 2 Integer -> Integer;
    Mul "mul" 2 Integer -> Integer;
    MulHiU "mulhiu" 2 Integer -> Integer;
    MulHiI "mulhii" 2 Integer -> Integer;
    /// Shift counts wrap at the width.
    Shl "shl" 2 Integer -> Integer;
    Lshr "lshr" 2 Integer -> Integer;
    Ashr "ashr" 2 Integer -> Integer;
    MinU "minu" 2 Integer -> Integer;
    MaxU "maxu" 2 Integer -> Integer;
    MinI "mini" 2 Integer -> Integer;
    MaxI "maxi" 2 Integer -> Integer;
    /// The low bits of the first operand, as many as the second says, zero-extended.
    Zext "zext" 2 Integer -> Integer;
    Sext "sext" 2 Integer -> Integer;
    /// The second operand where the first is not 0, else the third.
    Select "select" 3 Integer -> Integer;
    /// The low half of the first two operands joined and shifted right by the third.
    Funnel "funnel" 3 Integer -> Integer;
    /// The third operand plus the products of the low four bytes of the first two.
    Dot4 "dot4" 3 Integer -> Integer;
    /// Four bytes of the first two operands, the first above, as the bytes of the third select them.
    Perm "perm" 3 Integer -> Integer;

    Eq "eq" 2 Integer -> Condition;
    Ne "ne" 2 Integer -> Condition;
    LtU "ltu" 2 Integer -> Condition;
    LtI "lti" 2 Integer -> Condition;
    LeU "leu" 2 Integer -> Condition;
    LeI "lei" 2 Integer -> Condition;
    /// As a lane mask, it has no inactive lane set.
    InExec "in_exec" 1 Integer -> Condition;
    /// The folder knows all its bits.
    IsConstant "constant" 1 Integer -> Condition;

    /// This and the next change only the sign bit, as source modifiers do.
    FNeg "fneg" 1 Float -> Float;
    FAbs "fabs" 1 Float -> Float;
    FAdd "fadd" 2 Float -> Float;
    FSub "fsub" 2 Float -> Float;
    FMul "fmul" 2 Float -> Float;
    Fma "fma" 3 Float -> Float;
    /// A product that is rounded before the sum, with denormals flushed in any mode.
    FMad "fmad" 3 Float -> Float;
    FMin "fmin" 2 Float -> Float;
    FMax "fmax" 2 Float -> Float;
    FMedian "fmedian" 3 Float -> Float;
}

impl Op {
    /// Whether the first two operands may trade places.
    pub fn commutes(self) -> bool {
        use Op::{Add, And, Eq, FAdd, FMad, FMul, Fma, MaxI, MaxU, MinI, MinU, Mul, MulHiI, MulHiU, Ne, Or, Xor};
        matches!(self, And | Or | Xor | Add | Mul | MulHiU | MulHiI | MinU | MaxU | MinI | MaxI | Eq | Ne)
            || matches!(self, Self::Dot4 | FAdd | FMul | Fma | FMad)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Lshr | Self::Ashr)
    }

    pub fn is_extension(self) -> bool {
        matches!(self, Self::Zext | Self::Sext)
    }

    /// Whether it asks what is known of a value, so that only a rule's condition can have it.
    pub fn is_query(self) -> bool {
        matches!(self, Self::InExec | Self::IsConstant)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct OpSet(u64);

const _: () = assert!(Op::ALL.len() <= u64::BITS as usize);

impl OpSet {
    pub fn insert(&mut self, op: Op) {
        self.0 |= 1 << op as u32;
    }

    pub fn contains(self, op: Op) -> bool {
        self.0 & 1 << op as u32 != 0
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_subset(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }
}

impl FromIterator<Op> for OpSet {
    fn from_iter<Ops: IntoIterator<Item = Op>>(ops: Ops) -> Self {
        Self(ops.into_iter().fold(0, |bits, op| bits | 1 << op as u32))
    }
}
