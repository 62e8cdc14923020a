//! Reads the functions of LLVM's assembly, with the figures that its comments and metadata give.

use hashbrown::HashMap;
use mirfold::internals::parse_yaml;
use serde::{Deserialize, Serialize};

use super::slots::Slots;

/// How often each loop is taken to run.
const TRIPS: u64 = 8;
/// A deeper loop counts as this deep, so that no sum overflows.
const MAX_DEPTH: u32 = 10;

/// `None` where LLVM gives no number: a callee has no occupancy, and a caller's registers may be a formula.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Figures {
    pub instructions: u64,
    /// Issue slots, with those in a loop counted once for each of its supposed trips.
    pub slots: u64,
    pub bytes: Option<u64>,
    pub sgprs: Option<u64>,
    pub vgprs: Option<u64>,
    pub agprs: Option<u64>,
    /// Spilled registers, scalar and vector.
    pub spills: Option<u64>,
    pub scratch: Option<u64>,
    pub occupancy: Option<u64>,
}

/// A label or an instruction.
#[derive(Serialize)]
pub(crate) struct Line {
    pub text: String,
    /// How many loops are around it.
    pub depth: u32,
}

pub(crate) struct Function {
    pub symbol: String,
    pub figures: Figures,
    pub lines: Vec<Line>,
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelMetadata>,
}

#[derive(Deserialize)]
struct KernelMetadata {
    #[serde(rename = ".symbol")]
    descriptor: String,
    #[serde(rename = ".sgpr_spill_count")]
    scalar_spills: u64,
    #[serde(rename = ".vgpr_spill_count")]
    vector_spills: u64,
}

pub(super) fn functions(assembly: &str, slots: &Slots) -> Vec<Function> {
    let spills = spills_by_descriptor(assembly).unwrap_or_default();
    let mut functions = Vec::new();
    for text in assembly.split("; -- Begin function ").skip(1) {
        let (symbol, text) = text.split_once('\n').unwrap_or((text, ""));
        let (code, comments) = text.split_once("; -- End function").unwrap_or((text, ""));
        let number = |label: &str| comments.lines().find_map(|line| line.strip_prefix(label))?.trim().parse().ok();
        let mut figures = Figures {
            bytes: number("; codeLenInByte = "),
            sgprs: number("; TotalNumSgprs: ").or_else(|| number("; NumSgprs: ")),
            vgprs: number("; NumVgprs: "),
            agprs: number("; NumAgprs: "),
            spills: spills.get(&format!("{symbol}.kd")).copied(),
            scratch: number("; ScratchSize: "),
            occupancy: number("; Occupancy: "),
            ..Figures::default()
        };
        let lines = read_code(code, slots, &mut figures);
        functions.push(Function { symbol: symbol.to_owned(), figures, lines });
    }
    functions
}

fn spills_by_descriptor(assembly: &str) -> Option<HashMap<String, u64>> {
    let (_, rest) = assembly.split_once("\t.amdgpu_metadata\n")?;
    let metadata: Metadata = parse_yaml(rest.split_once("\t.end_amdgpu_metadata")?.0)?;
    Some(metadata.kernels.into_iter().map(|it| (it.descriptor, it.scalar_spills + it.vector_spills)).collect())
}

fn read_code(code: &str, slots: &Slots, figures: &mut Figures) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut depth = 0;
    let mut is_inline_asm = false;
    for line in code.lines() {
        let (text, comment) = line.split_once(';').unwrap_or((line, ""));
        is_inline_asm = comment == ";#ASMSTART" || (is_inline_asm && comment != ";#ASMEND");
        let starts_block = text.starts_with(".LBB") || line.starts_with("; %bb.");
        if starts_block {
            depth = 0;
        }
        if text.starts_with(".LBB") {
            lines.push(Line { text: text.trim().to_owned(), depth });
        }
        if let Some(own) = loop_depth(comment) {
            depth = own;
            // The comment may be on a line of its own, after the label.
            if let Some(label) = lines.last_mut().filter(|last| last.text.ends_with(':')) {
                label.depth = depth;
            }
        }
        let (mnemonic, operands) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        let is_mnemonic = mnemonic.starts_with(|first: char| first.is_ascii_lowercase()) && !mnemonic.ends_with(':');
        if (is_inline_asm || text.starts_with('\t')) && is_mnemonic {
            figures.instructions += 1;
            figures.slots += slots.of(mnemonic, operands.trim()) * TRIPS.pow(depth.min(MAX_DEPTH));
            lines.push(Line { text: format!("  {}", text.trim()), depth });
        }
    }
    lines
}

/// A header's comments also give the depths of the loops around it and within it.
fn loop_depth(comment: &str) -> Option<u32> {
    let is_own = comment.contains("in Loop: Header=") || comment.contains("Loop Header: Depth=");
    comment.rsplit_once("Depth=").filter(|_| is_own)?.1.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loops_multiply_slots_and_waits_are_free() {
        let assembly = "\t.globl k ; -- Begin function k\nk:\n; %bb.0:\n\t;;#ASMSTART\ns_nop 2\n\t;;#ASMEND\n\t.p2align 6\n\
            .LBB0_1: ; =>This Loop Header: Depth=1\n ; Child Loop BB0_2 Depth 2\n\tv_mov_b32_e32 v0, 0\n\
            .LBB0_2: ; Parent Loop BB0_1 Depth=1\n ; => This Inner Loop Header: Depth=2\n\
            \ts_waitcnt vmcnt(0)\n\ts_cbranch_scc1 .LBB0_2\n\
            ; %bb.3: ; in Loop: Header=BB0_1 Depth=1\n\ts_cbranch_scc1 .LBB0_1\n\
            ; %bb.4:\n\ts_endpgm\n; -- End function\n; NumVgprs: max(1, f.num_vgpr)\n; Occupancy: 8\n";
        let target = mirfold::Architecture::amdgpu().target("gfx900", "").unwrap();
        let [function] = &functions(assembly, &Slots::new(&target))[..] else { panic!() };
        let Figures { instructions, slots, vgprs, occupancy, .. } = function.figures;
        assert_eq!((instructions, slots, vgprs, occupancy), (6, 3 + 8 + 64 + 8 + 1, None, Some(8)));
        assert_eq!(function.lines.iter().map(|line| line.depth).collect::<Vec<_>>(), [0, 1, 1, 2, 2, 2, 1, 0]);
    }
}
