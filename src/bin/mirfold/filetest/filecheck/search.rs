//! Finds a pattern in a text by POSIX's rule: the leftmost match, and of those the longest.
//!
//! Regex libraries prefer the first alternative to the longest, and have no back-references, which a variable used on
//! its own line needs. So each regex only reports every place where it can end, and the search here joins the pieces.

use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

use super::pattern::{Pattern, Piece};
use super::{CheckError, posix};

const LARGEST_REGEX_BYTES: usize = 1 << 18;
const BASE_STEPS: usize = 50_000_000;
const STEPS_PER_INPUT_BYTE: usize = 2_000;
/// Trying a piece at one place costs about as much as scanning this many bytes.
const STEPS_PER_ATTEMPT: usize = 8;

pub(super) type Variables = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Copy)]
pub(super) struct RegexId(usize);

/// Owns the compiled regexes, and bounds the work of all searches in one text.
pub(super) struct Searcher {
    ids: HashMap<String, RegexId>,
    regexes: Vec<(DFA, Cache)>,
    steps_left: usize,
}

/// A piece with its variable filled in.
enum Step<'a> {
    Text(&'a [u8]),
    Regex(RegexId),
    Repeat(usize),
}

impl Searcher {
    pub fn new(input_length: usize) -> Self {
        let steps_left = input_length.saturating_mul(STEPS_PER_INPUT_BYTE).saturating_add(BASE_STEPS);
        Self { ids: HashMap::new(), regexes: Vec::new(), steps_left }
    }

    pub fn compile(&mut self, posix: &str) -> Result<RegexId, CheckError> {
        if let Some(&id) = self.ids.get(posix) {
            return Ok(id);
        }
        let dfa = DFA::builder()
            .configure(DFA::config().match_kind(MatchKind::All))
            .syntax(syntax::Config::new().multi_line(true).unicode(false).utf8(false))
            .thompson(thompson::Config::new().utf8(false).nfa_size_limit(Some(LARGEST_REGEX_BYTES)))
            .build(&posix::translate(posix)?)
            .map_err(|_| CheckError::unsupported("a regex this large or this deeply nested"))?;
        let id = RegexId(self.regexes.len());
        let cache = dfa.create_cache();
        self.regexes.push((dfa, cache));
        self.ids.insert(posix.to_owned(), id);
        Ok(id)
    }

    /// Finds `pattern` in `text`, whose ends count as the ends of lines, and sets the variables that it defines.
    pub fn find(
        &mut self,
        pattern: &Pattern,
        text: &[u8],
        variables: &mut Variables,
    ) -> Result<Option<Range<usize>>, CheckError> {
        let steps = pattern.pieces.iter().map(|piece| step(piece, variables)).collect::<Result<Vec<_>, _>>()?;
        // To FileCheck, a pattern of nothing but empty variables is an empty regex, which never matches.
        if pattern.pieces.iter().zip(&steps).all(|pair| matches!(pair, (Piece::Variable(_), Step::Text([])))) {
            return Ok(None);
        }
        let Some(bounds) = self.leftmost(&steps, text)? else { return Ok(None) };
        let found = bounds[0]..bounds[steps.len()];
        for (name, &index) in &pattern.definitions {
            let value = &text[bounds[index]..bounds[index + 1]];
            variables.insert(name.clone(), value.to_vec());
        }
        Ok(Some(found))
    }

    /// Where each step of the match starts, and where the last one ends.
    fn leftmost(&mut self, steps: &[Step], text: &[u8]) -> Result<Option<Vec<usize>>, CheckError> {
        self.spend(steps.len() * STEPS_PER_ATTEMPT)?;
        let path_matters = steps_between_definition_and_repeat(steps);
        let mut tried = HashSet::new();
        let mut bounds = vec![0; steps.len() + 1];
        let mut best: Option<Vec<usize>> = None;
        let mut pending = Vec::new();
        let mut start = 0;
        while best.is_none() && start <= text.len() {
            if let Some(Step::Text(first)) = steps.first() {
                let Some(skipped) = memchr::memmem::find(&text[start..], first) else { break };
                start += skipped;
            }
            // Depth first and longest first, so among equally long matches the early pieces take the most.
            pending.push((0, start));
            while let Some((index, at)) = pending.pop() {
                self.spend(STEPS_PER_ATTEMPT)?;
                bounds[index] = at;
                let fixed = match steps.get(index) {
                    Some(&Step::Text(fixed)) => fixed,
                    Some(&Step::Repeat(earlier)) => &text[bounds[earlier]..bounds[earlier + 1]],
                    Some(&Step::Regex(id)) => {
                        if index == 0 || path_matters[index] || tried.insert((index, at)) {
                            self.each_end(id, text, at, |end| pending.push((index + 1, end)))?;
                        }
                        continue;
                    }
                    None => {
                        if best.as_ref().is_none_or(|best| best[index] < at) {
                            best = Some(bounds.clone());
                        }
                        continue;
                    }
                };
                if text[at..].starts_with(fixed) {
                    pending.push((index + 1, at + fixed.len()));
                }
            }
            start += 1;
        }
        Ok(best)
    }

    /// Reports, in rising order, every end of a match that starts at `start`.
    fn each_end(
        &mut self,
        id: RegexId,
        text: &[u8],
        start: usize,
        mut report: impl FnMut(usize),
    ) -> Result<(), CheckError> {
        let (dfa, cache) = &mut self.regexes[id.0];
        let input = Input::new(text).range(start..).anchored(Anchored::Yes);
        let mut state = dfa.start_state_forward(cache, &input).map_err(|_| too_much_work())?;
        let mut at = start;
        while at <= text.len() && !state.is_dead() {
            let next = match text.get(at) {
                Some(&byte) => dfa.next_state(cache, state, byte),
                None => dfa.next_eoi_state(cache, state),
            };
            state = next.map_err(|_| too_much_work())?;
            // The automaton shows a match one byte late.
            if state.is_match() {
                report(at);
            }
            at += 1;
        }
        self.spend(at - start)
    }

    fn spend(&mut self, steps: usize) -> Result<(), CheckError> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or_else(too_much_work)?;
        Ok(())
    }
}

fn too_much_work() -> CheckError {
    CheckError::unsupported("a pattern that takes this many steps to match")
}

fn step<'a>(piece: &'a Piece, variables: &'a Variables) -> Result<Step<'a>, CheckError> {
    Ok(match piece {
        Piece::Text(text) | Piece::Line(text) => Step::Text(text.as_bytes()),
        Piece::Regex(id) => Step::Regex(*id),
        Piece::Repeat(index) => Step::Repeat(*index),
        Piece::Variable(name) => {
            Step::Text(variables.get(name).ok_or_else(|| CheckError::new(format!("the variable {name} is undefined")))?)
        }
    })
}

/// At these steps, what can still match depends on more than the place in the text.
fn steps_between_definition_and_repeat(steps: &[Step]) -> Vec<bool> {
    let mut between = vec![false; steps.len()];
    let mut earliest_definition = usize::MAX;
    for (index, step) in steps.iter().enumerate().rev() {
        if let Step::Repeat(definition) = *step {
            earliest_definition = earliest_definition.min(definition);
        }
        between[index] = earliest_definition < index;
    }
    between
}
