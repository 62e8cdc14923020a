//! Shrinks a generated function for as long as it shows its fault.
//!
//! Starting llc takes as long as compiling several functions, so candidates are judged in batches. A round tries
//! each edit of one sort alone, and then keeps as many of the harmless ones together as it can.

use std::cell::RefCell;
use std::io;

use hashbrown::HashSet;

use super::function::{Function, Operation, Statement, Value};
use super::types::Type;
use crate::tools::shrink::shrink;

/// Each names a statement or a PHI by its id, and does nothing once that has gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Edit {
    /// For an operation without a result.
    Remove(u32),
    /// An if becomes one of its arms, and a loop its first trip.
    Flatten(u32, usize),
    DropBreak(u32),
    /// An operation's users take its operand at this position, or a PHI's users its first input.
    Bypass(u32, usize),
    /// An operation becomes a load.
    MakeInput(u32),
    /// The users of a value take 0.
    MakeZero(u32),
    DropReturn,
    DropAttributes,
}

/// Each lists the edits of one sort.
const SORTS: [fn(&mut Function) -> Vec<Edit>; 4] = [removals, inputs, bypasses, zeros];

/// `fails` says for each of some functions, which have different names, whether it still shows the fault.
pub(super) fn reduce(
    mut function: Function,
    mut fails: impl FnMut(&[&Function]) -> io::Result<Vec<bool>>,
) -> io::Result<Function> {
    let name = function.name.clone();
    let mut judge = |mut candidates: Vec<Function>| {
        for (index, candidate) in candidates.iter_mut().enumerate() {
            candidate.name = format!("{name}_{index}");
        }
        fails(&candidates.iter().collect::<Vec<_>>())
    };
    loop {
        // An edit that has lost the fault gets its next chance in the next round.
        let harmful = RefCell::new(HashSet::new());
        let edits_of_sort = |function: &Function, sort: usize| {
            let mut edits = SORTS.get(sort)?(&mut function.clone());
            edits.retain(|&edit| !harmful.borrow().contains(&edit) && edited(function, edit) != *function);
            Some(edits)
        };
        let keep_harmless = |function: &Function, edits: Vec<Edit>| {
            let verdicts = judge(edits.iter().map(|&edit| edited(function, edit)).collect())?;
            // The first harmless edit alone, the first two, and so on.
            let mut together: Vec<Function> = Vec::new();
            for (edit, still_fails) in edits.into_iter().zip(verdicts) {
                if still_fails {
                    together.push(edited(together.last().unwrap_or(function), edit));
                } else {
                    harmful.borrow_mut().insert(edit);
                }
            }
            let last_kept = judge(together.clone())?.iter().rposition(|&fails| fails);
            Ok(last_kept.map(|position| together.swap_remove(position)))
        };
        if !shrink(&mut function, edits_of_sort, keep_harmless)? {
            return Ok(function);
        }
    }
}

fn list(function: &mut Function, mut edits_of: impl FnMut(&Statement) -> Vec<Edit>) -> Vec<Edit> {
    let mut edits = Vec::new();
    // Later statements come first, since earlier ones go with them.
    function.visit_regions(&mut |region| edits.extend(region.iter().rev().flat_map(&mut edits_of)));
    edits
}

fn removals(function: &mut Function) -> Vec<Edit> {
    let mut edits = list(function, |statement| match statement {
        Statement::Operation(operation) if operation.result.is_none() => vec![Edit::Remove(operation.id)],
        Statement::Operation(_) => Vec::new(),
        Statement::If(branch) => vec![Edit::Flatten(branch.id, 1), Edit::Flatten(branch.id, 0)],
        Statement::Loop(repeated) => vec![Edit::Flatten(repeated.id, 0), Edit::DropBreak(repeated.id)],
    });
    edits.extend([Edit::DropReturn, Edit::DropAttributes]);
    edits
}

fn inputs(function: &mut Function) -> Vec<Edit> {
    list(function, |statement| match statement {
        Statement::Operation(operation) if operation.result.is_some() && !operation.operands.is_empty() => {
            vec![Edit::MakeInput(operation.id)]
        }
        _ => Vec::new(),
    })
}

fn bypasses(function: &mut Function) -> Vec<Edit> {
    list(function, |statement| match statement {
        Statement::Operation(operation) => {
            let positions =
                (0..operation.operands.len()).filter(|&at| Some(operation.operands[at].ty) == operation.result);
            positions.map(|position| Edit::Bypass(operation.id, position)).collect()
        }
        Statement::If(_) => Vec::new(),
        Statement::Loop(repeated) => repeated.phis.iter().map(|phi| Edit::Bypass(phi.id, 0)).collect(),
    })
}

fn zeros(function: &mut Function) -> Vec<Edit> {
    list(function, |statement| match statement {
        Statement::Operation(operation) => vec![Edit::MakeZero(operation.id)],
        Statement::If(branch) => branch.phis.iter().map(|phi| Edit::MakeZero(phi.id)).collect(),
        Statement::Loop(_) => Vec::new(),
    })
}

fn edited(function: &Function, edit: Edit) -> Function {
    let mut function = function.clone();
    // The ids of values, and what takes their places.
    let mut replacements: Vec<(u32, Value)> = Vec::new();
    match edit {
        Edit::DropReturn => function.returned = None,
        // The others say how large a workgroup may be, which addresses rely on.
        Edit::DropAttributes => function.attributes.retain(|attribute| attribute.contains("work-group")),
        Edit::MakeZero(id) => function.visit_operands(|operand| {
            if *operand == Value::named(id, operand.ty) {
                *operand = Value::zero(operand.ty);
            }
        }),
        _ => function.visit_regions(&mut |region| {
            for statement in std::mem::take(region) {
                region.extend(edit_statement(statement, edit, &mut replacements));
            }
        }),
    }
    for (id, replacement) in replacements {
        function.visit_operands(|operand| {
            if *operand == Value::named(id, operand.ty) {
                operand.clone_from(&replacement);
            }
        });
    }
    while remove_unused(&mut function) {}
    function
}

/// Returns what takes the statement's place.
fn edit_statement(statement: Statement, edit: Edit, replacements: &mut Vec<(u32, Value)>) -> Vec<Statement> {
    match (statement, edit) {
        (Statement::Operation(operation), Edit::Remove(id)) if operation.id == id => Vec::new(),
        (Statement::Operation(operation), Edit::Bypass(id, position))
            if operation.id == id && position < operation.operands.len() =>
        {
            replacements.push((id, operation.operands[position].clone()));
            Vec::new()
        }
        (Statement::Operation(Operation { id, result: Some(ty), .. }), Edit::MakeInput(edited)) if id == edited => {
            vec![Statement::Operation(Operation::input(id, ty, 8 * id, false))]
        }
        (Statement::If(mut branch), Edit::Flatten(id, arm)) if branch.id == id => {
            replacements.extend(branch.phis.iter().map(|phi| (phi.id, phi.inputs[arm].clone())));
            std::mem::take(&mut branch.arms[arm])
        }
        (Statement::Loop(repeated), Edit::Flatten(id, _)) if repeated.id == id => {
            replacements.push((id, Value::zero(Type::I32)));
            replacements.extend(repeated.phis.iter().map(|phi| (phi.id, phi.inputs[0].clone())));
            repeated.parts.concat()
        }
        (Statement::Loop(mut repeated), Edit::DropBreak(id)) if repeated.id == id => {
            repeated.break_condition = None;
            vec![Statement::Loop(repeated)]
        }
        (Statement::Loop(repeated), Edit::Bypass(id, _)) => {
            let bypassed = repeated.phis.iter().filter(|phi| phi.id == id);
            replacements.extend(bypassed.map(|phi| (id, phi.inputs[0].clone())));
            vec![Statement::Loop(repeated)]
        }
        (statement, _) => vec![statement],
    }
}

/// Says whether there was a value without a use.
fn remove_unused(function: &mut Function) -> bool {
    let mut used = HashSet::new();
    function.visit_operands(|operand| {
        used.insert(operand.text.clone());
    });
    let mut has_removed = false;
    let mut keeps = |value: Option<Value>| {
        let is_needed = value.is_none_or(|value| used.contains(&value.text));
        has_removed |= !is_needed;
        is_needed
    };
    function.visit_regions(&mut |region| {
        region.retain_mut(|statement| {
            match statement {
                Statement::Operation(operation) => return keeps(operation.value()),
                Statement::If(branch) => branch.phis.retain(|phi| keeps(Some(phi.value()))),
                Statement::Loop(repeated) => repeated.phis.retain(|phi| keeps(Some(phi.value()))),
            }
            true
        });
    });
    has_removed
}
