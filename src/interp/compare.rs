//! Runs two functions on the same inputs, steering towards blocks that no run has reached.

use std::mem::swap;

use super::decode::{WideConstants, decode};
use super::difference::{self, Difference};
use super::hash::{combine, mix};
use super::inputs::{Hints, Inputs};
use super::lanes::{lanes_of, ones};
use super::ledger::{Ledger, Occasion, Watchers};
use super::machine::{Machine, Side};
use super::probe::Probe;
use super::program::{Effect, Shown};
use super::pursuit::Pursuit;
use super::steering::Steering;
use super::trace::End;
use crate::mir::{Function, Inst, VReg};

/// How many inputs get all of the fuel, if no run has ended on a ration of it.
const LONG_RUNS: u32 = 6;
/// How many inputs that used up their ration get more, while many blocks are unreached.
const RESUMED_RUNS: usize = 3;
/// A quick comparison, with fewer runs than this, has no long ones.
const RUNS_BEFORE_RESUMING: u32 = 16;
/// How many times the usual number of inputs are tried to make a new value show.
const PURSUIT: u32 = 24;
/// The steps that this may take, for each of the usual inputs.
const PURSUIT_STEPS: u64 = 120_000;
/// Sound folds give doubts too, so doubts alone get this many times fewer steps.
const DOUBT_DISCOUNT: u64 = 16;
const MAX_LEADS: usize = 16;
/// Doubts take time to find and show on most inputs, so the search for them ends once all blocks are reached.
const SURVEY_RUNS: u32 = 12;

/// What to make of a value that only the second function computes, and that changes no side effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NewValues {
    Ignore,
    /// Try more inputs, and stay undecided if none shows a difference.
    Pursue,
}

#[derive(Clone, Debug)]
pub(crate) struct CompareOptions {
    pub seed: u64,
    /// How many inputs to try, besides those that are found to reach more blocks.
    pub runs: u32,
    /// How many steps one run may take. Most instructions are one step.
    pub fuel: u64,
    /// A register of each function; they must agree at the end wherever the first is defined.
    pub watched: Vec<(VReg, VReg)>,
    pub new_values: NewValues,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self { seed: 0, runs: 4, fuel: 100_000, watched: Vec::new(), new_values: NewValues::Ignore }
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
    hints: &'a Hints,
    before: Machine<'a>,
    after: Machine<'a>,
    steering: Steering<'a>,
    /// How many runs of both functions there have been.
    runs: u32,
    /// How many steps the first function has taken in all.
    steps: u64,
    watchers: Watchers,
    /// Where the second function first computed a new value.
    suspicion: Option<Occasion>,
    /// Its operations with operands that the first function didn't have.
    doubted: Vec<Option<Inst>>,
    /// Inputs that showed one or the other, and the steps that they took.
    leads: Vec<(Inputs<'a>, u64)>,
    /// Inputs that used up their ration.
    unfinished: Vec<Inputs<'a>>,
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
    let wide_constants = WideConstants::meant_by(before);
    let programs = [before, after].map(|function| decode(function, options.new_values, wide_constants));
    let mut search = Search {
        options,
        hints: &Hints::of(&[&programs[0], &programs[1]]),
        before: Machine::new(before, &programs[0], Side::Before),
        after: Machine::new(after, &programs[1], Side::After),
        steering: Steering::new(before),
        runs: 0,
        steps: 0,
        watchers: Watchers {
            ledger: (options.new_values == NewValues::Pursue).then(Ledger::default),
            ..Watchers::default()
        },
        suspicion: None,
        doubted: Vec::new(),
        leads: Vec::new(),
        unfinished: Vec::new(),
        any_ended: false,
        obstacle: End::OutOfFuel,
        unsupported: None,
    };
    let verdict = search.run_all().map_or_else(Verdict::Different, |()| search.verdict());
    Comparison { verdict, blocks_reached: search.steering.blocks_reached(), blocks }
}

/// Never empty. Few lanes make a run quick; many try more values.
fn exec_mask(run: u32, random: u64, wave_size: u32) -> u64 {
    let (one_lane, wave) = (1 << (mix(random) % u64::from(wave_size)), ones(wave_size));
    match run % 4 {
        _ if run % 16 == 6 => 1,
        0 => wave,
        1 => random & wave | one_lane,
        2 => random & 0xFF | 1,
        _ => random & mix(random) & wave | one_lane,
    }
}

impl<'a> Search<'a> {
    fn run_all(&mut self) -> Result<(), Difference> {
        let CompareOptions { seed, runs, fuel, .. } = *self.options;
        let ration = fuel.min(8 * self.before.program.step_count as u64 + 2000);
        let unsteered = if self.before.function.blocks().nth(1).is_some() { runs - runs / 3 } else { runs };
        for run in 0..runs {
            let seed = combine(seed, run.into());
            if run == unsteered {
                self.scout(seed, ration, u64::from(runs) * ration)?;
            }
            let exec = exec_mask(run, mix(seed), self.before.function.target().wave_size());
            let steered = (run >= unsteered).then(|| self.steering.revisit(seed)).flatten();
            let inputs = steered.unwrap_or_else(|| Inputs::new(self.hints, seed, exec));
            self.run_both(&inputs, ration)?;
        }
        for run in 0..LONG_RUNS {
            if !self.any_ended && self.unsupported.is_none() {
                self.run_both(&Inputs::tame(self.hints, combine(!seed, run.into()), 0b11), fuel)?;
            }
        }
        self.resume(!seed, ration)?;
        self.pursue(mix(seed), ration)
    }

    /// Code behind a loop with a fixed, large trip count is out of reach on a ration.
    fn resume(&mut self, seed: u64, ration: u64) -> Result<(), Difference> {
        let (blocks, fuel) = (self.before.function.blocks().count(), self.options.fuel);
        for inputs in std::mem::take(&mut self.unfinished) {
            let reached = self.steering.blocks_reached();
            if 10 * reached < 9 * blocks
                && self.run_both(&inputs, fuel / 10)? == End::Returned
                && self.steering.blocks_reached() > reached
            {
                return self.scout(seed, ration.max(2 * self.before.steps).min(fuel), fuel / 2);
            }
        }
        Ok(())
    }

    /// Looks for inputs on which a new value or a doubted operation makes a difference.
    fn pursue(&mut self, seed: u64, ration: u64) -> Result<(), Difference> {
        if self.leads.is_empty() {
            return Ok(());
        }
        let (mut pursuit, start) = (Pursuit::new(&self.before), self.steps);
        let wave = ones(self.before.function.target().wave_size());
        self.watchers.probe = Some(Probe::new(self.before.program.words, self.doubted.clone()));
        for attempt in 0..self.options.runs.saturating_mul(PURSUIT) {
            let discount = if self.suspicion.is_some() { 1 } else { DOUBT_DISCOUNT };
            if self.steps - start >= u64::from(self.options.runs) * PURSUIT_STEPS / discount {
                break;
            }
            let (seed, lead) = (combine(seed, attempt.into()), self.leads.pop());
            let is_lead = lead.is_some();
            let chosen = lead.or_else(|| match attempt % 16 {
                0 => self.steering.scout(seed).map(|inputs| (inputs, 0)),
                8 => None,
                _ => pursuit.breed(seed),
            });
            let (inputs, steps) = chosen.unwrap_or_else(|| (Inputs::new(self.hints, seed, wave), 0));
            let end = self.run_both(&inputs, ration.max(steps).min(self.options.fuel))?;
            if let Some(probe) = self.watchers.probe.as_ref().filter(|_| is_lead || end == End::Returned) {
                pursuit.learn(&inputs, &self.before, &probe.features);
            }
        }
        Ok(())
    }

    /// Runs the first function alone, and the second too where that reaches a rare block.
    fn scout(&mut self, seed: u64, ration: u64, mut budget: u64) -> Result<(), Difference> {
        let runs = u64::from(self.options.runs);
        for attempt in 0..(runs * runs / 4).min(16 * runs) {
            let Some(inputs) = self.steering.scout(combine(seed, attempt)).filter(|_| budget > 0) else {
                break;
            };
            let end = self.run_before(&inputs, ration);
            budget = budget.saturating_sub(self.before.steps);
            if self.steering.is_rare(&self.before.route) {
                self.run_both(&inputs, ration)?;
            } else if end == End::Returned {
                self.steering.learn(&inputs, &self.before.route);
            }
        }
        Ok(())
    }

    /// Returns how the first function ended.
    fn run_both(&mut self, inputs: &Inputs<'a>, fuel: u64) -> Result<End, Difference> {
        self.watchers.reset();
        let is_surveyed =
            self.runs >= SURVEY_RUNS && self.steering.blocks_reached() == self.before.function.blocks().count();
        self.watchers.seeks_doubts = !is_surveyed;
        swap(&mut self.watchers, &mut self.before.watchers);
        let end = self.run_before(inputs, fuel);
        if end == End::OutOfFuel && self.unfinished.len() < RESUMED_RUNS && self.runs >= RUNS_BEFORE_RESUMING {
            // Few lanes make a long run quick.
            let exec = lanes_of(self.before.exec & inputs.exec).take(2).fold(0, |exec, lane| exec | 1 << lane);
            self.unfinished.extend((exec != 0).then(|| inputs.with_exec(exec)));
        }
        swap(&mut self.before.watchers, &mut self.after.watchers);
        self.run_after(inputs, end)?;
        swap(&mut self.after.watchers, &mut self.watchers);
        self.read_ledger(inputs, end)?;
        Ok(end)
    }

    fn read_ledger(&mut self, inputs: &Inputs<'a>, end: End) -> Result<(), Difference> {
        let Some(ledger) = &self.watchers.ledger else { return Ok(()) };
        if let Some(load) = ledger.stray_load.filter(|_| end == End::Returned) {
            return Err(Difference::stray([&self.before, &self.after], load, inputs, self.runs));
        }
        let counts = |occasion: &&Occasion| end == End::Returned || occasion.progress < self.before.progress;
        let (new, known) = (ledger.first_new.as_ref().filter(counts), self.doubted.len());
        for doubt in ledger.doubts.iter().filter(counts) {
            if !self.doubted.contains(&doubt.inst) && self.doubted.len() < MAX_LEADS {
                self.doubted.push(doubt.inst);
            }
        }
        let is_first = new.is_some() && self.suspicion.is_none();
        let has_room = self.watchers.probe.is_none() && self.leads.len() < MAX_LEADS;
        if is_first || self.doubted.len() > known || (new.is_some() && has_room) {
            self.leads.push((inputs.clone(), self.before.steps));
        }
        self.suspicion = self.suspicion.or(new.copied());
        Ok(())
    }

    fn run_before(&mut self, inputs: &Inputs, fuel: u64) -> End {
        self.before.reset(inputs);
        let end = self.before.run(inputs, fuel);
        self.steps += self.before.steps;
        end
    }

    /// Follows a run of the first function, which ended in this way.
    fn run_after(&mut self, inputs: &Inputs<'a>, end: End) -> Result<(), Difference> {
        let Self { before, after, options, steering, .. } = self;
        if end == End::Returned || steering.is_rare(&before.route) {
            steering.learn(inputs, &before.route);
        }
        steering.count(&before.route);
        self.runs += 1;
        // Folding changes no trip count, so far more steps than this mean a loop that `before` doesn't have.
        let allowance = 8 * (before.steps + after.program.step_count as u64) + 1000;
        after.reset(inputs);
        after.progress_limit = if end == End::Returned { u64::MAX } else { before.progress };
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
            return Err(Difference::new([before, after], &mismatch, inputs, self.runs));
        }
        self.any_ended |= [end, other_end] == [End::Returned; 2];
        if matches!(end, End::Undefined(_)) {
            self.obstacle = end;
        }
        Ok(())
    }

    fn verdict(&self) -> Verdict {
        if let Some(Occasion { inst, .. }) = self.suspicion {
            let inst = quote(self.after.function, inst);
            return Verdict::Undecided(format!("{inst} computes a new value, but no input made that matter"));
        }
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
