//! A comparison as one page of HTML, which needs no other file. Its script makes text nodes of all that it is given.

use imara_diff::{Algorithm, Diff, InternedInput};
use serde_json::{Value, json};

use super::assembly::Line;
use super::{Pair, Unit, as_json, table};

const TEMPLATE: &str = include_str!("page.html");

/// `percent` is the loss of slots that is tolerated.
pub(crate) fn of_units(units: &[Unit], percent: f64) -> String {
    let mut data = as_json(units, percent);
    data["summary"] = table::summary(units, percent).into();
    for (index, unit) in units.iter().enumerate() {
        for (position, pair) in unit.pairs.iter().enumerate() {
            data["compilations"][index]["functions"][position]["rows"] = side_by_side(pair).into();
        }
    }
    // No name can then end the element that holds the data.
    TEMPLATE.replace("{{data}}", &data.to_string().replace('<', "\\u003c"))
}

/// Rows of two lines, each with its depth of loops. Lines are matched by their mnemonics, since most registers differ.
fn side_by_side(pair: &Pair) -> Vec<Value> {
    let [before, after] = pair.sides.each_ref().map(|function| &function.lines[..]);
    let mut input = InternedInput::default();
    input.update_before(before.iter().map(first_word));
    input.update_after(after.iter().map(first_word));
    let diff = Diff::compute(Algorithm::Myers, &input);

    let mut rows = Vec::new();
    let (mut left, mut right) = (0, 0);
    while left < before.len() || right < after.len() {
        let is_removed = left < before.len() && diff.is_removed(left as u32);
        let is_added = right < after.len() && diff.is_added(right as u32);
        let is_changed = is_removed || is_added;
        let take = |lines: &[Line], next: &mut usize, is_taken: bool| {
            let line = lines.get(*next).filter(|_| is_taken)?;
            *next += 1;
            Some(json!([line.text, line.depth]))
        };
        let cells =
            [take(before, &mut left, is_removed || !is_changed), take(after, &mut right, is_added || !is_changed)];
        rows.push(json!([cells[0], cells[1], is_changed]));
    }
    rows
}

fn first_word(line: &Line) -> &str {
    line.text.split_whitespace().next().unwrap_or_default()
}
