//! Sets the figures of two compilations side by side, from the comments that llc puts into assembly.

use hashbrown::HashMap;

/// Each column after the instructions, with the start of its comment.
const COMMENTS: [(&str, &str); 6] = [
    ("bytes", "; codeLenInByte = "),
    ("SGPRs", "; TotalNumSgprs: "),
    ("VGPRs", "; NumVgprs: "),
    ("AGPRs", "; NumAgprs: "),
    ("scratch", "; ScratchSize: "),
    ("occupancy", "; Occupancy: "),
];

/// `None` where llc gives no number: a callee has no occupancy, and a caller's registers may be a formula.
type Figures = [Option<u64>; 1 + COMMENTS.len()];

fn functions(assembly: &str) -> impl Iterator<Item = (&str, Figures)> {
    assembly.split("; -- Begin function ").skip(1).map(|text| {
        let code = text.split("; -- End function").next().unwrap_or(text);
        let is_instruction = |line: &&str| {
            line.strip_prefix('\t').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase()))
        };
        let mut figures = [Some(code.lines().filter(is_instruction).count() as u64); 1 + COMMENTS.len()];
        for (figure, (_, comment)) in figures[1..].iter_mut().zip(COMMENTS) {
            *figure = text.lines().find_map(|line| line.strip_prefix(comment)?.trim().parse().ok());
        }
        (text.lines().next().unwrap_or_default(), figures)
    })
}

pub(super) fn table(plain: &str, spliced: &str) -> String {
    let spliced: HashMap<&str, Figures> = functions(spliced).collect();
    let titles = ["llc -> mirfold", "instructions"].into_iter().chain(COMMENTS.map(|entry| entry.0));
    let mut rows = vec![titles.map(str::to_owned).collect::<Vec<_>>()];
    for (name, before) in functions(plain) {
        let after = spliced.get(name).copied().unwrap_or_default();
        let show = |figure: Option<u64>| figure.map_or("-".to_owned(), |number| number.to_string());
        let cell = |(old, new)| if old == new { show(old) } else { format!("{} -> {}", show(old), show(new)) };
        rows.push([name.to_owned()].into_iter().chain(before.into_iter().zip(after).map(cell)).collect());
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let figures: String =
            row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("  {cell:>width$}")).collect();
        format!("{:1$}{figures}\n", row[0], widths[0])
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_figure_that_differs_shows_both_sides() {
        let assembly = |code: &str, vgprs: &str| {
            format!("; -- Begin function k\nk:\n\t.cfi\n{code}; -- End function\n; NumVgprs: {vgprs}\n; Occupancy: 8\n")
        };
        let table = super::table(&assembly("\tv_nop\n\ts_endpgm\n", "3"), &assembly("\ts_endpgm\n", "max(1, f.num)"));
        let row: Vec<_> =
            table.lines().nth(1).unwrap().split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect();
        assert_eq!(row, ["k", "2 -> 1", "-", "-", "3 -> -", "-", "-", "8"]);
    }
}
