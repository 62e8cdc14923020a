//! Loads a dump of some LLVM's AMDGPU tables, and the written tables on top of it.

use super::super::Tables;
use super::opcodes::OpcodeLoader;
use super::schema::{TableFile, Twins};

/// The LLVM that the written tables are for. The build checks that it has every name in them.
pub(crate) const MAIN_LLVM_VERSION: u32 = 22;
/// Those whose tables are built in.
pub(crate) const LLVM_VERSIONS: [u32; 3] = [19, 21, MAIN_LLVM_VERSION];
/// What `tools/dump-tables.sh` writes, in the order of loading.
pub(crate) const DUMPED_FILES: [&str; 6] =
    ["cpus.yaml", "registers.yaml", "opcodes.yaml", "twins.yaml", "costs.yaml", "encodings.yaml"];

macro_rules! written {
    ($($name:literal),*) => {
        [$((concat!("targets/amdgpu/", $name), include_str!(concat!("../../../../targets/amdgpu/", $name)))),*]
    };
}

pub(super) const WRITTEN_FILES: [(&str, &str); 7] = written!(
    "limits.yaml",
    "amendments.yaml",
    "fields.yaml",
    "frame-indexes.yaml",
    "twins.yaml",
    "meanings.yaml",
    "later-passes.yaml"
);

/// Makes a written table fit another LLVM's dump: a feature that it lacks is off, and an opcode is left out.
pub(super) fn adapt(file: &mut TableFile, loader: &mut OpcodeLoader) {
    loader.is_borrowing = true;
    let tables: &Tables = &loader.tables;
    // Such a rule may name registers that came with the feature.
    let can_hold = |word: &String| word.starts_with('-') || tables.feature_names.find(word).is_some();
    file.limits.retain(|rule| rule.when.iter().all(can_hold));
    for rule in &mut file.limits {
        rule.set.narrow_only.take_if(|name| tables.registers.special_names.find(name).is_none());
    }
    let of_amendments = file.amendments.iter().flat_map(|it| it.when.iter().chain(&it.needs));
    let of_later_passes = file.later_passes.iter().flat_map(|it| &it.when);
    let words = file.limits.iter().flat_map(|rule| &rule.when).chain(of_amendments).chain(of_later_passes);
    file.features.extend(words.map(|word| word.trim_start_matches('-').to_owned()));

    let exists = |name: &String| tables.opcode_names.find(name).is_some();
    for twins in &mut file.twins {
        twins.same.retain(exists);
        let Twins { swapped, negated, high_half, scalar_address, untied, stores_high_half, .. } = twins;
        for pair in [swapped, negated, high_half, scalar_address, untied, stores_high_half] {
            pair.take_if(|pair| !pair.iter().all(exists));
        }
    }
}
