//! Finds what a function does with each word that it reads, so that inputs can be drawn to suit.

use super::program::{Access, BlockCode, Compute, MicroOp, Place, Source, Storage};
use super::semantics::Format;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Usage {
    #[default]
    Unknown,
    Float(Format),
    /// An integer that each lane compares with one of its own.
    Bound,
}

#[derive(Default)]
pub(crate) struct Usages {
    /// For each word of the register file, the input that it holds a copy of where the search has got to.
    origins: Vec<Option<usize>>,
    /// By input: first the physical registers on entry, then the loads.
    usages: Vec<Usage>,
    physicals: usize,
}

/// The register that a source reads, from the source's first bit on.
pub(crate) fn place_of(source: &Source) -> Option<Place> {
    let Storage::Register(place) = source.storage else { return None };
    Some(place.part(source.shift, source.bits)).filter(|place| place.bits > 0)
}

impl Usages {
    /// A block comes after those that dominate it. The first `physicals` words have values on entry.
    pub(super) fn new<'a>(
        blocks: impl Iterator<Item = &'a BlockCode>,
        words: usize,
        physicals: usize,
        loads: usize,
    ) -> Self {
        let origins = (0..words).map(|word| (word < physicals).then_some(word)).collect();
        let mut this = Self { origins, usages: vec![Usage::Unknown; physicals + loads], physicals };
        for (step, _) in blocks.flat_map(|block| &block.steps) {
            match step {
                MicroOp::Move(to, from) => this.copy(*to, from),
                MicroOp::Transfer { to, from } => this.copy(*to, &(*from).into()),
                MicroOp::Load(to, _, access) => this.set(*to, Some(physicals + access.number)),
                MicroOp::Compute(compute) => this.compute(compute),
                MicroOp::Unknown(unknown) => {
                    let usage = unknown.source_format.map_or(Usage::Unknown, Usage::Float);
                    for (_, source) in &unknown.sources {
                        this.mark(source, usage);
                    }
                    for &(_, result) in &unknown.results {
                        this.set(result, None);
                    }
                }
                _ => {}
            }
        }
        this
    }

    /// Of what a physical register holds on entry.
    pub fn of(&self, word: Place) -> Usage {
        self.usages[word.word()]
    }

    pub fn of_load(&self, access: &Access) -> Usage {
        self.usages[self.physicals + access.number]
    }

    fn set(&mut self, place: Place, origin: Option<usize>) {
        for word in place.words() {
            self.origins[word.word()] = origin;
        }
    }

    fn copy(&mut self, to: Place, from: &Source) {
        let mut from = place_of(from).into_iter().flat_map(Place::words);
        for to in to.words() {
            self.origins[to.word()] = from.next().and_then(|from| self.origins[from.word()]);
        }
    }

    fn compute(&mut self, compute: &Compute) {
        if compute.operation.is_none()
            && let Some(to) = compute.result
            && let [from] = &compute.sources[..]
        {
            return self.copy(to, from);
        }
        let is_bound = compute.is_comparison() && compute.sources.iter().all(|source| place_of(source).is_some());
        let usage = match compute.source_type.format() {
            Some(format) => Usage::Float(format),
            None if is_bound && compute.sources.iter().any(Source::is_per_lane) => Usage::Bound,
            None => Usage::Unknown,
        };
        for source in &compute.sources {
            self.mark(source, usage);
        }
        if let Some(result) = compute.result {
            self.set(result, None);
        }
    }

    /// The first use decides. Of a 64-bit bound, only the low word is large.
    fn mark(&mut self, source: &Source, usage: Usage) {
        let words = place_of(source).into_iter().flat_map(Place::words);
        for origin in words.take(if usage == Usage::Bound { 1 } else { 2 }).filter_map(|word| self.origins[word.word()])
        {
            if self.usages[origin] == Usage::Unknown {
                self.usages[origin] = usage;
            }
        }
    }
}
