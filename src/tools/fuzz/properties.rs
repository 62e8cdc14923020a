//! What has to hold of mirfold's own passes, on any valid function.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::failure::{Failure, Kind};
use super::tracked;
use crate::MirFile;
use crate::check::{CompareOptions, Guesses, Verdict, compare};
use crate::mir::{Error, Function, Id, Inst, Operand, Reg, RegFlags, Uses, VReg};
use crate::passes::{Options, Pass, Pipeline, Report};
use crate::target::Opcode;

/// A generated function runs a few hundred instructions.
const FUEL: u64 = 20_000;

/// How a function fared.
pub(super) enum Outcome {
    Passed {
        output: Box<Function>,
        report: Box<Report>,
        /// Why the interpreter could not compare the values.
        undecided: Option<String>,
    },
    /// It was no valid input.
    Discarded(String),
    Failed(Failure),
}

impl Outcome {
    pub fn output(&self) -> Option<&Function> {
        if let Self::Passed { output, .. } = self { Some(output) } else { None }
    }
}

/// `Pass::run`, but for the tests of the fuzzer itself, which need passes with faults.
pub(super) type Runner = fn(Pass, &mut Function) -> Result<Report, Error>;

pub(super) fn judge(input: &Function, passes: &[Pass], runner: Runner) -> Outcome {
    catch_panic(|| check(input, passes, runner))
        .unwrap_or_else(|message| Err(Failure::new(Kind::Crash, message)))
        .unwrap_or_else(Outcome::Failed)
}

fn check(input: &Function, passes: &[Pass], runner: Runner) -> Result<Outcome, Failure> {
    check_round_trip(input)?;
    let mut output = input.clone();
    let report = Pipeline::new(passes, Options::default()).run_by(&mut output, |pass, function, _| {
        let report = run(runner, pass, function)?;
        let blame = |error| Failure::new(Kind::InvalidOutput, format!("after {}: {error}", pass.name()));
        verify(function).map_err(|error| blame(error).with_output(function))?;
        check_second_run(runner, pass, function)?;
        Ok::<_, Failure>(report)
    })?;
    let undecided = check_values(input, &output, check_tracked(input, &output)?, Guesses::Count)?;
    check_round_trip(&output)?;
    if input.all_insts().any(|inst| input.opcode(inst).is_debug()) {
        check_code_without_debug_values(input, &output, passes, runner)?;
        check_debug_values(input, &output)?;
    }
    Ok(Outcome::Passed { output: Box::new(output), report: Box::new(report), undecided })
}

/// The verifier, and the kill flags of the index register, which LLVM's passes read but its verifier doesn't check.
pub(super) fn verify(function: &Function) -> Result<(), Error> {
    crate::verify(function)?;
    let index = function.target().roles().index;
    for block in function.blocks() {
        let mut is_killed = false;
        for inst in function.insts(block) {
            let regs = function.operands(inst).iter().filter_map(Operand::as_reg);
            let reads = regs.filter(|reg| !reg.is_def() && reg.physical().is_some() && reg.physical() == index);
            if is_killed && reads.clone().next().is_some() {
                return Err(function.error_at(inst, "the index register is read after its `killed` use"));
            }
            is_killed |= reads.clone().any(|reg| reg.is(RegFlags::KILLED));
            is_killed &= !function.writes(inst, index);
        }
    }
    Ok(())
}

fn run(runner: Runner, pass: Pass, function: &mut Function) -> Result<Report, Failure> {
    runner(pass, function).map_err(|error| Failure::new(Kind::Refusal, format!("{}: {error}", pass.name())))
}

/// Returns the reason if the interpreter cannot tell.
pub(super) fn check_values(
    input: &Function,
    output: &Function,
    watched: Vec<(VReg, VReg)>,
    guesses: Guesses,
) -> Result<Option<String>, Failure> {
    match compare(input, output, &CompareOptions { fuel: FUEL, watched, guesses, ..CompareOptions::default() }).verdict
    {
        Verdict::Equal => Ok(None),
        Verdict::Undecided(reason) => Ok(Some(reason)),
        Verdict::Different(difference) => Err(Failure::new(Kind::WrongValue, difference).with_output(output)),
    }
}

/// Returns the pairs of registers for the interpreter to compare.
fn check_tracked(input: &Function, output: &Function) -> Result<Vec<(VReg, VReg)>, Failure> {
    let uses = Uses::new(output);
    let check = |vreg| {
        let reg = Reg::Virtual(vreg);
        let loss = match uses.def(vreg) {
            None => "definition",
            Some(_) if !input.banks(reg).contains(output.banks(reg)) => "bank",
            Some(_) => return Ok((vreg, vreg)),
        };
        Err(Failure::new(Kind::TrackedRegister, format!("{} has lost its {loss}", input.describe(reg)))
            .with_output(output))
    };
    tracked(input).into_iter().map(check).collect()
}

fn check_second_run(runner: Runner, pass: Pass, output: &Function) -> Result<(), Failure> {
    // The other passes weigh costs, which their own edits shift.
    if !matches!(pass, Pass::FoldOperands | Pass::DeadCode | Pass::LegalizeOperands) {
        return Ok(());
    }
    let mut again = output.clone();
    run(runner, pass, &mut again)?;
    if again.body_text() == output.body_text() {
        return Ok(());
    }
    let detail = format!("a second run of {} changes the function to:\n{}", pass.name(), again.body_text());
    Err(Failure::new(Kind::SecondRun, detail).with_output(output).expecting(again))
}

fn check_round_trip(function: &Function) -> Result<(), Failure> {
    let text = function.to_string();
    let failure = |detail: String| Failure::new(Kind::RoundTrip, detail).with_output(function);
    let parsed = MirFile::parse(&text).and_then(|file| file.function(0, function.target()));
    let parsed = parsed.map_err(|error| failure(format!("what was printed cannot be read: {error}")))?;
    if parsed.mode != function.mode || parsed.scratch_resource != function.scratch_resource {
        return Err(failure("the float mode or the scratch resource is read back as another".to_owned()));
    }
    match parsed.to_string() {
        again if again == text => Ok(()),
        again => Err(failure(format!("what was printed is read back as:\n{again}"))),
    }
}

pub(super) fn without_debug_values(function: &Function) -> Function {
    let mut bare = function.clone();
    for inst in function.all_insts().filter(|&inst| function.opcode(inst).is_debug()) {
        bare.remove(inst);
    }
    bare
}

fn check_code_without_debug_values(
    input: &Function,
    output: &Function,
    passes: &[Pass],
    runner: Runner,
) -> Result<(), Failure> {
    let mut bare = without_debug_values(input);
    Pipeline::new(passes, Options::default()).run_by(&mut bare, |pass, function, _| run(runner, pass, function))?;
    if bare.body_text() == without_debug_values(output).body_text() {
        return Ok(());
    }
    let detail = format!("without its debug values the function becomes:\n{}", bare.body_text());
    Err(Failure::new(Kind::DebugValues, detail).with_output(output).expecting(bare))
}

/// Turns each debug value that still names a register into a use, in both functions, and compares those.
fn check_debug_values(input: &Function, output: &Function) -> Result<(), Failure> {
    let Some(reader) = input.target().find_opcode("S_NOP") else { return Ok(()) };
    let mut before = input.clone();
    let mut after = output.clone();
    let uses = Uses::new(output);
    let is_debug_value = |&inst: &Inst| output.opcode(inst) == Opcode::DBG_VALUE;
    for inst in output.all_insts().filter(is_debug_value).filter(|&inst| inst.index() < input.inst_capacity()) {
        let [Some(&old), Some(&new)] = [input, output].map(|function| function.operands(inst)[0].as_reg()) else {
            continue;
        };
        // A register without a definition stands for no value.
        let is_comparable = input.bits(&old) == output.bits(&new) && !old.is(RegFlags::UNDEF);
        if is_comparable && new.vreg().is_some_and(|vreg| uses.def(vreg).is_some()) {
            for (function, mut reg) in [(&mut before, old), (&mut after, new)] {
                reg.flags = RegFlags::IMPLICIT;
                function.rewrite(inst, reader, &[Operand::Imm(0), Operand::Reg(reg)]);
            }
        }
    }
    check_values(&before, &after, Vec::new(), Guesses::Count).map(drop).map_err(|failure| {
        Failure::new(Kind::DebugValues, format!("one names a wrong value; as an S_NOP: {}", failure.detail))
            .with_output(output)
    })
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Returns a panic's message and place, and keeps them off the terminal.
pub(super) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if IS_CATCHING.get() { LAST_PANIC.set(info.to_string().replace('\n', " ")) } else { usual(info) }
        }));
    });
    let before = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(before);
    result.map_err(|_| LAST_PANIC.take())
}
