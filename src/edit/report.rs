//! What a pass did, and what it left.

use super::Rule;
use crate::mir::Error;

/// What one or more runs of a pass did.
#[doc = example!(
    "let report = mirfold::Pass::FoldOperands.run(&mut function)?;"
    "for (rule, count) in report.rules() {"
    r#"    println!("{count:6} {rule}");"#
    "}"
)]
#[derive(Clone, Debug)]
pub struct Report {
    counts: [usize; Rule::ALL.len()],
    pub(crate) warnings: Vec<Error>,
}

impl Default for Report {
    fn default() -> Self {
        Self { counts: [0; Rule::ALL.len()], warnings: Vec::new() }
    }
}

impl Report {
    /// The name of each rule that fired, and how often it did.
    #[doc = example!(
        "let report = mirfold::Pass::FoldOperands.run(&mut function)?;"
        r#"assert!(report.rules().any(|rule| rule == ("inline-constant", 1)));"#
    )]
    pub fn rules(&self) -> impl Iterator<Item = (&'static str, usize)> {
        Rule::ALL.iter().map(|&rule| (rule.name(), self.count(rule))).filter(|entry| entry.1 > 0)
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

    /// Adds another report to this one.
    #[doc = example!(
        "let mut report = mirfold::Pass::FoldOperands.run(&mut function.clone())?;"
        "report.merge(mirfold::Pass::FoldOperands.run(&mut function)?);"
        r#"assert!(report.rules().any(|rule| rule == ("inline-constant", 2)));"#
    )]
    pub fn merge(&mut self, other: Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(own, more)| *own += more);
        self.warnings.extend(other.warnings);
    }

    pub(crate) fn count(&self, rule: Rule) -> usize {
        self.counts[rule as usize]
    }

    #[inline]
    pub(crate) fn fired(&mut self, rule: Rule) {
        self.counts[rule as usize] += 1;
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

/// A use of a constant or a copy that stays in place.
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
    /// The register that holds the constant or the copy, as the input spelt it.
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
