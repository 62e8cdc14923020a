//! The instructions of two stages around the cause of a difference, side by side.

use serde::Serialize;

use crate::text::LOCATION_MARK;

/// How many lines are shown above the marked one, and below it.
const ABOVE: usize = 3;
const BELOW: usize = 2;
/// What only tells of liveness, or is on nearly every instruction.
const CLUTTER: [&str; 7] =
    [", implicit $exec", ", implicit $mode", "killed ", "renamable ", "nofpexcept ", "early-clobber ", "disjoint "];

/// A stage, and the index of a line of it.
pub(super) struct Listing<'a> {
    pub document: &'a str,
    pub marked: Option<usize>,
}

#[derive(Serialize)]
pub struct Excerpt {
    pub rows: Vec<Row>,
    /// Of the marked instruction, as llc prints it.
    #[serde(skip)]
    pub location: Option<String>,
}

#[derive(Serialize)]
pub struct Row {
    pub before: Option<String>,
    pub after: Option<String>,
    pub is_marked: bool,
}

impl Excerpt {
    pub(super) fn of(listings: [Listing; 2]) -> Option<Self> {
        let [before, after] = listings.each_ref().map(Listing::window);
        let pairs = before.into_iter().zip(after).enumerate().filter(|(_, pair)| *pair != (None, None));
        let rows: Vec<Row> =
            pairs.map(|(index, (before, after))| Row { before, after, is_marked: index == ABOVE }).collect();
        (!rows.is_empty()).then(|| Self { rows, location: listings.iter().find_map(Listing::location) })
    }
}

impl Listing<'_> {
    /// That of the marked instruction or, since a pass may give it none, of the next one that has one.
    pub fn location(&self) -> Option<String> {
        let rest_of_block = self.document.lines().skip(self.marked?).take_while(|line| line.starts_with("    "));
        let locations = rest_of_block.take(1 + BELOW).filter_map(|line| line.split_once(LOCATION_MARK));
        let has_line = |location: &&str| location.split([':', ' ']).nth(1).is_some_and(|line| line != "0");
        locations.map(|parts| parts.1).find(has_line).map(str::to_owned)
    }

    /// The marked line is at the index `ABOVE`.
    fn window(&self) -> Vec<Option<String>> {
        let mut window = vec![None; ABOVE + 1 + BELOW];
        let Some(marked) = self.marked else { return window };
        let lines: Vec<&str> = self.document.lines().collect();
        let is_code =
            |line: &&&str| !["liveins:", "successors:"].iter().any(|start| line.trim_start().starts_with(start));
        let is_in_body = |line: &&&str| line.starts_with("  ");
        let above = lines[..marked].iter().rev().take_while(is_in_body).filter(is_code);
        let onwards = lines[marked..].iter().take_while(is_in_body).filter(is_code);
        for (index, line) in (0..ABOVE).rev().zip(above).chain((ABOVE..=ABOVE + BELOW).zip(onwards)) {
            window[index] = Some(shortened(line));
        }
        window
    }
}

/// Without memory operands, flags, and the classes of sources.
fn shortened(line: &str) -> String {
    let code = line.split(LOCATION_MARK).next().and_then(|code| code.split(" :: ").next()).unwrap_or_default();
    let code = CLUTTER.iter().fold(code.trim().to_owned(), |code, clutter| code.replace(clutter, ""));
    let code = without_ties(&code);
    let (results, sources) = code.split_at(code.find(" = ").unwrap_or(0));
    let without_class = |word: &str| match word.split_once(':') {
        Some((register, class)) if word.starts_with('%') => {
            format!("{register}{}", if class.ends_with(',') { "," } else { "" })
        }
        _ => word.to_owned(),
    };
    results.to_owned() + &sources.split(' ').map(without_class).collect::<Vec<_>>().join(" ")
}

fn without_ties(code: &str) -> String {
    let mut pieces = code.split("(tied-def ");
    let first = pieces.next().unwrap_or_default();
    std::iter::once(first).chain(pieces.map(|piece| piece.split_once(')').map_or(piece, |parts| parts.1))).collect()
}
