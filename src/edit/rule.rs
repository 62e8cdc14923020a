//! The name under which a rewrite is counted, traced and disabled.

use crate::target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// One that is written in Rust.
    Named(&'static str),
    /// A rule of algebra, by its position in the target's tables.
    Algebra(u16),
    /// A workaround for a later pass, likewise.
    Workaround(u16),
}

impl Rule {
    pub fn name(self, target: &Target) -> &str {
        match self {
            Self::Named(name) => name,
            Self::Algebra(index) => &target.rules()[usize::from(index)].name,
            Self::Workaround(index) => &target.all_workarounds()[usize::from(index)].name,
        }
    }
}
