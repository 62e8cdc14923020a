//! CPUs, their features, and the limits that follow from those.

use std::collections::BTreeMap;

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

/// A few bit patterns, which most of the numbers that are looked up are not among.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<u64>", into = "Vec<u64>")]
pub(crate) struct Patterns {
    listed: Vec<u64>,
    /// The `filter_bit` of each.
    filter: u64,
}

impl Patterns {
    fn filter_bit(pattern: u64) -> u64 {
        1 << (pattern.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 58)
    }

    pub fn contains(&self, pattern: &u64) -> bool {
        self.filter & Self::filter_bit(*pattern) != 0 && self.listed.contains(pattern)
    }
}

impl std::ops::Deref for Patterns {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.listed
    }
}

impl From<Vec<u64>> for Patterns {
    fn from(listed: Vec<u64>) -> Self {
        Self { filter: listed.iter().fold(0, |filter, &pattern| filter | Self::filter_bit(pattern)), listed }
    }
}

impl From<Patterns> for Vec<u64> {
    fn from(patterns: Patterns) -> Self {
        patterns.listed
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
    inline_f16: Patterns = Patterns::default(),
    inline_bf16: Patterns = Patterns::default(),
    inline_f32: Patterns = Patterns::default(),
    inline_f64: Patterns = Patterns::default(),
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
    /// The values that fields can hold, as ranges; any, if there are none. Only the verifier asks.
    flat_offsets: Vec<[i64; 2]> = Vec::new(),
    buffer_offsets: Vec<[i64; 2]> = Vec::new(),
    scalar_offsets: Vec<[i64; 2]> = Vec::new(),
    local_offsets: Vec<[i64; 2]> = Vec::new(),
    local_pair_offsets: Vec<[i64; 2]> = Vec::new(),
    dpp_controls: Vec<[i64; 2]> = Vec::new(),
    sdwa_selections: Vec<[i64; 2]> = Vec::new(),
    /// For each register file, how many of its first registers are reserved only where a function says so.
    unreserved: BTreeMap<String, u16> = BTreeMap::new(),
    /// A pass may put a frame index wherever one can be encoded, and not only where the tables say so.
    any_frame_index: bool = true,
    /// The `soffset` of a `buffer` opcode may be a constant.
    constant_soffset: bool = true,
    /// A later pass merges the choice of a byte or a half into a user that has a short form.
    selects_bytes: bool = false,
    /// The opcode that computes any logic of three words, by the table in its last field.
    truth_table: String = String::new(),
    /// The opcode that gives its first source to the active lanes and its second to the others.
    whole_wave_move: String = String::new(),
    /// The fields with which a `high_half` twin writes the high half, keeps the low one, and reads all of its source.
    high_half_fields: BTreeMap<String, i64> = BTreeMap::new(),
    /// How many states DPP waits for a source that a vector instruction has just written.
    dpp_wait_states: u8 = 0,
    /// How many states another opcode waits for the result of a dot product.
    dot_wait_states: u8 = 0,
    /// One vector move writes 64 bits.
    moves_pairs: bool = false,
    sdwa_scalar_sources: bool = false,
    dpp_scalar_src1: bool = false,
    dot_op_sel: bool = true,
    /// A source of a `dot` opcode that is a pair of elements may be an inline constant.
    dot_inline_pairs: bool = true,
    /// An inline float in a `v2f16_splat` operand fills both halves.
    splat_fills_both_halves: bool = false,
    /// A scalar source of a packed 32-bit operation gives its low half to both elements.
    packed_32_replicates: bool = false,
    /// How many registers a wave can have at no cost in occupancy.
    ample_scalars: u16 = 0,
    ample_vectors: u16 = 0,
    /// How many waves a unit runs at most.
    most_waves: u16 = 1,
    /// How many vector registers its waves share, and in what steps each gets them.
    vector_file: u16 = 0,
    vector_granule: u16 = 1,
    /// How many scalar registers a function can use without saving them for its caller.
    caller_saved_scalars: u16 = 0,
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
