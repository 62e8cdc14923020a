//! The types of LLVM IR that the generator uses.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    I1,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    V4I8,
    V2I16,
    V2F16,
    V2F32,
    V4F32,
    V8I64,
}

impl Type {
    const ALL: [Self; 14] = {
        use Type::*;
        [I1, I8, I16, I32, I64, F16, F32, F64, V4I8, V2I16, V2F16, V2F32, V4F32, V8I64]
    };

    /// As in the name of an intrinsic, such as `v2f16`.
    pub fn short_name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn from_short_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|ty| ty.short_name() == name)
    }

    /// As IR spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::I1 => "i1",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F16 => "half",
            Self::F32 => "float",
            Self::F64 => "double",
            Self::V4I8 => "<4 x i8>",
            Self::V2I16 => "<2 x i16>",
            Self::V2F16 => "<2 x half>",
            Self::V2F32 => "<2 x float>",
            Self::V4F32 => "<4 x float>",
            Self::V8I64 => "<8 x i64>",
        }
    }

    /// A scalar is its own element.
    pub fn element(self) -> Self {
        match self {
            Self::V4I8 => Self::I8,
            Self::V2I16 => Self::I16,
            Self::V2F16 => Self::F16,
            Self::V2F32 | Self::V4F32 => Self::F32,
            Self::V8I64 => Self::I64,
            scalar => scalar,
        }
    }

    pub fn element_count(self) -> u32 {
        match self {
            Self::V2I16 | Self::V2F16 | Self::V2F32 => 2,
            Self::V4I8 | Self::V4F32 => 4,
            Self::V8I64 => 8,
            _ => 1,
        }
    }

    pub fn element_bits(self) -> u32 {
        match self.element() {
            Self::I1 => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I64 | Self::F64 => 64,
            _ => 32,
        }
    }

    pub fn bytes(self) -> u32 {
        (self.element_bits() * self.element_count()).div_ceil(8)
    }

    /// The constant that has this in every element.
    pub fn splat(self, element: &str) -> String {
        if self.element_count() == 1 {
            element.to_owned()
        } else {
            format!("splat ({} {element})", self.element().name())
        }
    }
}
