//! The names of the rules that are written in Rust. `docs/reference/rules.md` has an example and the conditions of each.
//!
//! A rewrite in the table of `fold/peephole/` keeps its names in its own file, unless other code uses them too.

use super::fold;
use crate::edit::{Options, Rule};
use crate::mir::Error;
use crate::target::Target;

macro_rules! rules {
    ($($constant:ident $name:literal,)*) => {
        impl Rule {
            $(pub const $constant: Self = Self::Named($name);)*
        }

        const OUTSIDE_THE_TABLE: &[Rule] = &[$(Rule::$constant,)*];
    };
}

rules! {
    INLINE_CONSTANT "inline-constant",
    LITERAL "literal",
    NEGATED_CONSTANT "negated-constant",
    PACKED_CONSTANT "packed-constant",
    SPLAT "splat",
    GLOBAL "global",
    FRAME_INDEX "frame-index",
    FRAME_ADDRESS "frame-address",
    REGISTER "register",
    OTHER_BANK "other-bank",
    SIGN_MODIFIER "sign-modifier",
    COMMUTE "commute",
    SHRINK "shrink",
    PROMOTE "promote",
    UNTIE "untie",
    EMBEDDED_LITERAL "embedded-literal",
    COPY_OF_COPY "copy-of-copy",
    REPEATED_VALUE "repeated-value",
    HOISTED_VALUE "hoisted-value",
    SHARED_CONSTANT "shared-constant",
    JUMP_THREADING "jump-threading",
    DEAD_MOVE "dead-move",
    DEAD_CODE "dead-code",
    LEGALIZE "legalize",
    ACCUMULATOR_WEB "accumulator-web",
    VECTOR_WEB "vector-web",
    SCALAR_WEB "scalar-web",
    ACCUMULATOR_CONSTANT "accumulator-constant",
    SHARED_ACCUMULATOR_READ "shared-accumulator-read",
    SINK "sink",
    REORDER "reorder",
}

impl Rule {
    /// Those that are written in Rust.
    pub fn built_in() -> impl Iterator<Item = Self> {
        let only_in_table = fold::rules().filter(|rule| !OUTSIDE_THE_TABLE.contains(rule));
        OUTSIDE_THE_TABLE.iter().copied().chain(only_in_table)
    }

    pub fn all(target: &Target) -> impl Iterator<Item = Self> + use<> {
        let algebra = (0..target.rules().len() as u16).map(Self::Algebra);
        let workarounds = (0..target.all_workarounds().len() as u16).map(Self::Workaround);
        Self::built_in().chain(algebra).chain(workarounds)
    }

    /// Says why no rule of this name can be disabled, if so.
    pub fn check_disabled(target: &Target, name: &str) -> Result<(), String> {
        if name == Self::LEGALIZE.name(target) {
            return Err("the output would be illegal without `legalize`".to_owned());
        }
        let others = Self::all(target).filter(|&rule| rule != Self::LEGALIZE);
        let names: Vec<&str> = others.map(|rule| rule.name(target)).collect();
        if !names.contains(&name) {
            return Err(format!("unknown rule `{name}`; the rules are {}", names.join(", ")));
        }
        Ok(())
    }
}

impl Options {
    /// Refuses a disabled rule that the target lacks, as a pass would.
    pub fn check(&self, target: &Target) -> Result<(), Error> {
        self.find_disabled_rules(target).map(drop)
    }

    pub(super) fn find_disabled_rules(&self, target: &Target) -> Result<Vec<Rule>, Error> {
        let mut rules = Vec::new();
        for name in &self.disabled_rules {
            Rule::check_disabled(target, name).map_err(Error::invalid_argument)?;
            // A table may give a rule the name of a built-in one.
            rules.extend(Rule::all(target).filter(|rule| rule.name(target) == name));
        }
        Ok(rules)
    }
}
