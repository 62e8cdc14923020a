//! Runs one function on given inputs, and lists what it did.

use std::fmt;

use super::decode::{Setting, decode};
use super::display::{cannot_run, hexadecimal, label, quote};
use super::inputs::{Hints, Inputs};
use super::lanes::{Partial, Value, ones};
use super::machine::{Machine, Side};
use super::trace::{End, Event};
use crate::legality::check_runnable;
use crate::target::{Bank, PhysReg};
use crate::{Error, Function};

/// How many steps a run may take unless it is told otherwise.
pub(crate) const DEFAULT_FUEL: u64 = 10_000_000;

/// One run of a function on a whole wave, as `mirfold run` makes it. It needs the feature `check`.
#[doc = example!(
    r#"let execution = mirfold::Run::new(&function)?.exec(0b11).set("vgpr0", &[1, 2])?.execute();"#
    "let end = execution.side_effects().last().unwrap();"
    r#"assert_eq!(end.values().next(), Some(("%2", vec![Some(8), Some(9)])));"#
)]
#[derive(Clone, Debug)]
pub struct Run<'a> {
    function: &'a Function,
    seed: u64,
    exec: u64,
    fuel: u64,
    assignments: Vec<(PhysReg, Vec<u64>)>,
}

/// What a [`Run`] did. It displays as `mirfold run` lists it.
#[derive(Clone, Debug)]
pub struct Execution {
    side_effects: Vec<SideEffect>,
    obstacle: Option<String>,
}

/// A store, a call, a return or another side effect of a [`Run`].
#[derive(Clone, Debug)]
pub struct SideEffect {
    instruction: String,
    exec: u64,
    /// Each with its name and its width, and with one value if the lanes agree.
    words: Vec<(String, u32, Vec<Partial>)>,
}

impl<'a> Run<'a> {
    /// Starts with all lanes on. The function may be at any stage from instruction selection on.
    pub fn new(function: &'a Function) -> Result<Self, Error> {
        check_runnable(function)?;
        Ok(Self { function, seed: 0, exec: u64::MAX, fuel: DEFAULT_FUEL, assignments: Vec::new() })
    }

    /// Chooses the contents of memory, and of the registers that are not set.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The mask of active lanes. Bits beyond the wave are ignored.
    #[must_use]
    pub fn exec(self, exec: u64) -> Self {
        Self { exec, ..self }
    }

    /// How many steps the run may take. An instruction takes a few.
    #[must_use]
    pub fn fuel(self, fuel: u64) -> Self {
        Self { fuel, ..self }
    }

    /// Gives a physical register of up to 64 bits its values on entry, which repeat across the lanes.
    pub fn set(mut self, name: &str, values: &[u64]) -> Result<Self, Error> {
        let target = self.function.target();
        let (register, bits) = self.register(name)?;
        let room = if target.registers().bank(register) == Bank::Scalar { 1 } else { target.wave_size() as usize };
        if !(1..=room).contains(&values.len()) {
            return Err(Error::invalid_argument(format!("there are {} values, and room for {room}", values.len())));
        }
        if let Some(value) = values.iter().find(|&&value| value > ones(bits)) {
            return Err(Error::invalid_argument(format!("{value:#x} is no number of {bits} bits")));
        }
        self.assignments.push((register, values.to_vec()));
        Ok(self)
    }

    /// A register that can be set, and its width.
    pub(crate) fn register(&self, name: &str) -> Result<(PhysReg, u32), Error> {
        let target = self.function.target();
        let name = name.trim().trim_start_matches('$');
        let fault = match target.registers().find(name) {
            None => format!("unknown register `{name}`"),
            Some(register) if register.bits() > 64 => "set a wide register in parts of up to 64 bits".to_owned(),
            Some(register) if target.roles().exec.is_some_and(|exec| exec.overlaps(register)) => {
                "the mask of active lanes has a setting of its own, `exec`".to_owned()
            }
            Some(register) if Some(register) == target.roles().condition => return Ok((register, 1)),
            Some(register) => return Ok((register, register.bits().into())),
        };
        Err(Error::invalid_argument(fault))
    }

    /// Runs the function.
    pub fn execute(&self) -> Execution {
        let Self { function, seed, exec, fuel, .. } = *self;
        let program = decode(function, &Setting::for_listing(function));
        let hints = Hints::of(&[&program]);
        let inputs = Inputs::small(&hints, super::hash::mix(seed), exec & ones(function.target().wave_size()));
        let mut machine = Machine::new(function, &program, Side::Before);
        machine.reset(&inputs);
        for (register, values) in &self.assignments {
            assign(&mut machine, *register, values);
        }
        let obstacle = match machine.run(&inputs, fuel, &mut ()) {
            End::Returned => None,
            End::OutOfFuel => Some(format!("it didn't end within {fuel} steps")),
            End::Undefined(inst) => Some(format!("{} depends on an undefined value", quote(function, inst))),
            End::Unsupported(inst) => Some(cannot_run(&machine, inst)),
        };
        let side_effects = machine.trace.events.iter().map(|event| SideEffect::new(&machine, event)).collect();
        Execution { side_effects, obstacle }
    }
}

fn assign(machine: &mut Machine, register: PhysReg, values: &[u64]) {
    let wave = ones(machine.function.target().wave_size());
    let mut value = Value::default();
    for &(word, place) in machine.program.physicals.iter().filter(|entry| entry.0.overlaps(register)) {
        let shift = 16 * word.first.saturating_sub(register.first);
        value.set_each(wave, |lane| (values[lane % values.len()] >> shift).into());
        let part = place.part(16 * u32::from(register.first.saturating_sub(word.first)), register.bits().into());
        machine.registers.write(part, &value, wave);
    }
}

impl Execution {
    /// In the order in which they happened. If the function got to its end, the last is its return.
    pub fn side_effects(&self) -> &[SideEffect] {
        &self.side_effects
    }

    /// Why the function didn't get to its end, if it didn't.
    pub fn obstacle(&self) -> Option<&str> {
        self.obstacle.as_deref()
    }
}

impl SideEffect {
    fn new(machine: &Machine, event: &Event) -> Self {
        let word = |column: &super::trace::Column| {
            let lanes = if column.uniform { 1 } else { event.exec.count_ones() as usize };
            let values = (0..lanes).map(|rank| machine.trace.value(column, rank)).collect();
            (label(machine, Some(event), column.shown), column.shown.source.bits, values)
        };
        let words = machine.trace.columns(event).iter().map(word).collect();
        Self { instruction: quote(machine.function, event.inst), exec: event.exec, words }
    }

    /// The instruction, quoted, and its line if it has one.
    pub fn instruction(&self) -> &str {
        &self.instruction
    }

    /// The mask of active lanes.
    pub fn exec(&self) -> u64 {
        self.exec
    }

    /// The address, if it has one, and each word of its operands: a name, and the value in each active lane. A value with
    /// an undefined bit is `None`.
    pub fn values(&self) -> impl Iterator<Item = (&str, Vec<Option<u64>>)> {
        self.words.iter().map(|(name, _, values)| {
            let lanes = values.iter().cycle().take(self.exec.count_ones() as usize);
            (name.as_str(), lanes.map(|value| (value.undefined == 0).then_some(value.bits)).collect())
        })
    }
}

impl fmt::Display for Execution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for SideEffect { instruction, exec, words } in &self.side_effects {
            writeln!(f, "{instruction} with exec={exec:#x}")?;
            for (name, bits, values) in words {
                let mut values: Vec<String> = values.iter().map(|&value| hexadecimal(value, *bits)).collect();
                if values.iter().all(|value| *value == values[0]) {
                    values.truncate(1);
                }
                writeln!(f, "  {name} = {}", values.join(" "))?;
            }
        }
        Ok(())
    }
}
