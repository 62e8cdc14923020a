//! The loop of every reducer, whether of machine IR or of LLVM IR.

use std::io;

/// Shrinks a failing case, place by place, and says whether it has shrunk.
///
/// A place is a number that stands for some candidates: the cuts at one block, say, or all edits of one sort.
/// `candidates_at` lists them, or gives `None` past the last place. `judge` gives a smaller case that still fails, if
/// the candidates hold one. The same place is then tried again, since something else has moved there.
pub(super) fn shrink<Case, Candidate>(
    best: &mut Case,
    mut candidates_at: impl FnMut(&Case, usize) -> Option<Vec<Candidate>>,
    mut judge: impl FnMut(&Case, Vec<Candidate>) -> io::Result<Option<Case>>,
) -> io::Result<bool> {
    let mut has_shrunk = false;
    let mut place = 0;
    while let Some(candidates) = candidates_at(best, place) {
        match judge(best, candidates)? {
            Some(smaller) => {
                *best = smaller;
                has_shrunk = true;
            }
            None => place += 1,
        }
    }
    Ok(has_shrunk)
}
