//! What the copied fields of a function's document declare. Few functions need this, so it is parsed on demand.

use serde::Deserialize;

use crate::mir::{Error, FrameIndex, Function, Operand};
use crate::target::PhysReg;
use crate::yaml;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Declarations {
    tracks_reg_liveness: String,
    stack: Option<Vec<StackObject>>,
    fixed_stack: Option<Vec<StackObject>>,
    machine_function_info: Option<Reserved>,
}

#[derive(Deserialize)]
struct StackObject {
    id: u32,
    #[serde(default)]
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reserved {
    frame_offset_reg: String,
    stack_ptr_offset_reg: String,
    long_branch_reserved_reg: String,
    #[serde(rename = "sgprForEXECCopy")]
    exec_copy: String,
    #[serde(rename = "vgprForAGPRCopy")]
    accumulator_copy: String,
    wwm_reserved_regs: Vec<String>,
}

impl Declarations {
    pub fn of(function: &Function) -> Result<Self, Error> {
        let Some(kept) = &function.kept_fields else {
            let [stack, fixed_stack] = [function.stack_objects.len(), function.fixed_stack_objects.len()]
                .map(|count| Some((0..count as u32).map(|id| StackObject { id, name: String::new() }).collect()));
            return Ok(Self { stack, fixed_stack, ..Self::default() });
        };
        let malformed = |error: yaml::YamlError| format!("the fields of `{}`: {}", function.name(), error.cause);
        yaml::parse(&[&*kept.before, &kept.after].concat()).map_err(|error| Error::new(function.line, malformed(error)))
    }

    /// llc reads the booleans of YAML 1.1.
    pub fn tracks_liveness(&self) -> bool {
        ["true", "yes", "on", "y"].iter().any(|word| word.eq_ignore_ascii_case(&self.tracks_reg_liveness))
    }

    /// The registers that are set aside for the whole function, and so are always live.
    pub fn reserved(&self, function: &Function) -> Vec<PhysReg> {
        let names = self.machine_function_info.iter().flat_map(|it| {
            let single = [
                &it.frame_offset_reg,
                &it.stack_ptr_offset_reg,
                &it.long_branch_reserved_reg,
                &it.exec_copy,
                &it.accumulator_copy,
            ];
            single.into_iter().chain(&it.wwm_reserved_regs)
        });
        let find = |name: &String| function.target().registers().find(name.strip_prefix('$')?);
        names.filter_map(find).chain(function.scratch_resource).collect()
    }
}

/// Checks that each frame index names a declared object, and by its own name if by any.
pub(super) fn check_frame_indexes(function: &Function) -> Result<(), Error> {
    let indexes_of = |inst| {
        function
            .operands(inst)
            .iter()
            .filter_map(move |it| if let &Operand::FrameIndex(index) = it { Some((inst, index)) } else { None })
    };
    let mut uses = function.all_insts().flat_map(indexes_of).peekable();
    if uses.peek().is_none() {
        return Ok(());
    }
    let Declarations { stack, fixed_stack, .. } = Declarations::of(function)?;
    let named = |(objects, fixed): (Option<Vec<StackObject>>, bool)| {
        objects.into_iter().flatten().map(move |object| (FrameIndex { id: object.id, fixed }, object.name))
    };
    let names: hashbrown::HashMap<_, _> = [(stack, false), (fixed_stack, true)].into_iter().flat_map(named).collect();
    uses.try_for_each(|(inst, index)| {
        let (prefix, key) = if index.fixed { ("fixed-stack", "fixedStack") } else { ("stack", "stack") };
        let written = function.frame_names.get(&index).map_or("", |&name| function.text(name));
        let fault = match names.get(&index) {
            None => format!("is not declared under `{key}`"),
            Some(name) if !written.is_empty() && written != name => format!("is not called `{written}`"),
            Some(_) => return Ok(()),
        };
        Err(function.error_at(inst, format!("%{prefix}.{} {fault}", index.id)))
    })
}
