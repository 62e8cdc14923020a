//! What a run did: its edits, for a host to repeat, and its remarks, for people.

use std::ffi::{c_char, CString};
use std::mem::MaybeUninit;

use mirfold::host::Edit;
use mirfold::{Function, Report};

use crate::boundary::{c_string, Result};
use crate::error::{MirfoldError, MirfoldErrorKind};
use crate::target::MIRFOLD_NONE;

/// What an edit does to its `subject`. Classes and contents are read from the function.
#[repr(u32)]
pub enum MirfoldEditKind {
    /// The register is new. These come in the order of their numbers.
    AddRegister,
    /// The register has another class.
    SetClass,
    /// The instruction is new, or has moved. It goes into `block`, behind the instruction `after` or at the start.
    Insert,
    /// The instruction has another opcode, other flags or other operands. Its memory operands stay. If only some
    /// operands differ, `after` has a bit for the position of each.
    Change,
    /// The instruction is gone.
    Remove,
    /// The block is no longer a successor of `block`.
    RemoveEdge,
    /// The block is gone. Earlier edits have removed its instructions and its edges.
    RemoveBlock,
    /// The edge from `block` to the block leads to the block `after` instead, with the same probability.
    RedirectEdge,
}

/// One step from the function as it was to the function as it is. A field that it has no use for is `MIRFOLD_NONE`.
#[repr(C)]
pub struct MirfoldEdit {
    pub kind: MirfoldEditKind,
    pub subject: u32,
    pub block: u32,
    pub after: u32,
}

/// What a remark is about. Later versions may add kinds.
#[repr(u32)]
pub enum MirfoldRemarkKind {
    /// An instruction was illegal in the input, and was left alone.
    Warning,
    /// A rewrite by the rules in `name`. Its `text` has a line for each instruction, after `- ` or `+ `.
    Rewrite,
    /// A register stays, for a reason whose code is `name`.
    Leftover,
    /// The rule `name` fired `count` times.
    Count,
    /// The interpreter found no difference, but could not decide.
    Undecided,
}

#[repr(C)]
pub struct MirfoldRemark {
    pub kind: MirfoldRemarkKind,
    /// That of the instruction, or 0.
    pub line: usize,
    pub count: usize,
    pub name: *const c_char,
    pub text: *const c_char,
}

/// What a run did.
pub struct MirfoldReport {
    rewrites: usize,
    edits: Vec<MirfoldEdit>,
    remarks: Vec<MirfoldRemark>,
    /// What the remarks point to.
    strings: Vec<CString>,
}

impl MirfoldReport {
    pub(crate) fn new(report: &Report, counts: bool) -> Self {
        let mut this =
            Self { rewrites: report.rewrites(), edits: Vec::new(), remarks: Vec::new(), strings: Vec::new() };
        for warning in report.warnings() {
            this.add(MirfoldRemarkKind::Warning, "", warning.message()).line = warning.line().unwrap_or(0);
        }
        for rewrite in report.trace() {
            let before = rewrite.before.iter().map(|line| format!("- {line}"));
            let after = rewrite.after.iter().map(|line| format!("+ {line}"));
            let text = before.chain(after).collect::<Vec<_>>().join("\n");
            this.add(MirfoldRemarkKind::Rewrite, &rewrite.rules.join(", "), &text).line = rewrite.line as usize;
        }
        for leftover in report.leftovers() {
            let text = format!("{} stays: {}", leftover.register(), leftover.reason());
            this.add(MirfoldRemarkKind::Leftover, leftover.code(), &text).line = leftover.use_line().unwrap_or(0);
        }
        if counts {
            for (rule, count) in report.rules() {
                this.add(MirfoldRemarkKind::Count, rule, "").count = count;
            }
        }
        this
    }

    pub(crate) fn add_undecided(&mut self, reason: String) {
        self.add(MirfoldRemarkKind::Undecided, "", &reason);
    }

    fn add(&mut self, kind: MirfoldRemarkKind, name: &str, text: &str) -> &mut MirfoldRemark {
        let name = self.keep(name);
        let text = self.keep(text);
        let index = self.remarks.len();
        self.remarks.push(MirfoldRemark { kind, line: 0, count: 1, name, text });
        &mut self.remarks[index]
    }

    /// The pointer is valid as long as the report is.
    fn keep(&mut self, string: &str) -> *const c_char {
        self.strings.push(c_string(string));
        self.strings[self.strings.len() - 1].as_ptr()
    }

    pub(crate) fn list_edits(&mut self, function: &Function, earlier: &Function) -> Result<()> {
        let edits = function.edits_since(earlier);
        self.edits.reserve(edits.len());
        let on = |kind, subject| MirfoldEdit { kind, subject, block: MIRFOLD_NONE, after: MIRFOLD_NONE };
        for edit in edits {
            self.edits.push(match edit {
                Edit::AddRegister(register) => on(MirfoldEditKind::AddRegister, register.into()),
                Edit::SetClass(register) => on(MirfoldEditKind::SetClass, register.into()),
                Edit::Insert { instruction, block, after } => MirfoldEdit {
                    block: block.into(),
                    after: after.map_or(MIRFOLD_NONE, u32::from),
                    ..on(MirfoldEditKind::Insert, instruction.into())
                },
                Edit::Change(instruction) => MirfoldEdit {
                    after: function.changed_operands(earlier, instruction).unwrap_or(MIRFOLD_NONE),
                    ..on(MirfoldEditKind::Change, instruction.into())
                },
                Edit::Remove(instruction) => on(MirfoldEditKind::Remove, instruction.into()),
                Edit::RemoveEdge(from, to) => {
                    MirfoldEdit { block: from.into(), ..on(MirfoldEditKind::RemoveEdge, to.into()) }
                }
                Edit::RedirectEdge { from, old, new } => MirfoldEdit {
                    block: from.into(),
                    after: new.into(),
                    ..on(MirfoldEditKind::RedirectEdge, old.into())
                },
                Edit::RemoveBlock(block) => on(MirfoldEditKind::RemoveBlock, block.into()),
                _ => return Err(MirfoldError::new(MirfoldErrorKind::Internal, format!("C has no form for {edit:?}"))),
            });
        }
        Ok(())
    }
}

fn lend<T>(items: Option<&Vec<T>>, count: Option<&mut MaybeUninit<usize>>) -> *const T {
    if let Some(count) = count {
        count.write(items.map_or(0, Vec::len));
    }
    items.map_or(std::ptr::null(), Vec::as_ptr)
}

/// How many rewrites there were.
#[no_mangle]
pub extern "C" fn mirfold_report_rewrites(report: Option<&MirfoldReport>) -> usize {
    report.map_or(0, |report| report.rewrites)
}

/// The edits, in an order in which a host can make them.
#[no_mangle]
pub extern "C" fn mirfold_report_edits(
    report: Option<&MirfoldReport>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const MirfoldEdit {
    lend(report.map(|report| &report.edits), count)
}

/// The remarks. Rewrites come in the order in which they were made.
#[no_mangle]
pub extern "C" fn mirfold_report_remarks(
    report: Option<&MirfoldReport>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const MirfoldRemark {
    lend(report.map(|report| &report.remarks), count)
}

#[no_mangle]
pub extern "C" fn mirfold_report_free(report: Option<Box<MirfoldReport>>) {
    drop(report);
}
