//! `sink-operands`: rebuilds constants and copies of scalars beside their readers in other blocks.

mod candidate;
mod chain;

use self::candidate::Candidate;
use crate::analysis::{Cfg, Footprint, Liveness, Pressure};
use crate::edit::{Editor, Log};
use crate::mir::{Function, Uses};
use crate::passes::dead_code;
use crate::target::Bank;

/// Clones may add this many moves to any function, and one more for each `INSTS_PER_MOVE` that it has.
const FREE_MOVES: usize = 4;
const INSTS_PER_MOVE: usize = 200;
/// A chain is cloned at most this many times over.
const MAX_EXTRA_CHAINS: usize = 3;
/// How often the search for the fewest chains that reach the lowest peak halves its range.
const SEARCH_STEPS: usize = 4;

pub(crate) fn run(function: &mut Function, cfg: &Cfg, log: &mut Log) {
    let (mut candidates, uses) = (candidate::find(function, cfg), Uses::new(function));
    for candidate in &mut candidates {
        candidate.reads.retain(|&(read, _)| candidate::would_fold(function, &uses, read));
    }
    sink(function, cfg, log, candidates.iter());
    lower_pressure(function, cfg, log);
}

/// Sinks only what lowers the peak pressure of a bank. Returns the liveness of the result.
pub(crate) fn lower_pressure(function: &mut Function, cfg: &Cfg, log: &mut Log) -> Liveness {
    let mut liveness = Liveness::new(function, cfg);
    let mut candidates = candidate::find(function, cfg);
    for bank in [Bank::Vector, Bank::Accumulator, Bank::Scalar] {
        let trials = Trials { function, cfg, candidates: &candidates, liveness: &liveness, bank };
        if let Some(chosen) = trials.choose() {
            sink(function, cfg, log, in_order(&candidates, &chosen));
            (liveness, candidates) = (Liveness::new(function, cfg), candidate::find(function, cfg));
        }
    }
    liveness
}

fn sink<'c>(function: &mut Function, cfg: &Cfg, log: &mut Log, candidates: impl Iterator<Item = &'c Candidate>) {
    let mut editor = Editor::new(function, cfg, log);
    for candidate in candidates {
        candidate.chain.sink(&mut editor, &candidate.reads);
    }
    dead_code::remove_abandoned(&mut editor);
    editor.finish();
}

fn in_order<'c>(candidates: &'c [Candidate], chosen: &[usize]) -> impl Iterator<Item = &'c Candidate> + use<'c> {
    let mut chosen = chosen.to_vec();
    chosen.sort_unstable();
    chosen.into_iter().map(|index| &candidates[index])
}

/// Chooses chains for one bank by sinking them in copies of the function, and measuring those.
struct Trials<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    candidates: &'a [Candidate],
    liveness: &'a Liveness,
    bank: Bank,
}

impl Trials<'_> {
    /// The indexes of the candidates to sink.
    fn choose(&self) -> Option<Vec<usize>> {
        let peak = self.liveness.peak();
        let mut chosen: Vec<usize> = (0..self.candidates.len()).filter(|&at| self.is_eligible(at, peak)).collect();
        let is_at_peak = self.liveness.crosses_pressure_above(self.bank, peak.of(self.bank).checked_sub(1)?);
        chosen.iter().find(|&&index| is_at_peak(self.candidates[index].root))?;

        let floor = self.peak_with(&chosen).of(self.bank);
        let is_in_the_way = self.liveness.crosses_pressure_above(self.bank, floor);
        chosen.retain(|&index| is_in_the_way(self.candidates[index].root));
        chosen.sort_by_key(|&index| (self.candidates[index].enters_loop, self.candidates[index].extra_chains));
        let mut budget = FREE_MOVES + self.function.instruction_count() / INSTS_PER_MOVE;
        chosen.retain(|&index| budget.checked_sub(self.extra_moves(index)).map(|left| budget = left).is_some());

        let harmless = |reached: Pressure| Bank::ALL.iter().all(|&bank| reached.of(bank) <= peak.of(bank));
        let reach =
            |chosen: &[usize]| Some(self.peak_with(chosen)).filter(|&it| harmless(it)).map(|it| it.of(self.bank));
        let lowest = reach(chosen.first().and(Some(&chosen))?).filter(|&lowest| lowest < peak.of(self.bank))?;
        let (mut too_few, mut enough) = (0, chosen.len());
        for _ in 0..SEARCH_STEPS {
            match usize::midpoint(too_few, enough) {
                count if count == too_few => break,
                count if reach(&chosen[..count]).is_some_and(|reached| reached <= lowest) => enough = count,
                count => too_few = count,
            }
        }
        chosen.truncate(enough);
        Some(chosen)
    }

    fn is_eligible(&self, index: usize, peak: Pressure) -> bool {
        let (candidate, limits) = (&self.candidates[index], self.function.target().limits());
        let ample = if self.bank == Bank::Scalar { limits.ample_scalars } else { limits.ample_vectors };
        // A loop is never slowed, nor scalar code grown, for registers that nothing else is waiting for.
        let is_cheap = !candidate.enters_loop && (self.bank != Bank::Scalar || candidate.extra_chains == 0);
        let is_live_anyway = |scalar| candidate.blocks.iter().all(|&block| self.liveness.live_in(block, scalar) != 0);
        Footprint::of(self.function, candidate.root).bank == self.bank
            && candidate.is_complete
            && candidate.extra_chains <= MAX_EXTRA_CHAINS
            && (is_cheap || peak.of(self.bank) > ample.into())
            && candidate.chain.scalars.iter().all(|&(scalar, _)| is_live_anyway(scalar))
    }

    fn extra_moves(&self, index: usize) -> usize {
        let candidate = &self.candidates[index];
        candidate.extra_chains * usize::from(Footprint::of(self.function, candidate.root).words)
    }

    fn peak_with(&self, chosen: &[usize]) -> Pressure {
        let mut trial = self.function.clone();
        sink(&mut trial, self.cfg, &mut Log::default(), in_order(self.candidates, chosen));
        Liveness::new(&trial, self.cfg).peak()
    }
}
