//! Runs two functions on the same inputs, steering towards blocks that no run has reached.

use super::decode::decode;
use super::difference::{self, Difference};
use super::hash::{combine, mix};
use super::inputs::{Constants, Inputs};
use super::lanes::ones;
use super::machine::{Machine, OnUndefined};
use super::program::{Effect, Shown};
use super::trace::End;
use crate::mir::{Function, Inst, VReg};

/// How many inputs get all of the fuel, if no run has ended on a ration of it.
const LONG_RUNS: u32 = 6;
/// Each mutation makes drawing an input slower.
const MAX_MUTATIONS: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct CompareOptions {
    pub seed: u64,
    /// How many inputs to try.
    pub runs: u32,
    /// How many steps one run may take. Most instructions are one step.
    pub fuel: u64,
    /// A register of each function; they must agree at the end wherever the first is defined.
    pub watched: Vec<(VReg, VReg)>,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self { seed: 0, runs: 4, fuel: 100_000, watched: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    pub verdict: Verdict,
    /// Of the first function.
    pub blocks_reached: usize,
    pub blocks: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    /// No run showed a difference, and at least one got to the end.
    Equal,
    Different(Difference),
    Undecided(String),
}

struct Search<'a> {
    options: &'a CompareOptions,
    constants: &'a Constants,
    before: Machine<'a>,
    after: Machine<'a>,
    /// Inputs that reached new blocks, each with the number of its mutations.
    promising: Vec<(Inputs<'a>, usize)>,
    blocks_reached: usize,
    any_ended: bool,
    obstacle: End,
    /// What the interpreter can't run, in either function.
    unsupported: Option<String>,
}

/// Whether `after` does what `before` does, wherever that is defined.
pub(crate) fn compare(before: &Function, after: &Function, options: &CompareOptions) -> Comparison {
    let blocks = before.blocks().count();
    if before.target().wave_size() != after.target().wave_size() {
        return Comparison {
            verdict: Verdict::Undecided("the wave sizes differ".to_owned()),
            blocks_reached: 0,
            blocks,
        };
    }
    let programs = [decode(before), decode(after)];
    let mut search = Search {
        options,
        constants: &Constants::of(&[&programs[0], &programs[1]]),
        before: Machine::new(before, &programs[0], OnUndefined::Stop),
        after: Machine::new(after, &programs[1], OnUndefined::Continue),
        promising: Vec::new(),
        blocks_reached: 0,
        any_ended: false,
        obstacle: End::OutOfFuel,
        unsupported: None,
    };
    let verdict = search.run_all().map_or_else(Verdict::Different, |()| search.verdict());
    Comparison { verdict, blocks_reached: search.blocks_reached, blocks }
}

/// Never empty. Few lanes make a run quick; many try more values.
fn exec_mask(run: u32, random: u64, wave_size: u32) -> u64 {
    let (one_lane, wave) = (1 << (mix(random) % u64::from(wave_size)), ones(wave_size));
    match run % 4 {
        0 => wave,
        1 => random & wave | one_lane,
        2 => random & 0xFF | 1,
        _ => random & mix(random) & wave | one_lane,
    }
}

impl<'a> Search<'a> {
    fn run_all(&mut self) -> Result<(), Difference> {
        let (options, wave_size) = (self.options, self.before.function.target().wave_size());
        let ration = options.fuel.min(8 * self.before.program.step_count as u64 + 2000);
        for run in 0..options.runs {
            let seed = combine(options.seed, run.into());
            let exec = exec_mask(run, mix(seed), wave_size);
            let parent = self
                .promising
                .len()
                .checked_sub(1 + (seed >> 40) as usize % 3)
                .filter(|_| run >= 8 && seed >> 20 & 1 == 0);
            let (inputs, mutations) = match parent.map(|index| &self.promising[index]) {
                Some((inputs, mutations)) if *mutations < MAX_MUTATIONS => (inputs.mutated(seed, exec), mutations + 1),
                _ => (Inputs::new(self.constants, seed, exec), 0),
            };
            let reached = self.blocks_reached;
            self.run_once(run, &inputs, ration)?;
            if self.blocks_reached > reached {
                self.promising.push((inputs, mutations));
            }
        }
        for run in options.runs..options.runs.saturating_add(LONG_RUNS) {
            if !self.any_ended && self.unsupported.is_none() {
                let seed = combine(options.seed, run.into());
                self.run_once(run, &Inputs::tame(self.constants, seed, 0b11), options.fuel)?;
            }
        }
        Ok(())
    }

    fn run_once(&mut self, run: u32, inputs: &Inputs, fuel: u64) -> Result<(), Difference> {
        let Self { before, after, options, .. } = self;
        before.reset(inputs);
        let end = before.run(inputs, fuel);
        self.blocks_reached = before.reached.iter().filter(|&&reached| reached).count();
        // Folding changes no trip count, so far more steps than this mean a loop that `before` doesn't have.
        let allowance = 8 * (before.steps + after.program.step_count as u64) + 1000;
        after.reset(inputs);
        after.event_limit = if end == End::Returned { usize::MAX } else { before.trace.events.len() };
        let other_end = after.run(inputs, allowance);
        if [end, other_end] == [End::Returned; 2] {
            for &(first, second) in &options.watched {
                watch(before, first);
                watch(after, second);
            }
        }
        for (machine, end) in [(&*before, end), (&*after, other_end)] {
            if let End::Unsupported(inst) = end {
                self.unsupported = Some(format!("the interpreter can't run {}", quote(machine.function, inst)));
            }
        }
        if let Some(mismatch) = difference::find([before, after], [end, other_end]) {
            return Err(Difference::new([before, after], &mismatch, inputs, run));
        }
        self.any_ended |= [end, other_end] == [End::Returned; 2];
        if matches!(end, End::Undefined(_)) {
            self.obstacle = end;
        }
        Ok(())
    }

    fn verdict(&self) -> Verdict {
        match (&self.unsupported, self.obstacle) {
            (Some(reason), _) => Verdict::Undecided(reason.clone()),
            _ if self.any_ended => Verdict::Equal,
            (_, End::Undefined(inst)) => Verdict::Undecided(format!(
                "no run got to the end: {} depends on an undefined value",
                quote(self.before.function, inst)
            )),
            _ => Verdict::Undecided(format!("no run got to the end within {} steps", self.options.fuel)),
        }
    }
}

fn watch(machine: &mut Machine, register: VReg) {
    let words = machine.program.virtuals.get(register).copied().flatten().into_iter().flat_map(|place| place.words());
    let shown = (0..).zip(words).map(|(word, place)| Shown { source: place.into(), operand: None, word }).collect();
    machine.show(&Effect { key: 0, needs_lanes: false, shown }, None);
}

/// An instruction for a message, with its line if it has one.
pub(super) fn quote(function: &Function, inst: Option<Inst>) -> String {
    let Some(inst) = inst else { return "a watched register".to_owned() };
    let text = function.inst_text(inst);
    let text =
        text.split(" :: ").next().and_then(|text| text.split(", debug-location").next()).unwrap_or_default().trim();
    match function.inst(inst).line {
        0 => format!("`{text}`"),
        line => format!("`{text}` (line {line})"),
    }
}
