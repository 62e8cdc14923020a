//! The attributes of a function's IR that bear on what the passes may do.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attributes {
    /// It stands for `nsz` on every instruction.
    pub no_signed_zeros: bool,
    /// Whether the results of a shader are computed for whole quads. `None` if nothing is known of the attributes.
    pub has_whole_quad_outputs: Option<bool>,
    /// The most waves that are to run on one unit.
    pub most_waves: Option<u32>,
    pub most_vectors: Option<u32>,
    pub most_scalars: Option<u32>,
    pub most_accumulators: Option<u32>,
}

impl Attributes {
    /// Of a function that is known to have none.
    pub fn none() -> Self {
        Self { has_whole_quad_outputs: Some(false), ..Self::default() }
    }

    /// An unknown attribute, or a malformed number, changes nothing.
    pub fn set(&mut self, name: &str, value: &str) {
        let number = |index: usize| value.split(',').nth(index).and_then(|word| word.trim().parse::<u32>().ok());
        let positive = |index| number(index).filter(|&number| number > 0);
        match name {
            "no-signed-zeros-fp-math" => self.no_signed_zeros = value == "true",
            "amdgpu-ps-wqm-outputs" => self.has_whole_quad_outputs = Some(true),
            "amdgpu-waves-per-eu" => self.most_waves = positive(1),
            "amdgpu-num-vgpr" => self.most_vectors = positive(0),
            "amdgpu-num-sgpr" => self.most_scalars = positive(0),
            "amdgpu-agpr-alloc" => self.most_accumulators = number(1).or(number(0)),
            _ => {}
        }
    }
}
