//! Runs two functions on the same inputs, steering towards blocks that no run has reached.

use super::difference::{self, Difference};
use super::features::FeatureMap;
use super::mutator::Mutator;
use super::steering::Steering;
use super::value_log::{Location, Monitor};
use crate::interp::decode::{Results, WideConstants, decode};
use crate::interp::display::quote;
use crate::interp::hash::{combine, mix};
use crate::interp::inputs::{Hints, Inputs};
use crate::interp::lanes::{lanes_of, ones};
use crate::interp::machine::{Machine, Side};
use crate::interp::program::{Effect, EventWord};
use crate::interp::trace::End;
use crate::mir::{Function, Inst, VReg};

/// How many inputs get all of the fuel, if no run has ended on its usual budget.
const LONG_RUNS: u32 = 6;
/// How many inputs that used up their budget get more, while many blocks are unreached.
const RESUMED_RUNS: usize = 3;
/// A quick comparison, with fewer runs than this, has no long ones.
const RUNS_BEFORE_RESUMING: u32 = 16;
/// How many times the usual number of inputs are tried to make a new value show.
const MUTATED_RUNS: u32 = 24;
/// The steps that this may take, for each of the usual inputs.
const MUTATION_STEPS: u64 = 120_000;
/// Sound folds change operands too, so that alone gets this many times fewer steps.
const CHANGED_OPERANDS_DISCOUNT: u64 = 16;
const MAX_SEEDS: usize = 16;
/// Changed operands take time to find and show on most inputs, so logging them ends once all blocks are reached.
const OPERAND_LOGGING_RUNS: u32 = 12;

/// What to make of a value that only the second function computes, and that changes no side effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NewValues {
    Ignore,
    /// Try more inputs, and stay undecided if none shows a difference.
    Search,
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

impl CompareOptions {
    /// As `mirfold check` has them unless it is told otherwise.
    pub const THOROUGH: &'static Self =
        &Self { seed: 0, runs: 64, fuel: 10_000_000, watched: Vec::new(), new_values: NewValues::Search };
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
    monitor: Monitor,
    /// Where the second function first computed a new value.
    first_new_value: Option<Location>,
    /// Its operations with operands that the first function didn't have.
    suspects: Vec<Option<Inst>>,
    /// Inputs that showed one or the other, and the steps that they took.
    seed_inputs: Vec<(Inputs<'a>, u64)>,
    /// Inputs that used up their budget.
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
    let results = match options.new_values {
        NewValues::Search => Results::Observed { first_temporary: before.regs.len() },
        NewValues::Ignore => Results::Unobserved,
    };
    let programs = [before, after].map(|function| decode(function, results, wide_constants));
    let mut search = Search {
        options,
        hints: &Hints::of(&[&programs[0], &programs[1]]),
        before: Machine::new(before, &programs[0], Side::Before),
        after: Machine::new(after, &programs[1], Side::After),
        steering: Steering::new(before),
        runs: 0,
        steps: 0,
        monitor: Monitor::new(options.new_values),
        first_new_value: None,
        suspects: Vec::new(),
        seed_inputs: Vec::new(),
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
        let budget = fuel.min(8 * self.before.program.step_count as u64 + 2000);
        let unsteered = if self.before.function.blocks().nth(1).is_some() { runs - runs / 3 } else { runs };
        for run in 0..runs {
            let seed = combine(seed, run.into());
            if run == unsteered {
                self.explore(seed, budget, u64::from(runs) * budget)?;
            }
            let exec = exec_mask(run, mix(seed), self.before.function.target().wave_size());
            let steered = (run >= unsteered).then(|| self.steering.revisit(seed)).flatten();
            let inputs = steered.unwrap_or_else(|| Inputs::new(self.hints, seed, exec));
            self.run_both(&inputs, budget)?;
        }
        for run in 0..LONG_RUNS {
            if !self.any_ended && self.unsupported.is_none() {
                self.run_both(&Inputs::small(self.hints, combine(!seed, run.into()), 0b11), fuel)?;
            }
        }
        self.resume(!seed, budget)?;
        self.mutate_inputs(mix(seed), budget)
    }

    /// Code behind a loop with a fixed, large trip count is out of reach on the usual budget.
    fn resume(&mut self, seed: u64, budget: u64) -> Result<(), Difference> {
        let (blocks, fuel) = (self.before.function.blocks().count(), self.options.fuel);
        for inputs in std::mem::take(&mut self.unfinished) {
            let reached = self.steering.blocks_reached();
            if 10 * reached < 9 * blocks
                && self.run_both(&inputs, fuel / 10)? == End::Returned
                && self.steering.blocks_reached() > reached
            {
                return self.explore(seed, budget.max(2 * self.before.steps).min(fuel), fuel / 2);
            }
        }
        Ok(())
    }

    /// Looks for inputs on which a new value or a suspect operation makes a difference.
    fn mutate_inputs(&mut self, seed: u64, budget: u64) -> Result<(), Difference> {
        if self.seed_inputs.is_empty() {
            return Ok(());
        }
        let (mut mutator, start) = (Mutator::new(&self.before), self.steps);
        let wave = ones(self.before.function.target().wave_size());
        self.monitor.feature_map = Some(FeatureMap::new(self.before.program.words, self.suspects.clone()));
        for attempt in 0..self.options.runs.saturating_mul(MUTATED_RUNS) {
            let discount = if self.first_new_value.is_some() { 1 } else { CHANGED_OPERANDS_DISCOUNT };
            if self.steps - start >= u64::from(self.options.runs) * MUTATION_STEPS / discount {
                break;
            }
            let (seed, seed_input) = (combine(seed, attempt.into()), self.seed_inputs.pop());
            let is_seed = seed_input.is_some();
            let chosen = seed_input.or_else(|| match attempt % 16 {
                0 => self.steering.explore(seed).map(|inputs| (inputs, 0)),
                8 => None,
                _ => mutator.mutate(seed),
            });
            let (inputs, steps) = chosen.unwrap_or_else(|| (Inputs::new(self.hints, seed, wave), 0));
            let end = self.run_both(&inputs, budget.max(steps).min(self.options.fuel))?;
            if let Some(feature_map) = self.monitor.feature_map.as_ref().filter(|_| is_seed || end == End::Returned) {
                mutator.learn(&inputs, &self.before, &feature_map.features);
            }
        }
        Ok(())
    }

    /// Runs the first function alone, and the second too where that reaches a rare block.
    fn explore(&mut self, seed: u64, budget: u64, mut total_budget: u64) -> Result<(), Difference> {
        let runs = u64::from(self.options.runs);
        for attempt in 0..(runs * runs / 4).min(16 * runs) {
            let Some(inputs) = self.steering.explore(combine(seed, attempt)).filter(|_| total_budget > 0) else {
                break;
            };
            self.before.reset(&inputs);
            let end = self.before.run(&inputs, budget, &mut ());
            self.steps += self.before.steps;
            total_budget = total_budget.saturating_sub(self.before.steps);
            if self.steering.is_rare(&self.before.coverage) {
                self.run_both(&inputs, budget)?;
            } else if end == End::Returned {
                self.steering.learn(&inputs, &self.before.coverage);
            }
        }
        Ok(())
    }

    /// Returns how the first function ended.
    fn run_both(&mut self, inputs: &Inputs<'a>, fuel: u64) -> Result<End, Difference> {
        let has_enough = self.runs >= OPERAND_LOGGING_RUNS
            && self.steering.blocks_reached() == self.before.function.blocks().count();
        self.monitor.logs_operands = !has_enough;
        self.monitor.begin(Side::Before);
        self.before.reset(inputs);
        let end = self.before.run(inputs, fuel, &mut self.monitor);
        self.steps += self.before.steps;
        if end == End::OutOfFuel && self.unfinished.len() < RESUMED_RUNS && self.runs >= RUNS_BEFORE_RESUMING {
            // Few lanes make a long run quick.
            let exec = lanes_of(self.before.exec & inputs.exec).take(2).fold(0, |exec, lane| exec | 1 << lane);
            self.unfinished.extend((exec != 0).then(|| inputs.with_exec(exec)));
        }
        self.run_after(inputs, end)?;
        self.read_log(inputs, end)?;
        Ok(end)
    }

    fn read_log(&mut self, inputs: &Inputs<'a>, end: End) -> Result<(), Difference> {
        let Some(log) = &self.monitor.log else { return Ok(()) };
        if let Some(load) = log.extra_load.filter(|_| end == End::Returned) {
            return Err(Difference::extra_load([&self.before, &self.after], load, inputs, self.runs));
        }
        let counts = |location: &&Location| end == End::Returned || location.progress < self.before.progress;
        let (new, known) = (log.first_new.as_ref().filter(counts), self.suspects.len());
        for suspect in log.suspects.iter().filter(counts) {
            if !self.suspects.contains(&suspect.inst) && self.suspects.len() < MAX_SEEDS {
                self.suspects.push(suspect.inst);
            }
        }
        let is_first = new.is_some() && self.first_new_value.is_none();
        let has_room = self.monitor.feature_map.is_none() && self.seed_inputs.len() < MAX_SEEDS;
        if is_first || self.suspects.len() > known || (new.is_some() && has_room) {
            self.seed_inputs.push((inputs.clone(), self.before.steps));
        }
        self.first_new_value = self.first_new_value.or(new.copied());
        Ok(())
    }

    /// Follows a run of the first function, which ended in this way.
    fn run_after(&mut self, inputs: &Inputs<'a>, end: End) -> Result<(), Difference> {
        let Self { before, after, options, steering, .. } = self;
        if end == End::Returned || steering.is_rare(&before.coverage) {
            steering.learn(inputs, &before.coverage);
        }
        steering.count(&before.coverage);
        self.runs += 1;
        // Folding changes no trip count, so far more steps than this mean a loop that `before` doesn't have.
        let allowance = 8 * (before.steps + after.program.step_count as u64) + 1000;
        after.reset(inputs);
        after.progress_limit = if end == End::Returned { u64::MAX } else { before.progress };
        self.monitor.begin(Side::After);
        let other_end = after.run(inputs, allowance, &mut self.monitor);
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
        if let Some(Location { inst, .. }) = self.first_new_value {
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
    let shown = (0..).zip(words).map(|(word, place)| EventWord { source: place.into(), operand: None, word }).collect();
    machine.show(&Effect { key: 0, needs_lanes: false, shown }, None);
}
