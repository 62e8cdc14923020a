//! Finds the first value that differs on the way to a difference, and so the instruction that causes it.
//!
//! Both functions run once more, and each instruction is recorded. From the side effect that differs, a walk goes back
//! through both records for as long as an instruction only passes on a difference that its sources had.

use std::mem::discriminant;

use hashbrown::HashMap;

use super::history::{History, Word};
use crate::interp::inputs::Inputs;
use crate::interp::lanes::Partial;
use crate::interp::machine::{Machine, Side};
use crate::interp::program::Program;
use crate::mir::{Function, Inst, Operand};
use crate::target::{Opcode, OpcodeFlags};

/// An instruction, and how many blocks the run had entered when it got there.
pub(super) type Moment = (Inst, u64);

/// The instruction at which one function parts from the other, and the result of it that differs.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub inst: Inst,
    /// With its width.
    pub value: Option<(Partial, u32)>,
}

/// A step of a history, and the word of its results that is followed.
type Cursor = (usize, Option<usize>);

struct Record<'a> {
    function: &'a Function,
    history: History,
}

/// The machines have made the runs that differ. The programs are their functions, decoded to report each operand.
pub(super) fn find(
    machines: [&Machine; 2],
    programs: &[Program; 2],
    inputs: &Inputs,
    lane: usize,
    symptoms: [Option<Moment>; 2],
) -> Option<[Origin; 2]> {
    let records = [Side::Before, Side::After].map(|side| {
        let original = machines[side as usize];
        let mut machine = Machine::new(original.function, &programs[side as usize], side);
        let mut history = History::new(lane);
        machine.progress_limit = original.progress;
        machine.reset(inputs);
        machine.run(inputs, u64::MAX, &mut history);
        Record { function: original.function, history }
    });
    let steps = [0, 1].map(|side| records[side].step_at(symptoms[side]?));
    let start = match steps {
        // If the instruction reads the same in both, the runs have come to it by different ways, or with other lanes.
        [Some(before), Some(after)]
            if !have_one_shape(&records, [before, after]) || differing_sources(&records, [before, after]).is_some() =>
        {
            [before, after]
        }
        [before, after] => first_departure(&records).or(before.zip(after).map(<[usize; 2]>::from))?,
    };
    let cursors = walk(&records, start.map(|step| (step, None)));
    Some([0, 1].map(|side| records[side].origin(cursors[side])))
}

/// The first store, branch or write of exec that both functions have, and that reads other values in the second.
fn first_departure(records @ [before, after]: &[Record; 2]) -> Option<[usize; 2]> {
    let mut waiting = HashMap::<Vec<String>, Vec<usize>>::new();
    for step in (0..before.history.steps.len()).rev().filter(|&step| before.steers_or_stores(step)) {
        waiting.entry(before.spelling(step)).or_default().push(step);
    }
    (0..after.history.steps.len()).filter(|&step| after.steers_or_stores(step)).find_map(|step| {
        let steps = [waiting.get_mut(&after.spelling(step))?.pop()?, step];
        differing_sources(records, steps).map(|_| steps)
    })
}

fn walk(records: &[Record; 2], mut cursors: [Cursor; 2]) -> [Cursor; 2] {
    // A step only ever leads to an earlier one.
    while let Some(earlier) = step_back(records, cursors) {
        cursors = earlier;
    }
    while !records[1].only_moves(cursors[1].0)
        && !records[1].reads_a_lane(cursors[1].0)
        && let Some(writer) = records[0].moved_source(cursors[0]).and_then(writer_of)
    {
        cursors[0] = writer;
    }
    cursors
}

fn step_back(records: &[Record; 2], cursors: [Cursor; 2]) -> Option<[Cursor; 2]> {
    let steps = cursors.map(|cursor| cursor.0);
    let moved = [0, 1].map(|side| records[side].moved_source(cursors[side]));
    let is_symptom = cursors.iter().all(|cursor| cursor.1.is_none());
    let is_renamed = is_symptom || records[0].function.is_allocated() != records[1].function.is_allocated();
    let is_unchanged = have_one_shape(records, steps)
        && (is_renamed || records[0].spelling(steps[0]) == records[1].spelling(steps[1]));
    if is_unchanged {
        let sources = moved[0].zip(moved[1]).map(<[&Word; 2]>::from).or_else(|| differing_sources(records, steps));
        if let Some([Some(before), Some(after)]) = sources.map(|sources| sources.map(writer_of)) {
            return Some([before, after]);
        }
    }
    if let Some([Some(before), Some(after)]) = differing_register(records, steps).map(|sources| sources.map(writer_of))
    {
        return Some([before, after]);
    }
    let is_foreign = |side: usize, word: &Word| !records[1 - side].history.has_seen(word);
    for side in 0..2 {
        if let Some(writer) = moved[side].filter(|word| is_foreign(side, word)).and_then(writer_of) {
            let mut earlier = cursors;
            earlier[side] = writer;
            return Some(earlier);
        }
    }
    // A source that only one function has may be a mere temporary of it.
    let [lost, new] = [0, 1].map(|side| {
        let mut foreign = records[side].history.sources(steps[side]).filter(|word| is_foreign(side, word));
        foreign.find_map(|word| writer_of(word).filter(|writer| !records[side].is_constant(*writer)))
    });
    lost.zip(new).map(<[Cursor; 2]>::from).or_else(|| replaced_source(records, steps))
}

/// Where a pass has removed an instruction and given its readers another value: that instruction, and the other one.
fn replaced_source(records @ [before, after]: &[Record; 2], steps: [usize; 2]) -> Option<[Cursor; 2]> {
    let [(one, operands), (other, others)] = [0, 1].map(|side| records[side].contents(steps[side]));
    let mut numbers = operands.iter().zip(others).filter_map(|(one, other)| one.as_imm().zip(other.as_imm()));
    if one != other || numbers.any(|(one, other)| one != other) {
        return None;
    }
    let [old, new] = differing_sources(records, steps)?;
    let [removed, substitute] = [writer_of(old)?, writer_of(new)?];
    let is_commuted = before.history.sources(steps[0]).any(|source| !source.differs_from(new));
    let spelling = before.spelling(removed.0);
    let has_stayed = (0..steps[1])
        .any(|step| after.contents(step).0 == before.contents(removed.0).0 && after.spelling(step) == spelling);
    (!is_commuted && !has_stayed && !before.is_constant(removed)).then_some([removed, substitute])
}

fn writer_of(source: &Word) -> Option<Cursor> {
    source.writer.map(|(step, word)| (step, Some(word)))
}

/// Whether the two instructions differ in nothing but their registers.
fn have_one_shape(records: &[Record; 2], steps: [usize; 2]) -> bool {
    let [(one, operands), (other, others)] = [0, 1].map(|side| records[side].contents(steps[side]));
    let is_like =
        |(one, other): (&Operand, &Operand)| discriminant(one) == discriminant(other) && one.as_imm() == other.as_imm();
    one == other && operands.iter().zip(others).all(is_like)
}

/// For two instructions of one shape.
fn differing_sources<'a>([before, after]: &'a [Record; 2], steps: [usize; 2]) -> Option<[&'a Word; 2]> {
    before.history.sources(steps[0]).find_map(|word| {
        let other = after.history.sources(steps[1]).find(|other| other.operand.number == word.operand.number)?;
        word.differs_from(other).then_some([word, other])
    })
}

/// A register that both instructions read, whatever else they do, and that holds other values in the second.
fn differing_register<'a>([before, after]: &'a [Record; 2], steps: [usize; 2]) -> Option<[&'a Word; 2]> {
    before.history.sources(steps[0]).find_map(|word| {
        let name = before.name_of(steps[0], word)?;
        let other =
            after.history.sources(steps[1]).find(|other| after.name_of(steps[1], other).as_ref() == Some(&name))?;
        word.differs_from(other).then_some([word, other])
    })
}

impl Record<'_> {
    /// The register of a source, and the place of the word in it.
    fn name_of(&self, step: usize, source: &Word) -> Option<(String, usize)> {
        let (position, word) = source.operand.number;
        let reg = self.contents(step).1.get(position)?.as_reg()?;
        Some((self.function.describe(reg.reg), usize::from(reg.sub.offset()) + 32 * word))
    }

    fn inst(&self, step: usize) -> Inst {
        self.history.steps[step].inst
    }

    fn contents(&self, step: usize) -> (Opcode, &[Operand]) {
        (self.function.opcode(self.inst(step)), self.function.operands(self.inst(step)))
    }

    fn step_at(&self, moment: Moment) -> Option<usize> {
        self.history.steps.iter().position(|step| (step.inst, step.progress) == moment)
    }

    fn origin(&self, (step, word): Cursor) -> Origin {
        let word = word.map(|word| &self.history.words[word]);
        Origin { inst: self.inst(step), value: word.map(|word| (word.value, word.operand.place.bits)) }
    }

    /// The opcode and the registers, by the names that they keep from pass to pass.
    fn spelling(&self, step: usize) -> Vec<String> {
        let function = self.function;
        let registers = function.operands(self.inst(step)).iter().filter_map(Operand::as_reg);
        let opcode = function.target().opcode_name(function.opcode(self.inst(step))).to_owned();
        registers.map(|reg| format!("{}.{}", function.describe(reg.reg), reg.sub.key())).chain([opcode]).collect()
    }

    fn steers_or_stores(&self, step: usize) -> bool {
        let inst = self.inst(step);
        self.function.is(inst, OpcodeFlags::BRANCH | OpcodeFlags::MAY_STORE) || self.function.writes_exec(inst)
    }

    fn only_moves(&self, step: usize) -> bool {
        let desc = self.function.desc(self.inst(step));
        let name = self.function.target().opcode_name(desc.opcode);
        desc.opcode.is_copy_like()
            || desc.opcode == Opcode::PHI
            || desc.is_move
            || name.contains("_TO_VGPR")
            || name.contains("_FROM_VGPR")
    }

    /// Such an instruction may stand for a copy.
    fn reads_a_lane(&self, step: usize) -> bool {
        self.function.target().opcode_name(self.function.opcode(self.inst(step))).starts_with("V_READ")
    }

    /// The source that has become the followed word unchanged, be it by way of memory.
    fn moved_source(&self, (step, word): Cursor) -> Option<&Word> {
        let value = self.history.words[word?].value;
        let latest_source =
            |step| self.history.sources(step).filter(|source| source.value == value).max_by_key(|source| source.writer);
        if self.only_moves(step) {
            return latest_source(step);
        }
        let is = |step, flags| self.function.is(self.inst(step), flags);
        let mut stores = (0..step).rev().filter(|&store| is(store, OpcodeFlags::MAY_STORE));
        // Many stores hold a small number by chance.
        let is_telling = value.bits > u64::from(u8::MAX);
        if is(step, OpcodeFlags::MAY_LOAD) && is_telling { stores.find_map(latest_source) } else { None }
    }

    fn is_constant(&self, mut cursor: Cursor) -> bool {
        while let Some(writer) = self.moved_source(cursor).and_then(writer_of) {
            cursor = writer;
        }
        self.function.desc(self.inst(cursor.0)).is_move && self.moved_source(cursor).is_none()
    }
}
