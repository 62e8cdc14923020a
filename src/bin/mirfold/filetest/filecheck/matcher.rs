//! Holds a text to a list of directives.

use std::collections::BTreeSet;
use std::ops::Range;

use super::directive::{Directive, Directives, Kind};
use super::error::shortened;
use super::pattern::Piece;
use super::search::{Searcher, Variables};
use super::{CheckError, Options};

pub(super) fn run(
    directives: &Directives,
    input: &[u8],
    options: &Options,
    searcher: Searcher,
) -> Result<(), CheckError> {
    // The first definition of a name wins.
    let variables = options.definitions.iter().rev().map(|(name, value)| (name.clone(), value.clone().into_bytes()));
    let mut matcher =
        Matcher { input, searcher, variables: variables.collect(), implicit_nots: &directives.implicit_nots };
    let mut start = 0;
    // Labels are found first, so that no other check can match beyond the next label.
    for section in directives.written.split_inclusive(|directive| directive.kind == Kind::Label) {
        let label = section.last().filter(|last| last.kind == Kind::Label);
        let end = label.map_or(Ok(input.len()), |label| matcher.expect(label, start..input.len()).map(|at| at.end))?;
        let mut position = start;
        for group in section.split_inclusive(|directive| directive.kind.is_ordered()) {
            position = matcher.group(group, position..end)?;
        }
        start = if label.is_some() { end } else { position };
        if options.enable_var_scope && label.is_some() {
            matcher.variables.retain(|name, _| name.starts_with('$'));
        }
    }
    if directives.written.last().is_none_or(|last| last.kind.is_ordered()) {
        matcher.group(&[], start..input.len())?;
    }
    Ok(())
}

struct Matcher<'a> {
    input: &'a [u8],
    searcher: Searcher,
    variables: Variables,
    implicit_nots: &'a [Directive],
}

impl Matcher<'_> {
    /// Matches `-DAG` and `-NOT` lines and the ordered check that ends them, if any. Returns the end of the match.
    fn group(&mut self, group: &[Directive], mut region: Range<usize>) -> Result<usize, CheckError> {
        let (unordered, ordered) = match group.split_last() {
            Some((last, others)) if last.kind.is_ordered() => (others, Some(last)),
            _ => (group, None),
        };
        let mut nots: Vec<&Directive> = self.implicit_nots.iter().collect();
        for alike in unordered.chunk_by(|first, second| first.kind == second.kind) {
            if alike[0].kind == Kind::Not {
                nots.extend(alike);
            } else {
                let span = self.any_order(alike, region.clone())?;
                self.forbid(&std::mem::take(&mut nots), region.start..span.start)?;
                region.start = span.end;
            }
        }
        let found = ordered.map_or(Ok(region.end..region.end), |directive| self.in_order(directive, region.clone()))?;
        self.forbid(&nots, region.start..found.start)?;
        Ok(found.end)
    }

    fn in_order(&mut self, directive: &Directive, region: Range<usize>) -> Result<Range<usize>, CheckError> {
        let mut found = self.expect(directive, region.clone())?;
        let expected_breaks = match directive.kind {
            Kind::Count(count) => {
                for _ in 1..count {
                    found.end = self.expect(directive, found.end..region.end)?.end;
                }
                return Ok(found);
            }
            Kind::Empty => {
                // The pattern includes the newline before the empty line.
                found.start += 1;
                1
            }
            Kind::Next => 1,
            Kind::Same => 0,
            Kind::Label | Kind::Not | Kind::Dag => return Ok(found),
        };
        let cause = match line_breaks(&self.input[region.start..found.start]) {
            breaks if breaks == expected_breaks => return Ok(found),
            0 => "the match is on the same line as the previous match".to_owned(),
            1 => "the match is on the line after the previous match".to_owned(),
            breaks => format!("the match is {breaks} lines after the previous match"),
        };
        Err(self.blame(CheckError::new(cause), directive).showing("the previous match is on", self.input, region.start))
    }

    /// Gives each `-DAG` line its first match that overlaps no earlier one. Returns the span of them all.
    fn any_order(&mut self, directives: &[Directive], region: Range<usize>) -> Result<Range<usize>, CheckError> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for directive in directives {
            let mut from = region.start;
            let mut next = 0;
            loop {
                let found = self.expect(directive, from..region.end)?;
                next += taken[next..].partition_point(|other| other.end <= found.start);
                match taken.get(next) {
                    Some(other) if other.start < found.end => (from, next) = (other.end, next + 1),
                    _ => break taken.insert(next, found),
                }
            }
        }
        Ok(taken[0].start..taken[taken.len() - 1].end)
    }

    fn forbid(&mut self, nots: &[&Directive], region: Range<usize>) -> Result<(), CheckError> {
        for directive in nots {
            if let Some(found) = self.find(directive, region.clone())? {
                let error = self.blame(CheckError::new("excluded text was found"), directive);
                return Err(error.showing("it is on", self.input, found.start));
            }
        }
        Ok(())
    }

    fn expect(&mut self, directive: &Directive, region: Range<usize>) -> Result<Range<usize>, CheckError> {
        self.find(directive, region.clone())?.ok_or_else(|| {
            let start = region.start + usize::from(self.input.get(region.start) == Some(&b'\n'));
            let error = self.blame(CheckError::new("expected text was not found"), directive);
            error.showing("the search began at", self.input, start)
        })
    }

    fn find(&mut self, directive: &Directive, region: Range<usize>) -> Result<Option<Range<usize>>, CheckError> {
        match self.searcher.find(&directive.pattern, &self.input[region.clone()], &mut self.variables) {
            Ok(found) => Ok(found.map(|found| region.start + found.start..region.start + found.end)),
            Err(error) => Err(self.blame(error, directive)),
        }
    }

    /// Adds the directive, and the values of the variables that it uses.
    fn blame(&self, error: CheckError, directive: &Directive) -> CheckError {
        let used = directive.pattern.pieces.iter().filter_map(|piece| match piece {
            Piece::Variable(name) => self.variables.get_key_value(name),
            _ => None,
        });
        let error = error.in_check(directive.line, &directive.source);
        (used.collect::<BTreeSet<_>>().into_iter())
            .fold(error, |error, (name, value)| error.note(&format!("with {name} = {:?}", shortened(value))))
    }
}

/// Counts CR and LF, and the two side by side as one.
fn line_breaks(mut text: &[u8]) -> usize {
    let mut count = 0;
    while let Some(at) = memchr::memchr2(b'\n', b'\r', text) {
        let paired = matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]);
        text = &text[at + 1 + usize::from(paired)..];
        count += 1;
    }
    count
}
