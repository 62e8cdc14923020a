//! Holds kernel descriptors and metadata to those of plain llc, since machine IR as text lacks some of their facts.

use std::ops::Range;

use hashbrown::HashMap;
use mirfold::internals::parse_yaml;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};
use serde::Deserialize;

use crate::io::Failure;

/// The fields that follow from the instructions, and so may differ: counts of registers, and sizes of code and stack.
const FROM_CODE: [&str; 25] = [
    "accum_offset",
    "agpr_count",
    "backend_stack_size",
    "dynamic_vgpr_saved_count",
    "enable_private_segment",
    "enable_sgpr_private_segment_wave_byte_offset",
    "granulated_wavefront_sgpr_count",
    "granulated_workitem_vgpr_count",
    "inst_pref_size",
    "next_free_sgpr",
    "next_free_vgpr",
    "private_segment_fixed_size",
    "reserve_flat_scratch",
    "reserve_vcc",
    "scratch_en",
    "scratch_memory_size",
    "sgpr_count",
    "sgpr_spill_count",
    "stack_frame_size_in_bytes",
    "system_sgpr_private_segment_wavefront_offset",
    "vgpr_count",
    "vgpr_spill_count",
    "wavefront_sgpr_count",
    "workitem_private_segment_byte_size",
    "workitem_vgpr_count",
];

/// The ends of the names of the fields that the text loses, and that no later pass of llc acts on.
const LOST: [&str; 5] =
    [".amdhsa_user_sgpr_count", ".amdhsa_named_barrier_count", "num_named_barrier", "RSRC2:USER_SGPR", "NamedBarCnt"];

/// The same in an object's descriptor, as the offset of a word and bits of it. CPUs that lack a field have other
/// constant bits there.
const LOST_BITS: [(usize, u32); 3] = [(44, 0x7 << 14), (52, 0x3F << 1), (56, 0xFFFF << 16)];
const DESCRIPTOR_BYTES: usize = 64;

/// LLVM 19's remark on the code that a kernel starts with, and that the hardware skips once it has preloaded arguments.
const PRELOAD_HEADER: &str = "; Kernarg preload header.";

/// Where systems other than amdhsa have the user SGPRs of a kernel. Bit 0 says whether it has a stack.
const RSRC2: &str = "COMPUTE_PGM_RSRC2";
const RSRC2_ADDRESS: &str = ".long\t47180";

struct Field<'a> {
    line: usize,
    name: &'a str,
    value: &'a str,
}

fn fields<'a>(lines: &[&'a str]) -> Vec<Field<'a>> {
    let mut fields = Vec::new();
    let mut is_in_table = false;
    let mut previous = "";
    for (line, text) in lines.iter().map(|text| text.trim()).enumerate() {
        is_in_table = match text {
            ".amdgpu_metadata" | ".amdgpu_pal_metadata" | ".amd_kernel_code_t" => true,
            _ => is_in_table && !text.starts_with(".end_amd"),
        };
        let parts = match text.trim_start_matches("- ") {
            _ if std::mem::replace(&mut previous, text) == RSRC2_ADDRESS => {
                text.strip_prefix(".long").map(|value| (RSRC2, value))
            }
            entry if is_in_table => entry.split_once([':', '=']).or(Some(("", entry))),
            _ if text.starts_with(".amdhsa_") => text.split_once(' '),
            _ => {
                let pair = text.strip_prefix(".set ").map_or(text.split_once(": "), |rest| rest.split_once(", "));
                pair.filter(|(name, _)| is_lost(name))
            }
        };
        let Some((name, value)) = parts else { continue };
        let name = name.trim();
        let value = value.trim();
        let is_packed_counts = name.contains("RSRC") && !name.contains(RSRC2) || name.contains("TMPRING");
        if !FROM_CODE.contains(&name.trim_start_matches(".amdhsa_").trim_start_matches('.')) && !is_packed_counts {
            fields.push(Field { line, name, value });
        }
    }
    fields
}

fn is_lost(name: &str) -> bool {
    LOST.iter().any(|end| name.trim_end_matches('"').ends_with(end))
}

fn agree(plain: &Field, spliced: &Field) -> bool {
    let number =
        |text: &str| text.strip_prefix("0x").map_or(text.parse(), |digits| u32::from_str_radix(digits, 16)).ok();
    match (number(plain.value), number(spliced.value)) {
        (Some(plain_bits), Some(bits)) if plain.name.contains(RSRC2) => plain_bits | 1 == bits | 1,
        // A formula over the callees' resources spells out all of the word that the field is cut from.
        _ => plain.value == spliced.value || (plain.value.contains('(') && spliced.value.contains('(')),
    }
}

/// The spliced assembly with plain llc's lost fields. Any other difference is an error.
pub(super) fn restore_assembly(plain: &str, spliced: &str) -> Result<String, Failure> {
    let [plain_lines, mut lines] = [plain, spliced].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let expected = fields(&plain_lines);
    let found = fields(&lines);
    // These hold only together with the header, which `module::with_preload_headers` has put back.
    let has_headers = plain.contains(PRELOAD_HEADER);
    let is_lost = |name: &str| is_lost(name) || (has_headers && name.starts_with(".amdhsa_user_sgpr_kernarg_preload_"));
    for index in 0..expected.len().max(found.len()) {
        match (expected.get(index), found.get(index)) {
            (Some(plain), Some(own)) if plain.name == own.name && is_lost(own.name) => {
                lines[own.line] = plain_lines[plain.line];
            }
            (Some(plain), Some(own)) if plain.name == own.name && agree(plain, own) => {}
            pair => {
                let show = |field: Option<&Field>| {
                    field.map_or("nothing".into(), |field| format!("`{} {}`", field.name, field.value))
                };
                return Err(Failure::new(format!(
                    "a descriptor or the metadata would be wrong, since machine IR as text loses a fact of this input: \
                     plain llc writes {} where the result has {}",
                    show(pair.0),
                    show(pair.1)
                )));
            }
        }
    }
    Ok(lines.concat())
}

/// Gives the descriptors of the spliced object the lost fields of plain llc's.
pub(super) fn restore_object(plain: &[u8], spliced: &mut [u8]) -> Result<(), Failure> {
    let unreadable = || Failure::new("cannot find the kernel descriptors in llc's object file");
    let sources = descriptors(plain).ok_or_else(unreadable)?;
    for (name, place) in descriptors(spliced).ok_or_else(unreadable)? {
        let source = &plain[sources.get(&name).ok_or_else(unreadable)?.clone()];
        let descriptor = &mut spliced[place];
        for (start, bits) in LOST_BITS {
            for (at, mask) in (start..).zip(bits.to_le_bytes()) {
                descriptor[at] = descriptor[at] & !mask | source[at] & mask;
            }
        }
    }
    Ok(())
}

/// Where the descriptors lie in the file, by the names of their symbols.
fn descriptors(bytes: &[u8]) -> Option<HashMap<Vec<u8>, Range<usize>>> {
    let file = ElfFile64::<LittleEndian>::parse(bytes).ok()?;
    let symbols = file.symbols().filter_map(|symbol| Some((symbol.name_bytes().ok()?, symbol)));
    let locate = |(name, symbol): (&[u8], object::read::elf::ElfSymbol64<LittleEndian>)| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let start = usize::try_from(section.file_range()?.0.checked_add(symbol.address())?).ok()?;
        bytes.get(start..)?.get(..DESCRIPTOR_BYTES).map(|_| (name.to_vec(), start..start + DESCRIPTOR_BYTES))
    };
    symbols
        .filter(|(name, symbol)| name.ends_with(b".kd") && symbol.size() == DESCRIPTOR_BYTES as u64)
        .map(locate)
        .collect()
}

/// The kernels that start with a preload header, each with its first word. Only gfx9 has one.
pub(super) fn preload_headers(assembly: &str) -> HashMap<&str, u32> {
    const S_TRAP_2: u32 = 0xBF92_0002;
    const S_ENDPGM: u32 = 0xBF81_0000;
    let header = |function| {
        let (before, _) = str::split_once(function, PRELOAD_HEADER)?;
        Some((before.lines().next()?, if before.ends_with("s_trap 2 ") { S_TRAP_2 } else { S_ENDPGM }))
    };
    assembly.split("; -- Begin function ").filter_map(header).collect()
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Kernel>,
}

#[derive(Deserialize)]
struct Kernel {
    #[serde(rename = ".name")]
    name: String,
    #[serde(default, rename = ".args")]
    arguments: Vec<Argument>,
}

#[derive(Deserialize)]
struct Argument {
    #[serde(rename = ".value_kind")]
    kind: String,
}

/// The kernels that are told the size of their dynamic LDS.
pub(super) fn users_of_dynamic_lds(assembly: &str) -> Vec<String> {
    let text = assembly.rsplit_once("\t.amdgpu_metadata\n").and_then(|(_, rest)| rest.split_once("\n...\n"));
    let kernels =
        text.and_then(|(text, _)| parse_yaml::<Metadata>(text)).map_or(Vec::new(), |metadata| metadata.kernels);
    let is_user = |kernel: &Kernel| kernel.arguments.iter().any(|argument| argument.kind == "hidden_dynamic_lds_size");
    kernels.into_iter().filter(is_user).map(|kernel| kernel.name).collect()
}

#[cfg(test)]
mod tests {
    use super::restore_assembly;

    const PLAIN: &str = "\t.amdhsa_user_sgpr_count 13\n\t.amdhsa_next_free_vgpr 9\n\t.amdhsa_ieee_mode 1\n\
                         \t.amdgpu_metadata\n  - .offset: 8\n    .vgpr_count: 9\n\t.end_amdgpu_metadata\n";

    #[test]
    fn counts_stay_lost_fields_come_back_and_anything_else_is_refused() {
        let fewer_registers = PLAIN.replace('9', "7");
        assert_eq!(restore_assembly(PLAIN, &fewer_registers.replace("13", "8")).unwrap(), fewer_registers);
        for (old, new) in [("mode 1", "mode 0"), ("offset: 8", "offset: 4"), ("  - .offset: 8\n", "")] {
            assert!(restore_assembly(PLAIN, &PLAIN.replace(old, new)).is_err(), "{old}");
        }
    }
}
