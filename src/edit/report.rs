//! What a pass did, and what it left.

use std::collections::BTreeMap;

use super::Rewrite;
use crate::mir::Error;

/// What one or more runs of a pass did.
#[doc = example!(
    "let report = mirfold::Pass::FoldOperands.run(&mut function)?;"
    "for (rule, count) in report.rules() {"
    r#"    println!("{count:6} {rule}");"#
    "}"
)]
#[derive(Clone, Debug, Default)]
pub struct Report {
    counts: BTreeMap<String, usize>,
    /// One rewrite may count for several rules.
    pub(crate) rewrites: usize,
    pub(crate) warnings: Vec<Error>,
    pub(crate) trace: Vec<Rewrite>,
    pub(crate) leftovers: Vec<Leftover>,
}

impl Report {
    /// The name of each rule that fired, in alphabetical order, and how often it did.
    #[doc = example!(
        "let report = mirfold::Pass::FoldOperands.run(&mut function)?;"
        r#"assert!(report.rules().any(|rule| rule == ("inline-constant", 1)));"#
    )]
    pub fn rules(&self) -> impl Iterator<Item = (&str, usize)> {
        self.counts.iter().map(|(name, &count)| (name.as_str(), count))
    }

    /// The instructions that were illegal in the input, and so were left alone.
    #[doc = example!(
        r#"builder.define("vgpr_32", "V_ADD_U32_e64", &[1000.into(), 1.into(), 0.into()])?;"#
        "let report = mirfold::Pass::FoldOperands.run(&mut builder.finish()?)?;"
        r#"assert!(report.warnings()[0].message().contains("no literal on gfx900"));"#
    )]
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// How many rewrites there were. One may count for several rules.
    #[doc = example!("assert_eq!(mirfold::Pass::FoldOperands.run(&mut function)?.rewrites(), 2);")]
    pub fn rewrites(&self) -> usize {
        self.rewrites
    }

    /// Each [`Rewrite`] in order, if [`Options::traces`](crate::Options::traces) asked for them.
    pub fn trace(&self) -> &[Rewrite] {
        &self.trace
    }

    /// Each [`Leftover`], if [`Options::explains`](crate::Options::explains) asked for them.
    pub fn leftovers(&self) -> &[Leftover] {
        &self.leftovers
    }

    /// Adds another report to this one.
    #[doc = example!(
        "let mut report = mirfold::Pass::FoldOperands.run(&mut function.clone())?;"
        "report.merge(mirfold::Pass::FoldOperands.run(&mut function)?);"
        r#"assert!(report.rules().any(|rule| rule == ("inline-constant", 2)));"#
    )]
    pub fn merge(&mut self, other: Self) {
        for (name, count) in other.counts {
            *self.counts.entry(name).or_default() += count;
        }
        self.rewrites += other.rewrites;
        self.warnings.extend(other.warnings);
        self.trace.extend(other.trace);
        self.leftovers.extend(other.leftovers);
    }

    /// How often the rule of this name fired.
    pub(crate) fn count(&self, name: &str) -> usize {
        self.counts.get(name).copied().unwrap_or(0)
    }

    pub(super) fn add(&mut self, name: &str, count: usize) {
        *self.counts.entry(name.to_owned()).or_default() += count;
    }
}

/// A tested example in which `leftover` is a 1000 that a multiplication cannot take.
macro_rules! leftover_example {
    ($line:literal) => {
        example!(
            r#"# let text = text.replace("B32 7", "B32 1000").replace("ADD_U32_e64 %1, %0, 0", "MUL_LO_U32_e64 %1, %0");"#
            "# let function = mirfold::MirFile::parse(&text)?.function(0, &target)?;"
            "// Line 6: %1:sreg_32 = S_MOV_B32 1000"
            "// Line 7: %2:vgpr_32 = V_MUL_LO_U32_e64 %1, %0, implicit $exec"
            "let leftover = &mirfold::explain(&function)?[0];"
            $line
        )
    };
}

/// A constant or a copy that stays in place, or a rewrite that matched and was refused.
#[doc = leftover_example!(r#"println!("{} stays: {}", leftover.register(), leftover.reason());"#)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leftover {
    pub(crate) register: String,
    pub(crate) definition_line: u32,
    pub(crate) use_line: u32,
    pub(crate) code: &'static str,
    pub(crate) reason: String,
}

impl Leftover {
    /// The register that holds the constant, the copy or the value that the rewrite is about, as the input spelt it.
    #[doc = leftover_example!(r#"assert_eq!(leftover.register(), "%1");"#)]
    pub fn register(&self) -> &str {
        &self.register
    }

    /// The line of the input that defines the register.
    #[doc = leftover_example!("assert_eq!(leftover.definition_line(), Some(6));")]
    pub fn definition_line(&self) -> Option<usize> {
        (self.definition_line > 0).then_some(self.definition_line as usize)
    }

    /// The line of the input that still reads it.
    #[doc = leftover_example!("assert_eq!(leftover.use_line(), Some(7));")]
    pub fn use_line(&self) -> Option<usize> {
        (self.use_line > 0).then_some(self.use_line as usize)
    }

    /// The kind of reason, such as `constant-bus`, for programs.
    #[doc = leftover_example!(r#"assert_eq!(leftover.code(), "no-literal");"#)]
    pub fn code(&self) -> &str {
        self.code
    }

    /// The reason, such as "the constant bus is taken by %4", for people.
    #[doc = leftover_example!(r#"assert!(leftover.reason().contains("no literal on gfx900"));"#)]
    pub fn reason(&self) -> &str {
        &self.reason
    }
}
