//! Runs that follow a first one: that of the second function, and those that find out whether a mismatch counts.

use super::mismatch;
use super::options::CompareOptions;
use crate::interp::decode::{Results, Setting, decode};
use crate::interp::inputs::{Hints, Inputs};
use crate::interp::machine::{Machine, Side};
use crate::interp::memory::Aliasing;
use crate::interp::observer::Observer;
use crate::interp::program::{Effect, EventWord, Program};
use crate::interp::trace::End;
use crate::mir::{Function, VReg};

/// For up to this many branches on undefined values in a run, all ways are tried.
pub(super) const MAX_CHOICES: u32 = 6;

pub(super) fn decode_pair(
    before: &Function,
    after: &Function,
    results: Results,
    options: &CompareOptions,
) -> (Setting, [Program; 2]) {
    let mut setting = Setting::for_comparison(before, after, results);
    let second = decode(after, &setting);
    setting.is_just_selected = options.is_just_selected;
    let first = decode(before, &setting);
    (setting, [first, second])
}

/// Runs the second function as far as the first has got.
pub(super) fn follow(
    before: &Machine,
    end: End,
    after: &mut Machine,
    inputs: &Inputs,
    observer: &mut dyn Observer,
) -> End {
    // No machine pass changes a trip count, so far more steps than this mean a loop that `before` doesn't have.
    let mut allowance = 8 * (before.steps + after.program.step_count as u64) + 1000;
    if before.program.is_just_selected {
        // But `si-fix-sgpr-copies` makes waterfall loops, with up to one trip for each lane.
        allowance *= u64::from(after.function.target().wave_size());
    }
    after.reset(inputs);
    after.progress_limit = if end == End::Returned { u64::MAX } else { before.progress };
    after.run(inputs, allowance, observer)
}

/// Adds to a finished run's trace what its side's register of each pair holds.
pub(super) fn watch(machine: &mut Machine, pairs: &[(VReg, VReg)]) {
    for &(first, second) in pairs {
        let register = if machine.side == Side::Before { first } else { second };
        let place = machine.program.virtuals.get(register).copied().flatten();
        let words = (0..).zip(place.into_iter().flat_map(|place| place.words()));
        let shown = words.map(|(word, place)| EventWord { source: place.into(), operand: None, word }).collect();
        machine.show(&Effect::new(0, shown), None);
    }
}

/// Whether the first function may do what the second has done, if its branches on undefined values go other ways.
pub(super) fn agrees_another_way(
    before: &Machine,
    after: &Machine,
    after_end: End,
    inputs: &Inputs,
    watched: &[(VReg, VReg)],
) -> bool {
    let mut other = Machine::new(before.function, before.program, Side::Before);
    for flipped in 0..1 << MAX_CHOICES {
        other.flipped = flipped;
        other.reset(inputs);
        let end = other.run(inputs, 8 * (after.steps + before.program.step_count as u64), &mut ());
        if [end, after_end] == [End::Returned; 2] {
            watch(&mut other, watched);
        }
        if other.choices > MAX_CHOICES || mismatch::find([&other, after], [end, after_end], inputs).is_none() {
            return true;
        }
    }
    false
}

/// Repeats a run as if accesses that name different IR values never overlapped.
pub(super) fn agree_without_overlap(machines: [&Machine; 2], inputs: &Inputs) -> bool {
    let [mut before, mut after] = machines.map(|machine| Machine::new(machine.function, machine.program, machine.side));
    (before.memory.aliasing, after.memory.aliasing) = (Aliasing::ByName, Aliasing::ByName);
    before.reset(inputs);
    let end = before.run(inputs, 2 * machines[0].steps, &mut ());
    let other_end = follow(&before, end, &mut after, inputs, &mut ());
    mismatch::find([&before, &after], [end, other_end], inputs).is_none()
}

/// Whether an earlier stage leaves something undefined on these inputs, and allows what the second function has done.
/// A stage in between may show a stale register there, as if that were meant.
pub(super) fn is_allowed_by(
    origin: &Function,
    after: &Machine,
    inputs: &Inputs,
    hints: &Hints,
    options: &CompareOptions,
) -> bool {
    let (_, programs) = decode_pair(origin, after.function, Results::Unobserved, options);
    let mut first = Machine::new(origin, &programs[0], Side::Before);
    let mut second = Machine::new(after.function, &programs[1], Side::After);
    let saved = inputs.save();
    let inputs = saved.restore(hints);
    first.reset(&inputs);
    let end = first.run(&inputs, 8 * (after.steps + first.program.step_count as u64), &mut ());
    let other_end = follow(&first, end, &mut second, &inputs, &mut ());
    let is_open =
        matches!(end, End::Undefined(_)) || first.choices > 0 || (end == End::Returned && first.trace.has_undefined());
    is_open
        && (mismatch::find([&first, &second], [end, other_end], &inputs).is_none()
            || (first.choices > 0 && agrees_another_way(&first, &second, other_end, &inputs, &[])))
}

#[cfg(test)]
mod tests {
    use crate::check::{CompareOptions, Verdict, compare};
    use crate::mir::Operand;
    use crate::{Architecture, MirFile};

    #[test]
    fn a_watched_register_is_compared_on_the_way_that_an_undefined_branch_took() {
        let text = "name: f
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    S_CBRANCH_SCC1 %bb.2, implicit undef $scc
  bb.1:
    DS_WRITE_B32_gfx9 %0, %0, 0, 0, implicit $exec
  bb.2:
    S_ENDPGM 0
";
        let target = Architecture::amdgpu().target("gfx900", "").unwrap();
        let function = MirFile::parse(text).unwrap().functions(&target).next().unwrap().unwrap();
        let copy = function.all_insts().next().unwrap();
        let register = function.operands(copy).first().and_then(Operand::vreg).unwrap();
        let options = CompareOptions { watched: vec![(register, register)], runs: 16, ..CompareOptions::default() };
        assert!(matches!(compare(&function, &function, &options).verdict, Verdict::Equal));
    }
}
