//! How llc compiles a batch of functions.

use fastrand::Rng;

use crate::target::Target;

/// A CPU of each family, and each of those whose opcodes differ most.
pub const DEFAULT_CPUS: &str =
    "gfx942,gfx1100,gfx950,gfx1250,gfx900,gfx1030,gfx803,gfx1200,gfx90a,gfx700,gfx1150,gfx908,gfx1010,gfx600,gfx906";

#[derive(Clone)]
pub struct Configuration {
    pub target: Target,
    /// The system is PAL, which has shaders, and not HSA, which has kernels.
    pub is_graphics: bool,
    pub optimization_level: u8,
    pub uses_global_isel: bool,
    pub has_debug_info: bool,
}

impl Configuration {
    /// Features that the target was given stay as they are.
    pub(super) fn random(base: &Target, rng: &mut Rng) -> Self {
        let has = |feature| base.has_feature(feature);
        let is_open = |word| !base.attributes().contains(word);
        let mut features = Vec::new();
        if has("gfx10-insts") && !has("gfx1250-insts") && is_open("wavefrontsize") && rng.u8(..3) == 0 {
            features.push("+wavefrontsize64");
        }
        if has("true16") && is_open("real-true16") {
            features.push(if rng.bool() { "+real-true16" } else { "-real-true16" });
        }
        if has("flat-scratch-insts") && !has("architected-flat-scratch") && is_open("flat-scratch") && rng.u8(..4) == 0
        {
            features.push("+enable-flat-scratch");
        }
        if !base.attributes().is_empty() {
            features.push(base.attributes());
        }
        // A user's tables may lack one of these features.
        let target = base.architecture().target(base.cpu(), &features.join(",")).unwrap_or_else(|_| base.clone());
        let has_exports = !has("gfx90a-insts") && !has("gfx1250-insts");
        Self {
            target,
            is_graphics: has_exports && rng.u8(..3) == 0,
            optimization_level: [1, 2, 2, 3, 3, 3][rng.usize(..6)],
            uses_global_isel: rng.u8(..4) == 0,
            has_debug_info: rng.u8(..6) == 0,
        }
    }

    pub fn triple(&self) -> &'static str {
        if self.is_graphics { "amdgcn-amd-amdpal" } else { "amdgcn-amd-amdhsa" }
    }

    /// The flags that `mirfold audit` takes too.
    pub fn target_flags(&self) -> Vec<String> {
        let mut flags = vec![format!("-mcpu={}", self.target.cpu())];
        if !self.target.attributes().is_empty() {
            flags.push(format!("-mattr={}", self.target.attributes()));
        }
        flags
    }

    pub fn pipeline_flags(&self) -> Vec<String> {
        let mut flags = vec![format!("-O{}", self.optimization_level)];
        if self.uses_global_isel {
            // SelectionDAG takes the functions that GlobalISel cannot select.
            flags.extend(["-global-isel".to_owned(), "-global-isel-abort=0".to_owned()]);
        }
        flags
    }
}
