//! Sums up comparisons of functions.

use std::fmt;
use std::io::{self, Write};

use mirfold::internals::{Comparison, Verdict};

use crate::Status;

#[derive(Default)]
pub(crate) struct Counts {
    pub equal: usize,
    pub different: usize,
    pub undecided: usize,
    blocks_reached: usize,
    blocks: usize,
}

impl Counts {
    pub fn of<'a>(comparisons: impl Iterator<Item = &'a Comparison>) -> Self {
        let mut counts = Self::default();
        for comparison in comparisons {
            counts.blocks_reached += comparison.blocks_reached;
            counts.blocks += comparison.blocks;
            match comparison.verdict {
                Verdict::Equal => counts.equal += 1,
                Verdict::Different(_) => counts.different += 1,
                Verdict::Undecided(_) => counts.undecided += 1,
            }
        }
        counts
    }

    pub fn percent_reached(&self) -> usize {
        (100 * self.blocks_reached).checked_div(self.blocks).unwrap_or(100)
    }

    pub fn status(&self) -> Status {
        if self.different > 0 {
            Status::Finding
        } else if self.undecided > 0 {
            Status::Undecided
        } else {
            Status::Fine
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} equal, {} different, {} undecided", self.equal, self.different, self.undecided)
    }
}

/// Prints the notes, each function that isn't equal, and the sums. Each comparison has its function's name.
pub(crate) fn print(comparisons: &[(String, Comparison)], out: &mut dyn Write) -> io::Result<Status> {
    for (name, Comparison { verdict, notes, .. }) in comparisons {
        for note in notes {
            writeln!(out, "{name}: note: {note}")?;
        }
        if let Some(detail) = verdict.detail() {
            writeln!(out, "{name}: {}: {detail}", verdict.name())?;
        }
    }
    let counts = Counts::of(comparisons.iter().map(|(_, comparison)| comparison));
    let Counts { blocks_reached, blocks, .. } = counts;
    writeln!(out, "{counts}; reached {blocks_reached} of {blocks} blocks ({}%)", counts.percent_reached())?;
    Ok(counts.status())
}
