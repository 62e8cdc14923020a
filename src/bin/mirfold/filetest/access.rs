//! What a test may do to the machine that runs it.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::Problem;

pub(super) const NULL_DEVICE: &str = "/dev/null";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trust {
    /// The test starts no program, and writes only to its own temporary directory.
    Confined,
    Trusted,
}

/// The rights of one test.
pub(crate) struct Access {
    pub(super) trust: Trust,
    /// The directory of `%t`. A confined test cannot put a link there.
    pub(super) scratch: PathBuf,
}

impl Access {
    pub fn require_trust(&self, deed: &str) -> Result<(), Problem> {
        match self.trust {
            Trust::Trusted => Ok(()),
            Trust::Confined => Err(Problem::failed(format!("refused without --trusted: {deed}"))),
        }
    }

    pub fn check_write(&self, path: &Path) -> Result<(), Problem> {
        let is_below = |rest: &Path| rest.components().all(|part| matches!(part, Component::Normal(_)));
        if path == Path::new(NULL_DEVICE) || path.strip_prefix(&self.scratch).is_ok_and(is_below) {
            return Ok(());
        }
        self.require_trust(&format!("writing to {}, which is no `%t` file", path.display()))
    }
}

/// A device or a pipe may never end.
pub(super) fn read(file: &str) -> Result<Vec<u8>, Problem> {
    if file != NULL_DEVICE && fs::metadata(file).is_ok_and(|found| !found.is_file()) {
        return Err(Problem::failed(format!("cannot read {file}: it is no regular file")));
    }
    fs::read(file).map_err(|error| Problem::failed(format!("cannot read {file}: {error}")))
}
