//! The text of each rewrite, for `--trace`.

use super::{Draft, Rule};
use crate::mir::{Function, Inst, InstFlags, Place, TailId};

/// One rewrite. Registers and blocks have the numbers that they have in the printed function.
#[doc = example!(
    "let mut options = mirfold::Options::default();"
    "options.traces = true;"
    "let report = mirfold::Pass::FoldOperands.run_with(&mut function, &options)?;"
    r#"assert_eq!(report.trace()[0].rules, ["inline-constant"]);"#
)]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rewrite {
    /// The names of the rules that it counts for.
    pub rules: Vec<String>,
    /// The line of the input that has the first instruction that it changed; 0 if there is none.
    pub line: u32,
    /// The instructions that it changed or removed, as they were.
    pub before: Vec<String>,
    /// Those that it changed or added.
    pub after: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Before,
    After,
}

/// Printing takes time in the size of the function, so instructions are kept as they were, and printed together.
#[derive(Default)]
pub(super) struct Snapshots(Vec<(Vec<Rule>, Vec<Snapshot>)>);

struct Snapshot {
    side: Side,
    inst: Inst,
    draft: Draft,
    flags: InstFlags,
    tail: Option<TailId>,
}

impl Snapshots {
    pub fn begin(&mut self, rules: &[Rule]) {
        let mut distinct = Vec::new();
        for rule in rules {
            if !distinct.contains(rule) {
                distinct.push(*rule);
            }
        }
        self.0.push((distinct, Vec::new()));
    }

    pub fn take(&mut self, function: &Function, inst: Inst, side: Side) {
        let Some((_, snapshots)) = self.0.last_mut() else { return };
        // An instruction that is edited twice in a row is shown once.
        if side == Side::Before && snapshots.last().is_some_and(|last| (last.inst, last.side) == (inst, Side::After)) {
            snapshots.pop();
            return;
        }
        let data = function.inst(inst);
        snapshots.push(Snapshot { side, inst, draft: Draft::of(function, inst), flags: data.flags, tail: data.tail });
    }

    pub fn print(self, function: &Function) -> Vec<Rewrite> {
        let mut scratch = function.clone();
        scratch.restore_blocks();
        let block = scratch.new_block();
        let mut place = |snapshot: &Snapshot| {
            let inst = scratch.insert(Place::End(block), snapshot.draft.opcode, &snapshot.draft.operands);
            (scratch.inst_mut(inst).flags, scratch.inst_mut(inst).tail) = (snapshot.flags, snapshot.tail);
            inst
        };
        let insts: Vec<Inst> = self.0.iter().flat_map(|rewrite| &rewrite.1).map(&mut place).collect();
        let mut texts = scratch.inst_texts(&insts).into_iter();
        let print = |(rules, snapshots): (Vec<Rule>, Vec<Snapshot>)| {
            let rules = rules.iter().map(|rule| rule.name(function.target()).to_owned()).collect();
            let line = snapshots.first().map_or(0, |first| function.inst(first.inst).line);
            let mut rewrite = Rewrite { rules, line, before: Vec::new(), after: Vec::new() };
            for (snapshot, text) in snapshots.iter().zip(&mut texts) {
                if snapshot.side == Side::Before { rewrite.before.push(text) } else { rewrite.after.push(text) }
            }
            rewrite
        };
        self.0.into_iter().map(print).collect()
    }
}
