//! CPUs, their features, and the limits that follow from those.

use serde::{Deserialize, Serialize};

pub(crate) type FeatureId = u16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cpu {
    pub name: String,
    pub features: Vec<FeatureId>,
}

/// Holds when each feature is present or absent as listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Condition(pub Vec<(FeatureId, bool)>);

impl Condition {
    pub fn holds(&self, features: &[bool]) -> bool {
        self.0.iter().all(|&(feature, wanted)| features[usize::from(feature)] == wanted)
    }
}

/// Declares `Limits`, and `LimitChanges` with the same fields made optional.
macro_rules! limits {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $default:expr,)*) => {
        #[derive(Clone, Debug)]
        pub(crate) struct Limits {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct LimitChanges {
            $(pub $field: Option<$type>,)*
        }

        impl LimitChanges {
            pub fn apply(&self, limits: &mut Limits) {
                $(if let Some(value) = &self.$field {
                    limits.$field.clone_from(value);
                })*
            }
        }
    };
}

limits! {
    wave_size: u8 = 64,
    /// The column of `mode_classes` that applies.
    mode: u8 = 0,
    /// How many scalar registers and literals one vector instruction may read.
    constant_bus: u8 = 1,
    inline_integers: [i64; 2] = [0, 0],
    inline_f16: Vec<u64> = Vec::new(),
    inline_bf16: Vec<u64> = Vec::new(),
    inline_f32: Vec<u64> = Vec::new(),
    inline_f64: Vec<u64> = Vec::new(),
    /// An operand that is a 16-bit float may be an inline constant.
    inline_16_bit_floats: bool = true,
    /// A `long` encoding may carry a literal.
    long_literal: bool = false,
    /// A `short` encoding may carry a 64-bit literal.
    wide_literal: bool = false,
    /// A matrix instruction's accumulator may be an inline constant.
    inline_accumulator: bool = true,
    /// Accumulator registers can be loaded, stored, and written from scalar registers.
    unified_accumulators: bool = false,
    /// Vector and accumulator tuples start at an even register.
    aligned_tuples: bool = false,
    /// The most that the `offset` of a `byte_offset` opcode holds.
    byte_offset: u32 = 0,
    sdwa_scalar_sources: bool = false,
    dpp_scalar_src1: bool = false,
    dot_op_sel: bool = true,
    /// An inline float in a `v2f16_splat` operand fills both halves.
    splat_fills_both_halves: bool = false,
    /// A scalar source of a packed 32-bit operation gives its low half to both elements.
    packed_32_replicates: bool = false,
    /// How many registers a wave can have at no cost in occupancy.
    ample_scalars: u16 = 0,
    ample_vectors: u16 = 0,
    /// The target flags that ask for the low and the high 32 bits of a global's address; none where it has no halves.
    address_halves: Vec<String> = Vec::new(),
    /// Names of the special registers with a role; empty where the target has none.
    exec: String = String::new(),
    carry: String = String::new(),
    listed_carry: String = String::new(),
    condition: String = String::new(),
    index: String = String::new(),
    float_mode: String = String::new(),
    null: String = String::new(),
    /// The buffer resource of the stack, where a function names none.
    scratch_resource: String = String::new(),
    /// A register that no 64-bit scalar instruction may read.
    narrow_only: String = String::new(),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LimitRule {
    pub when: Condition,
    pub set: LimitChanges,
}
