//! Finds what a function does with each word that it reads, so that inputs can be drawn to suit.

use super::program::{BlockCode, Compute, MicroOp, Place, Source, Storage};
use super::semantics::Format;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Usage {
    #[default]
    Unknown,
    Float(Format),
    /// An integer that each lane compares with one of its own.
    Bound,
}

/// By word of the register file.
#[derive(Default)]
pub(crate) struct Usages {
    /// The word that it is a copy of, or else itself.
    roots: Vec<usize>,
    usages: Vec<Usage>,
}

/// The register that a source reads, from the source's first bit on.
pub(crate) fn place_of(source: &Source) -> Option<Place> {
    let Storage::Register(place) = source.storage else { return None };
    Some(place.part(source.shift, source.bits)).filter(|place| place.bits > 0)
}

impl Usages {
    /// A block comes after those that dominate it. The first `physicals` words keep what they hold on entry.
    pub(super) fn new<'a>(blocks: impl Iterator<Item = &'a BlockCode>, words: usize, physicals: usize) -> Self {
        let mut this = Self { roots: (0..words).collect(), usages: vec![Usage::Unknown; words] };
        for (step, _) in blocks.flat_map(|block| &block.steps) {
            match step {
                MicroOp::Move(to, from) if to.word() >= physicals => this.copy(*to, from),
                MicroOp::Transfer { to, from } => this.copy(*to, &(*from).into()),
                MicroOp::Compute(compute) => this.compute(compute),
                MicroOp::Unknown(unknown) => {
                    let usage = unknown.source_format.map_or(Usage::Unknown, Usage::Float);
                    unknown.sources.iter().for_each(|(_, source)| this.mark(source, usage));
                }
                _ => {}
            }
        }
        this
    }

    pub fn root(&self, word: Place) -> usize {
        self.roots[word.word()]
    }

    pub fn of(&self, word: Place) -> Usage {
        self.usages.get(word.word()).copied().unwrap_or_default()
    }

    fn copy(&mut self, to: Place, from: &Source) {
        for (to, from) in to.words().zip(place_of(from).into_iter().flat_map(Place::words)) {
            self.roots[to.word()] = self.root(from);
        }
    }

    fn compute(&mut self, compute: &Compute) {
        let is_bound = compute.is_comparison() && compute.sources.iter().all(|source| place_of(source).is_some());
        let usage = match compute.source_type.format() {
            Some(format) => Usage::Float(format),
            None if is_bound && compute.sources.iter().any(Source::is_per_lane) => Usage::Bound,
            None => return,
        };
        compute.sources.iter().for_each(|source| self.mark(source, usage));
    }

    /// The first use decides. Of a 64-bit bound, only the low word is large.
    fn mark(&mut self, source: &Source, usage: Usage) {
        let words = place_of(source).into_iter().flat_map(Place::words);
        for word in words.take(if usage == Usage::Bound { 1 } else { 2 }) {
            let root = self.root(word);
            if self.usages[root] == Usage::Unknown {
                self.usages[root] = usage;
            }
        }
    }
}
