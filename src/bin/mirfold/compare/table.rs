//! A comparison as text.

use super::assembly::Figures;
use super::{Pair, Unit, all_pairs, mean_ratio, total_seconds, totals};

const TITLES: [&str; 10] =
    ["LLVM -> mirfold", "instructions", "slots", "bytes", "SGPRs", "VGPRs", "AGPRs", "spills", "scratch", "occupancy"];
/// A longer name has a line of its own, so that it does not push the figures of all others aside.
const NAME_WIDTH: usize = 44;

enum Row {
    Heading(String),
    Cells(Vec<String>),
}

fn row(name: &str, sides: [Figures; 2]) -> Row {
    let [before, after] = sides.map(|it| {
        [
            Some(it.instructions),
            Some(it.slots),
            it.bytes,
            it.sgprs,
            it.vgprs,
            it.agprs,
            it.spills,
            it.scratch,
            it.occupancy,
        ]
    });
    let show = |figure: Option<u64>| figure.map_or("-".to_owned(), |number| number.to_string());
    let mut cells = vec![name.to_owned()];
    for (old, new) in before.into_iter().zip(after) {
        cells.push(if old == new { show(old) } else { format!("{} -> {}", show(old), show(new)) });
    }
    Row::Cells(cells)
}

fn layout(rows: Vec<Row>) -> String {
    let rows: Vec<Row> = [Row::Cells(TITLES.map(str::to_owned).into())].into_iter().chain(rows).collect();
    let mut widths = [0; TITLES.len()];
    for row in &rows {
        let Row::Cells(cells) = row else { continue };
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.chars().count().min(NAME_WIDTH).max(*width);
        }
    }
    let mut text = String::new();
    for row in &rows {
        match row {
            Row::Heading(heading) => text += &format!("\n{heading}"),
            Row::Cells(cells) => {
                let (name, figures) = (&cells[0], &cells[1..]);
                let is_long = name.chars().count() > NAME_WIDTH;
                text +=
                    &if is_long { format!("{name}\n{:1$}", "", widths[0]) } else { format!("{name:0$}", widths[0]) };
                for (cell, width) in figures.iter().zip(&widths[1..]) {
                    text += &format!("  {cell:>width$}");
                }
            }
        }
        text.push('\n');
    }
    text
}

/// For the functions of one compilation.
pub(crate) fn of_functions(pairs: &[Pair]) -> String {
    let rows = pairs.iter().map(|pair| row(&pair.name, pair.figures()));
    layout(rows.chain([row("total", totals(pairs.iter()))]).collect())
}

/// `percent` is the loss of slots that is tolerated.
pub(crate) fn of_units(units: &[Unit], percent: f64) -> String {
    let mut rows = Vec::new();
    for unit in units.iter().filter(|unit| !unit.pairs.is_empty()) {
        let [before, after] = unit.seconds;
        rows.push(Row::Heading(format!("{} for {}, compiled in {before:.2} -> {after:.2} s", unit.file, unit.cpu)));
        for pair in &unit.pairs {
            rows.push(row(&format!("{} {}", if pair.loses(percent) { '!' } else { ' ' }, pair.name), pair.figures()));
        }
    }
    let [before, after] = total_seconds(units);
    rows.push(Row::Heading(format!("All files, compiled in {before:.2} -> {after:.2} s")));
    rows.push(row("  total", totals(all_pairs(units))));
    format!("{}\n{}\n", layout(rows), summary(units, percent))
}

pub(super) fn summary(units: &[Unit], percent: f64) -> String {
    let gains = all_pairs(units).filter(|pair| pair.ratio() < 1.0 && !pair.loses(percent)).count();
    let losses = all_pairs(units).filter(|pair| pair.loses(percent)).count();
    format!(
        "On average a function takes {:.3} of LLVM's estimated issue slots. Functions: {}. Gains: {gains}. Losses (!): {losses}.",
        mean_ratio(units),
        all_pairs(units).count()
    )
}
