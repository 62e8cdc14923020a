//! Describes how two runs differ.

use std::fmt;

use serde::Serialize;

use super::cause::{self, Moment, Origin};
use super::mismatch::{Kind, Mismatch};
use super::value_log::ExtraLoad;
use crate::interp::display::{hexadecimal, label, quote};
use crate::interp::inputs::Inputs;
use crate::interp::lanes::Partial;
use crate::interp::machine::{Machine, value_on_entry};
use crate::interp::memory::Stored;
use crate::interp::program::{Program, Space};
use crate::mir::{Inst, Reg};

const SHOWN_INPUTS: usize = 24;

/// How a function differs from the one that it should equal, on one input. `Display` alone puts it into words.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    #[serde(flatten)]
    symptom: Symptom,
    /// `None` for what only the second function does.
    before: Option<Observation>,
    after: Observation,
    inputs: Witness,
    /// The instruction of `cause` in the first function.
    likely_cause: Option<String>,
    cause: Option<Cause>,
    /// In each function, the instruction of the cause, or else that of the symptom.
    #[serde(skip)]
    pub(crate) insts: [Option<Inst>; 2],
    /// That of the second of those.
    #[serde(skip)]
    pub(crate) faulty_opcode: Option<String>,
}

/// The first value that differs on the way to the symptom, with the instruction that gives it in each function.
#[derive(Clone, Debug, Serialize)]
struct Cause {
    before: Observation,
    after: Observation,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Symptom {
    SideEffects,
    Endless,
    ActiveLanes,
    /// `seen_by` is the side effect that shows the memory to others, if the function has not ended by then.
    Memory {
        space: &'static str,
        address: String,
        seen_by: Option<String>,
    },
    Value {
        operand: String,
        per_lane: bool,
    },
    ExtraLoad,
}

/// What one of the functions did. Numbers are hexadecimal text, since some of their digits may be undefined.
#[derive(Clone, Debug, Default, Serialize)]
struct Observation {
    value: Option<String>,
    /// `None` if it did nothing.
    instruction: Option<String>,
}

/// The inputs that show the difference.
#[derive(Clone, Debug, Serialize)]
struct Witness {
    run: u32,
    exec: String,
    lane: usize,
    /// Each live-in's name, and its value in that lane.
    registers: Vec<(String, String)>,
}

impl Difference {
    /// `traced` are the machines' functions, decoded to report each operand.
    pub(super) fn new(
        machines: [&Machine; 2],
        traced: &[Program; 2],
        mismatch: &Mismatch,
        inputs: &Inputs,
        run: u32,
    ) -> Self {
        let events = mismatch.events_of(machines);
        let mut sides = [0, 1].map(|side| Observation {
            value: None,
            instruction: events[side].map(|event| quote(machines[side].function, event.inst)),
        });
        let mut lane = inputs.exec.trailing_zeros() as usize;
        let mut moments: [Option<Moment>; 2] = events.map(|event| Some((event?.inst?, event?.progress)));
        let symptom = match mismatch.kind {
            Kind::Operation => Symptom::SideEffects,
            Kind::Endless => Symptom::Endless,
            Kind::Exec => {
                for (side, event) in sides.iter_mut().zip(events) {
                    side.value = Some(format!("{:#x}", event.map_or(0, |event| event.exec)));
                }
                Symptom::ActiveLanes
            }
            Kind::Memory { cell, stored } => {
                lane = cell.lane.into();
                moments = stored.map(|stored| Some((stored?.writer.inst?, stored?.writer.progress.into())));
                let seen_by = sides[0].instruction.take();
                sides = [0, 1].map(|side| Observation::of_store(machines[side], stored[side]));
                let space = match cell.space {
                    Space::Local => "local",
                    Space::Private | Space::Spill => "private",
                    Space::Global | Space::Constant => "global",
                };
                Symptom::Memory { space, address: format!("{:#x}", cell.address), seen_by }
            }
            Kind::Value { shown, lane: own_lane, values, .. } => {
                lane = own_lane.unwrap_or(lane);
                for (side, value) in sides.iter_mut().zip(values) {
                    side.value = Some(hexadecimal(value, shown.source.bits));
                }
                Symptom::Value { operand: label(machines[0], events[0], shown), per_lane: own_lane.is_some() }
            }
        };
        // Two different side effects have nothing to do with each other.
        let symptoms = if matches!(symptom, Symptom::SideEffects) { [None; 2] } else { moments };
        let origins = cause::find(machines, traced, inputs, lane, symptoms);
        let cause = origins.map(|[before, after]| Cause {
            before: Observation::of_origin(machines[0], before),
            after: Observation::of_origin(machines[1], after),
        });
        let insts =
            [0, 1].map(|side| origins.map(|origins| origins[side].inst).or(moments[side].map(|moment| moment.0)));
        let [before, after] = sides;
        Self {
            symptom,
            before: Some(before),
            after,
            inputs: Witness::new(machines[0], inputs, run, lane),
            likely_cause: cause.as_ref().and_then(|cause| cause.before.instruction.clone()),
            cause,
            insts,
            faulty_opcode: opcode_name(machines[1], insts[1]),
        }
    }

    pub(super) fn extra_load([before, after]: [&Machine; 2], load: ExtraLoad, inputs: &Inputs, run: u32) -> Self {
        Self {
            symptom: Symptom::ExtraLoad,
            before: None,
            after: Observation {
                value: Some(format!("{:#x}", load.address)),
                instruction: Some(quote(after.function, load.inst)),
            },
            inputs: Witness::new(before, inputs, run, load.lane),
            likely_cause: None,
            cause: None,
            insts: [None, load.inst],
            faulty_opcode: opcode_name(after, load.inst),
        }
    }

    fn write_summary(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lane = self.inputs.lane;
        match &self.symptom {
            Symptom::SideEffects => write!(f, "the side effects differ"),
            Symptom::Endless => write!(f, "the second function doesn't end"),
            Symptom::ActiveLanes => write!(f, "the active lanes differ"),
            Symptom::Memory { space, address, seen_by } => {
                let when = seen_by.as_ref().map_or(String::new(), |instruction| format!(" by {instruction}"));
                write!(f, "{space} memory at {address} differs in lane {lane}{when}")
            }
            Symptom::Value { operand, per_lane: true } => write!(f, "{operand} differs in lane {lane}"),
            Symptom::Value { operand, per_lane: false } => write!(f, "{operand} differs"),
            Symptom::ExtraLoad => write!(f, "the second function reads memory that the first doesn't"),
        }
    }

    fn write_side(&self, f: &mut fmt::Formatter<'_>, title: &str, side: &Observation) -> fmt::Result {
        write!(f, "\n  {title:8}")?;
        if matches!(self.symptom, Symptom::ExtraLoad) {
            write!(f, "address ")?;
        }
        if let Some(value) = &side.value {
            write!(f, "{value} at ")?;
        }
        let nothing = if matches!(self.symptom, Symptom::Memory { .. }) { "nothing is stored" } else { "nothing more" };
        f.write_str(side.instruction.as_deref().unwrap_or(nothing))
    }
}

fn opcode_name(machine: &Machine, inst: Option<Inst>) -> Option<String> {
    Some(machine.function.target().opcode_name(machine.function.opcode(inst?)).to_owned())
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_summary(f)?;
        if let Some(before) = &self.before {
            self.write_side(f, "before:", before)?;
        }
        self.write_side(f, "after:", &self.after)?;
        let Witness { run, exec, lane, registers } = &self.inputs;
        write!(f, "\n  inputs: run {run}, exec={exec}; in lane {lane}:")?;
        for (name, value) in registers {
            write!(f, " {name}={value}")?;
        }
        if let Some(Cause { before, after }) = &self.cause {
            for (title, side) in [("cause:", before), ("became:", after)] {
                write!(f, "\n  {title:8}{}", side.instruction.as_deref().unwrap_or_default())?;
                if let Some(value) = &side.value {
                    write!(f, ", which gives {value}")?;
                }
            }
        }
        Ok(())
    }
}

impl Observation {
    fn of_origin(machine: &Machine, origin: Origin) -> Self {
        let value = origin.value.map(|(value, bits)| hexadecimal(value, bits));
        Self { value, instruction: Some(quote(machine.function, Some(origin.inst))) }
    }

    /// Bytes that were not stored show as undefined.
    fn of_store(machine: &Machine, stored: Option<Stored>) -> Self {
        let Some(Stored { bits, undefined, written, writer, .. }) = stored else { return Self::default() };
        let value = hexadecimal(Partial { bits: bits.into(), undefined: (undefined | !written).into() }, 32);
        Self { value: Some(value), instruction: Some(quote(machine.function, writer.inst)) }
    }
}

impl Witness {
    fn new(machine: &Machine, inputs: &Inputs, run: u32, lane: usize) -> Self {
        let function = machine.function;
        let arguments = machine.program.arguments.iter();
        let shown = arguments.filter(|entry| !function.target().registers().is_special(entry.0)).take(SHOWN_INPUTS);
        let mut registers = Vec::new();
        for &(register, place) in shown {
            let name = function.describe(Reg::Physical(register));
            let value = value_on_entry(function, inputs, register, machine.program.usages.of(place), lane);
            registers.push((name[1..].to_owned(), format!("{value:#x}")));
        }
        Self { run, exec: format!("{:#x}", inputs.exec), lane, registers }
    }
}
