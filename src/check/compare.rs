//! Runs two functions on the same inputs, steering towards blocks that no run has reached.

#![allow(missing_docs, reason = "these items are public only to the command")]

use std::collections::BTreeSet;

use super::allowances::{dispute, has_merged_stack_objects, with_return_restored};
use super::difference::Difference;
use super::features::FeatureMap;
use super::mismatch;
use super::mutator::Mutator;
use super::options::{CompareOptions, Guesses, NewValues};
use super::reruns::{
    MAX_CHOICES, agree_without_overlap, agrees_another_way, decode_pair, follow, is_allowed_by, watch,
};
use super::steering::Steering;
use super::suite::Suite;
use super::value_log::{Location, Monitor};
use crate::interp::decode::Results;
use crate::interp::display::{cannot_run, quote};
use crate::interp::hash::{combine, mix};
use crate::interp::inputs::{Hints, Inputs};
use crate::interp::lanes::{lanes_of, ones};
use crate::interp::machine::{Machine, Side};
use crate::interp::trace::End;
use crate::mir::{Function, Inst, InstFlags};

/// If no run has ended on its usual budget, further inputs get these fractions of the fuel.
const LONG_RUNS: [u64; 6] = [64, 64, 64, 64, 64, 1];
/// A long run may enter one block for this many steps of the fuel. So a short loop without an end is soon given up.
const STEPS_PER_BLOCK: u64 = 100;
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

/// After a suite, a comparison tries this many new inputs, and more while it has taken fewer steps than this for each
/// of the usual inputs.
const RUNS_AFTER_SUITE: u32 = 4;
const STEPS_AFTER_SUITE: u64 = 256;

const OVERLAP: &str = "they differ only where accesses to different IR values overlap, which the IR may rule out";

#[derive(Clone, Debug)]
pub struct Comparison {
    pub verdict: Verdict,
    /// Of the first function.
    pub blocks_reached: usize,
    pub blocks: usize,
    /// What the verdict takes on trust.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// No run showed a difference, and at least one got to the end.
    Equal,
    Different(Box<Difference>),
    Undecided(String),
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Equal => "equal",
            Self::Different(_) => "different",
            Self::Undecided(_) => "undecided",
        }
    }

    /// The difference or the reason, for people.
    pub fn detail(&self) -> Option<String> {
        match self {
            Self::Equal => None,
            Self::Different(difference) => Some(difference.to_string()),
            Self::Undecided(reason) => Some(reason.clone()),
        }
    }
}

/// Where a search gets its inputs, and what it does with them.
enum Plan<'a> {
    Compare,
    /// Runs only the first function, and keeps the inputs that cover it.
    FindSuite,
    /// Compares on these inputs, each with the steps that it took, and on a few new ones. There may be an earlier stage.
    Replay(&'a [(Inputs<'a>, u64)], Option<&'a Function>),
}

struct Search<'a> {
    options: &'a CompareOptions,
    hints: &'a Hints,
    before: Machine<'a>,
    after: Machine<'a>,
    steering: Steering<'a>,
    /// An earlier stage than `before`, which says best what is undefined.
    origin: Option<&'a Function>,
    /// How many runs of both functions there have been.
    runs: u32,
    /// How many steps the first function has taken in all.
    steps: u64,
    monitor: Monitor,
    leads: Leads<'a>,
    /// Inputs that used up their budget.
    unfinished: Vec<Inputs<'a>>,
    /// The last that were drawn.
    latest: Option<Inputs<'a>>,
    evidence: Evidence,
    /// Only for `Plan::FindSuite`.
    suite: Option<Suite>,
}

/// Signs that the second function computes something else, though no side effect has shown it yet.
#[derive(Default)]
struct Leads<'a> {
    /// Where it first computed a new value.
    first_new_value: Option<Location>,
    /// Its operations with operands that the first function didn't have.
    suspects: Vec<Option<Inst>>,
    /// Inputs that showed one or the other, and the steps that they took.
    seed_inputs: Vec<(Inputs<'a>, u64)>,
}

/// What decides between equal and undecided, if no run shows a difference.
struct Evidence {
    any_ended: bool,
    obstacle: End,
    /// What the interpreter can't run, in either function.
    unsupported: Option<String>,
    /// Why a difference that was seen may not be real.
    doubt: Option<String>,
}

/// Whether `after` does what `before` does, wherever that is defined.
pub fn compare(before: &Function, after: &Function, options: &CompareOptions) -> Comparison {
    let restored = with_return_restored(before, after);
    let after = restored.as_ref().unwrap_or(after);
    with_either_zero(before, after, |before, after| search(before, after, options, Plan::Compare).0)
}

/// Searches for inputs as a comparison does, and keeps those that cover the function.
pub(crate) fn find_suite(function: &Function, options: &CompareOptions) -> Option<Suite> {
    search(function, function, options, Plan::FindSuite).1
}

/// The same as `compare`, but with the suite of an earlier stage of the function in place of a search. What
/// `origin`, such a stage, leaves undefined makes no difference.
pub(crate) fn compare_on(
    suite: &Suite,
    origin: Option<&Function>,
    before: &Function,
    after: &Function,
    options: &CompareOptions,
) -> Comparison {
    let hints = suite.hints();
    let saved: Vec<_> = suite.inputs.iter().map(|(saved, steps)| (saved.restore(&hints), *steps)).collect();
    with_either_zero(before, after, |before, after| search(before, after, options, Plan::Replay(&saved, origin)).0)
}

/// The interpreter gives +0 wherever `nsz` leaves the sign open. So two functions are also equal if they agree on the
/// zeros that the hardware gives, unless the second has gained such flags. It may after allocation, where a pair for dual
/// issue gets the flags of both its halves.
fn with_either_zero(
    before: &Function,
    after: &Function,
    compare: impl Fn(&Function, &Function) -> Comparison,
) -> Comparison {
    let comparison = compare(before, after);
    if !matches!(comparison.verdict, Verdict::Different(_)) {
        return comparison;
    }
    let [old, new] = [before, after].map(|function| {
        function.all_insts().filter(|&inst| function.inst(inst).flags.contains(InstFlags::NO_SIGNED_ZEROS)).count()
    });
    if new == 0 || (new > old && !after.is_allocated()) {
        return comparison;
    }
    let [before, after] = [before, after].map(|function| {
        let mut exact = function.clone();
        for inst in function.all_insts() {
            exact.inst_mut(inst).flags -= InstFlags::NO_SIGNED_ZEROS;
        }
        exact
    });
    let exact = compare(&before, &after);
    if matches!(exact.verdict, Verdict::Equal) { exact } else { comparison }
}

fn search(before: &Function, after: &Function, options: &CompareOptions, plan: Plan) -> (Comparison, Option<Suite>) {
    let blocks = before.blocks().count();
    if before.target().wave_size() != after.target().wave_size() {
        let verdict = Verdict::Undecided("the wave sizes differ".to_owned());
        return (Comparison { verdict, blocks_reached: 0, blocks, notes: Vec::new() }, None);
    }
    let results = match options.new_values {
        NewValues::Search => Results::Observed { first_temporary: before.regs.len() },
        NewValues::Ignore => Results::Unobserved,
    };
    let (setting, programs) = decode_pair(before, after, results, options);
    let mut search = Search {
        options,
        hints: &Hints::of(&[&programs[0], &programs[1]]),
        before: Machine::new(before, &programs[0], Side::Before),
        after: Machine::new(after, &programs[1], Side::After),
        steering: Steering::new(before),
        origin: if let Plan::Replay(_, origin) = plan { origin } else { None },
        runs: 0,
        steps: 0,
        monitor: Monitor::new(options.new_values),
        leads: Leads::default(),
        unfinished: Vec::new(),
        latest: None,
        evidence: Evidence { any_ended: false, obstacle: End::OutOfFuel, unsupported: None, doubt: None },
        suite: None,
    };
    let outcome = match plan {
        Plan::Compare => search.run_all(),
        Plan::FindSuite => {
            search.suite = Some(Suite::new(before, search.hints));
            search.run_all()
        }
        Plan::Replay(saved, _) => search.run_suite(saved),
    };
    let verdict = match outcome {
        Ok(()) => match search.verdict() {
            Verdict::Equal => dispute(before, after).unwrap_or(Verdict::Equal),
            verdict => verdict,
        },
        Err(_) if has_merged_stack_objects(before, after) => {
            Verdict::Undecided("stack objects have been merged, which changes their addresses".to_owned())
        }
        Err(difference) => Verdict::Different(difference),
    };
    let by_meaning = [before, after].into_iter().zip(&programs).flat_map(|(function, program)| {
        program.run_by_meaning.iter().map(|&opcode| function.target().opcode_name(opcode))
    });
    let mut notes: Vec<String> = by_meaning
        .collect::<BTreeSet<_>>()
        .iter()
        .map(|name| format!("{name} was run by the meaning in its table"))
        .collect();
    if setting.ignores_fences {
        notes.push("fences were left out, since the second function has none, as after they are lowered".to_owned());
    }
    (Comparison { verdict, blocks_reached: search.steering.blocks_reached(), blocks, notes }, search.suite)
}

/// Never empty. Few lanes make a run quick; many try more values.
fn exec_mask(run: u32, random: u64, wave_size: u32) -> u64 {
    let one_lane = 1 << (mix(random) % u64::from(wave_size));
    let wave = ones(wave_size);
    match run % 4 {
        _ if run % 16 == 6 => 1,
        0 => wave,
        1 => random & wave | one_lane,
        2 => random & 0xFF | 1,
        _ => random & mix(random) & wave | one_lane,
    }
}

impl<'a> Search<'a> {
    /// The steps that a run usually gets: about eight passes over its function's code.
    fn budget(&self) -> u64 {
        self.options.fuel.min(8 * self.before.program.step_count as u64 + 2000)
    }

    /// New inputs. Now and then they are the last ones, with a value that one of their comparisons was looking for.
    fn draw(&mut self, run: u32) -> Inputs<'a> {
        let seed = combine(self.options.seed, run.into());
        let suggestion = self.before.coverage.suggestion(mix(seed)).filter(|_| run % 5 == 4);
        if let Some((suggestion, mut inputs)) = suggestion.zip(self.latest.take()) {
            inputs.give(suggestion.input, suggestion.value);
            return inputs;
        }
        let inputs =
            Inputs::new(self.hints, seed, exec_mask(run, mix(seed), self.before.function.target().wave_size()));
        self.latest.insert(inputs).clone()
    }

    fn run_suite(&mut self, saved: &[(Inputs<'a>, u64)]) -> Result<(), Box<Difference>> {
        for (inputs, steps) in saved {
            self.run_both(inputs, self.budget() + 4 * steps)?;
        }
        for run in 0..self.options.runs {
            if run >= RUNS_AFTER_SUITE && self.steps >= u64::from(self.options.runs) * STEPS_AFTER_SUITE {
                break;
            }
            let inputs = self.draw(run);
            self.run_both(&inputs, self.budget())?;
        }
        if !self.evidence.any_ended {
            // With one lane, every value is uniform.
            self.run_both(&Inputs::small(self.hints, !self.options.seed, 1), self.budget())?;
        }
        Ok(())
    }

    fn run_all(&mut self) -> Result<(), Box<Difference>> {
        let CompareOptions { seed, runs, fuel, .. } = *self.options;
        let budget = self.budget();
        let unsteered = if self.before.function.blocks().nth(1).is_some() { runs - runs / 3 } else { runs };
        for run in 0..runs {
            let seed = combine(seed, run.into());
            if run == unsteered {
                self.explore(seed, budget, u64::from(runs) * budget)?;
            }
            let steered = (run >= unsteered).then(|| self.steering.revisit(seed)).flatten();
            let inputs = steered.unwrap_or_else(|| self.draw(run));
            self.run_both(&inputs, budget)?;
        }
        for (run, share) in (0..).zip(LONG_RUNS) {
            if !self.evidence.any_ended && self.evidence.unsupported.is_none() {
                self.run_long(&Inputs::small(self.hints, combine(!seed, run), 0b11), fuel / share)?;
            }
        }
        self.resume(!seed, budget)?;
        self.mutate_inputs(mix(seed), budget)
    }

    /// Compares only if the first function gets anywhere, which takes far less time to find out.
    fn run_long(&mut self, inputs: &Inputs<'a>, fuel: u64) -> Result<End, Box<Difference>> {
        self.before.reset(inputs);
        self.before.progress_limit = self.options.fuel / STEPS_PER_BLOCK;
        let end = self.before.run(inputs, fuel, &mut ());
        self.before.progress_limit = u64::MAX;
        if end == End::OutOfFuel { Ok(end) } else { self.run_both(inputs, fuel) }
    }

    /// Code behind a loop with a fixed, large trip count is out of reach on the usual budget.
    fn resume(&mut self, seed: u64, budget: u64) -> Result<(), Box<Difference>> {
        let blocks = self.before.function.blocks().count();
        let fuel = self.options.fuel;
        for inputs in std::mem::take(&mut self.unfinished) {
            let reached = self.steering.blocks_reached();
            if self.evidence.any_ended
                && 10 * reached < 9 * blocks
                && self.run_long(&inputs, fuel / 10)? == End::Returned
                && self.steering.blocks_reached() > reached
            {
                return self.explore(seed, budget.max(2 * self.before.steps).min(fuel), fuel / 2);
            }
        }
        Ok(())
    }

    /// Looks for inputs on which a new value or a suspect operation makes a difference.
    fn mutate_inputs(&mut self, seed: u64, budget: u64) -> Result<(), Box<Difference>> {
        if self.leads.seed_inputs.is_empty() {
            return Ok(());
        }
        let mut mutator = Mutator::new(&self.before);
        let start = self.steps;
        let wave = ones(self.before.function.target().wave_size());
        self.monitor.feature_map = Some(FeatureMap::new(self.before.program.words, self.leads.suspects.clone()));
        for attempt in 0..self.options.runs.saturating_mul(MUTATED_RUNS) {
            let discount = if self.leads.first_new_value.is_some() { 1 } else { CHANGED_OPERANDS_DISCOUNT };
            if self.steps - start >= u64::from(self.options.runs) * MUTATION_STEPS / discount {
                break;
            }
            let seed = combine(seed, attempt.into());
            let seed_input = self.leads.seed_inputs.pop();
            let is_seed = seed_input.is_some();
            let chosen = seed_input.or_else(|| match attempt % 16 {
                0 => self.steering.explore(seed).map(|inputs| (inputs, 0)),
                8 => None,
                _ => mutator.mutate(seed),
            });
            let (inputs, steps) = chosen.unwrap_or_else(|| (Inputs::new(self.hints, seed, wave), 0));
            let end = self.run_both(&inputs, budget.max(steps).min(self.options.fuel))?;
            if let Some(feature_map) = &self.monitor.feature_map
                && (is_seed || end == End::Returned)
            {
                mutator.learn(&inputs, &self.before, &feature_map.features);
            }
        }
        Ok(())
    }

    /// Runs the first function alone, and the second too where that reaches a rare block.
    fn explore(&mut self, seed: u64, budget: u64, mut total_budget: u64) -> Result<(), Box<Difference>> {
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
    fn run_both(&mut self, inputs: &Inputs<'a>, fuel: u64) -> Result<End, Box<Difference>> {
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
            if exec != 0 {
                self.unfinished.push(inputs.with_exec(exec));
            }
        }
        let coverage = &self.before.coverage;
        if end == End::Returned || self.steering.is_rare(coverage) {
            self.steering.learn(inputs, coverage);
        }
        self.steering.count(coverage);
        self.runs += 1;
        if self.suite.is_some() {
            self.offer_to_suite(inputs, end);
        } else if !self.run_after(inputs, end)? || self.before.choices > 0 {
            return Ok(end);
        }
        self.read_log(inputs, end)?;
        Ok(end)
    }

    fn offer_to_suite(&mut self, inputs: &Inputs<'a>, end: End) {
        let budget = self.budget();
        if let Some(suite) = &mut self.suite
            && end == End::Returned
        {
            self.evidence.any_ended = true;
            suite.offer(inputs, &self.before.coverage, self.before.steps, budget);
        }
    }

    fn read_log(&mut self, inputs: &Inputs<'a>, end: End) -> Result<(), Box<Difference>> {
        let Some(log) = &self.monitor.log else { return Ok(()) };
        if let Some(load) = log.extra_load
            && end == End::Returned
        {
            let machines = [&self.before, &self.after];
            match mismatch::guessed_opcodes(machines) {
                Some(opcodes) if self.options.guesses == Guesses::Doubt => {
                    self.evidence.doubt.get_or_insert(unmodelled(&opcodes));
                }
                _ => return Err(Box::new(Difference::extra_load(machines, load, inputs, self.runs))),
            }
        }
        // Progress counts blocks, so a function with fewer gets ahead of a run that was cut short.
        let keeps_pace = self.before.function.blocks().count() == self.after.function.blocks().count();
        let counts =
            |location: &&Location| end == End::Returned || (keeps_pace && location.progress < self.before.progress);
        let new = log.first_new.as_ref().filter(counts);
        let known = self.leads.suspects.len();
        for suspect in log.suspects.iter().filter(counts) {
            if !self.leads.suspects.contains(&suspect.inst) && self.leads.suspects.len() < MAX_SEEDS {
                self.leads.suspects.push(suspect.inst);
            }
        }
        let is_first = new.is_some() && self.leads.first_new_value.is_none();
        let has_room = self.monitor.feature_map.is_none() && self.leads.seed_inputs.len() < MAX_SEEDS;
        if is_first || self.leads.suspects.len() > known || (new.is_some() && has_room) {
            self.leads.seed_inputs.push((inputs.clone(), self.before.steps));
        }
        self.leads.first_new_value = self.leads.first_new_value.or(new.copied());
        Ok(())
    }

    /// Follows a run of the first function, which ended in this way. Says whether the two agree, where they may
    /// otherwise have a difference that is in doubt.
    fn run_after(&mut self, inputs: &Inputs<'a>, end: End) -> Result<bool, Box<Difference>> {
        let Self { before, after, options, .. } = self;
        self.monitor.begin(Side::After);
        let other_end = follow(before, end, after, inputs, &mut self.monitor);
        if [end, other_end] == [End::Returned; 2] {
            watch(before, &options.watched);
            watch(after, &options.watched);
        }
        for (machine, end) in [(&*before, end), (&*after, other_end)] {
            if let End::Unsupported(inst) = end {
                self.evidence.unsupported = Some(cannot_run(machine, inst));
            }
        }
        if let Some(mismatch) = mismatch::find([before, after], [end, other_end], inputs) {
            if self.origin.is_some_and(|origin| is_allowed_by(origin, after, inputs, self.hints, options)) {
                self.evidence.any_ended |= other_end == End::Returned;
                return Ok(false);
            }
            let doubt = match mismatch.unmodelled([before, after]) {
                _ if before.choices > 0 && agrees_another_way(before, after, other_end, inputs, &options.watched) => {
                    self.evidence.any_ended |= other_end == End::Returned && before.choices <= MAX_CHOICES;
                    return Ok(false);
                }
                Some(opcodes) if options.guesses == Guesses::Doubt => unmodelled(&opcodes),
                _ if options.watched.is_empty() && agree_without_overlap([before, after], inputs) => OVERLAP.to_owned(),
                _ => {
                    let (_, traced) = decode_pair(before.function, after.function, Results::Traced, options);
                    return Err(Box::new(Difference::new([before, after], &traced, &mismatch, inputs, self.runs)));
                }
            };
            self.evidence.doubt.get_or_insert(doubt);
            return Ok(false);
        }
        self.evidence.any_ended |= [end, other_end] == [End::Returned; 2];
        if matches!(end, End::Undefined(_)) {
            self.evidence.obstacle = end;
        }
        Ok(true)
    }

    fn verdict(&self) -> Verdict {
        if let Some(doubt) = &self.evidence.doubt {
            return Verdict::Undecided(doubt.clone());
        }
        if let Some(Location { inst, .. }) = self.leads.first_new_value {
            let inst = quote(self.after.function, inst);
            return Verdict::Undecided(format!("{inst} computes a new value, but no input made that matter"));
        }
        match (&self.evidence.unsupported, self.evidence.obstacle) {
            (Some(reason), _) => Verdict::Undecided(reason.clone()),
            _ if self.evidence.any_ended => Verdict::Equal,
            (_, End::Undefined(inst)) => Verdict::Undecided(format!(
                "no run got to the end: {} depends on an undefined value",
                quote(self.before.function, inst)
            )),
            _ => Verdict::Undecided(format!("no run got to the end within {} steps", self.options.fuel)),
        }
    }
}

fn unmodelled(opcodes: &str) -> String {
    format!("a difference rests on {opcodes}, which the interpreter doesn't model")
}
