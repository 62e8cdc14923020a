//! Finds the CHECK lines of a file.

use super::pattern::{Pattern, Piece};
use super::search::Searcher;
use super::{CheckError, Options, canonical};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// `CHECK` and `CHECK-COUNT-n`.
    Count(u32),
    Next,
    Same,
    Empty,
    Label,
    Not,
    Dag,
}

const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("EMPTY", Kind::Empty),
    ("LABEL", Kind::Label),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
];

impl Kind {
    /// Whether it matches in file order, and so bounds the `-DAG` and `-NOT` lines before it.
    pub fn is_ordered(self) -> bool {
        !matches!(self, Self::Not | Self::Dag)
    }
}

pub(super) struct Directive {
    pub kind: Kind,
    pub pattern: Pattern,
    pub line: Option<usize>,
    pub source: String,
}

pub(super) struct Directives {
    pub written: Vec<Directive>,
    pub implicit_nots: Vec<Directive>,
}

/// What follows a prefix.
struct Head<'a> {
    kind: Kind,
    literal: bool,
    text: &'a str,
}

pub(super) fn parse(checks: &str, options: &Options, searcher: &mut Searcher) -> Result<Directives, CheckError> {
    let checks = canonical(checks.as_bytes(), options);
    let prefixes = options.prefixes();
    let comments = options.comments();
    let mut unused = prefixes.clone();
    let mut written = Vec::new();
    let mut any_ordered = false;
    for (text, line) in String::from_utf8_lossy(&checks).split('\n').zip(1..) {
        for text in text.split('\r') {
            let locate = |error: CheckError| error.in_check(Some(line), text.trim());
            let Some((prefix, head)) = find(text, &prefixes, &comments).map_err(locate)? else { continue };
            unused.retain(|other| *other != prefix);
            if matches!(head.kind, Kind::Next | Kind::Same | Kind::Empty) && !any_ordered {
                return Err(locate(CheckError::new(format!("there is no earlier {prefix} line to follow"))));
            }
            any_ordered |= head.kind.is_ordered();
            let pattern = compile(&head, Some(line), options, searcher).map_err(locate)?;
            written.push(Directive { kind: head.kind, pattern, line: Some(line), source: text.trim().to_owned() });
        }
    }
    let implicit_only = options.check_prefixes.is_empty() && !options.implicit_nots.is_empty();
    if !unused.is_empty() && (written.is_empty() || !options.allow_unused_prefixes) && !implicit_only {
        return Err(CheckError::new(format!("no check has the prefix {}", unused.join(" or "))));
    }
    let implicit_nots = options.implicit_nots.iter().map(|text| implicit_not(text, options, searcher));
    Ok(Directives { written, implicit_nots: implicit_nots.collect::<Result<_, _>>()? })
}

/// Whether `text` begins with a directive such as `PREFIX-NEXT:`.
pub(crate) fn starts_with_directive(text: &str, prefix: &str) -> bool {
    text.strip_prefix(prefix).is_some_and(|rest| matches!(head(rest), Ok(Some(_))))
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

fn implicit_not(text: &str, options: &Options, searcher: &mut Searcher) -> Result<Directive, CheckError> {
    let source = format!("--implicit-check-not={text}");
    let pattern = compile(&Head { kind: Kind::Not, literal: false, text }, None, options, searcher)
        .map_err(|error| error.in_check(None, &source))?;
    Ok(Directive { kind: Kind::Not, pattern, line: None, source })
}

/// The first directive of a line, unless a comment prefix comes before it.
fn find<'a>(
    line: &'a str,
    prefixes: &[&'a str],
    comments: &[&'a str],
) -> Result<Option<(&'a str, Head<'a>)>, CheckError> {
    let bytes = line.as_bytes();
    let starts_word = |&at: &usize| is_word_byte(bytes[at]) && (at == 0 || !is_word_byte(bytes[at - 1]));
    for start in (0..bytes.len()).filter(starts_word) {
        let candidates = prefixes.iter().chain(comments).filter(|prefix| line[start..].starts_with(**prefix));
        let Some(prefix) = candidates.max_by_key(|prefix| prefix.len()) else { continue };
        let rest = &line[start + prefix.len()..];
        if comments.contains(prefix) {
            if rest.starts_with(':') {
                break;
            }
        } else if let Some(head) = head(rest)? {
            return Ok(Some((prefix, head)));
        }
    }
    Ok(None)
}

fn head(after_prefix: &str) -> Result<Option<Head<'_>>, CheckError> {
    let Some(suffix) = after_prefix.strip_prefix(['-', '_']) else {
        return Ok(modifiers(Kind::Count(1), after_prefix));
    };
    let head = if let Some(count) = suffix.strip_prefix("COUNT-") {
        let rest = count.trim_start_matches(|c: char| c.is_ascii_digit());
        let count = count[..count.len() - rest.len()].parse::<i32>().ok();
        let count = count.filter(|&count| count > 0 && rest.starts_with([':', '{']));
        let count = count.ok_or_else(|| CheckError::new("-COUNT- needs a positive number"))?;
        modifiers(Kind::Count(count.unsigned_abs()), rest)
    } else if ["DAG", "NEXT", "SAME", "EMPTY"]
        .iter()
        .any(|other| suffix.starts_with(&format!("{other}-NOT:")) || suffix.starts_with(&format!("NOT-{other}:")))
    {
        return Err(CheckError::new("-NOT cannot be combined with another suffix"));
    } else {
        SUFFIXES.iter().find_map(|&(name, kind)| modifiers(kind, suffix.strip_prefix(name)?))
    };
    if head.is_some() && after_prefix.starts_with('_') {
        return Err(CheckError::new("a prefix and its suffix are joined by `-`, not `_`"));
    }
    Ok(head)
}

fn modifiers(kind: Kind, rest: &str) -> Option<Head<'_>> {
    if let Some(text) = rest.strip_prefix(':') {
        return Some(Head { kind, literal: false, text });
    }
    let (list, text) = rest.strip_prefix('{')?.split_once("}:")?;
    list.split(',').all(|modifier| modifier.trim() == "LITERAL").then_some(Head { kind, literal: true, text })
}

fn compile(
    head: &Head,
    line: Option<usize>,
    options: &Options,
    searcher: &mut Searcher,
) -> Result<Pattern, CheckError> {
    let text = match line {
        _ if options.strict_whitespace && options.match_full_lines => head.text,
        Some(_) => head.text.trim_matches([' ', '\t']),
        None => head.text.trim_end_matches([' ', '\t']),
    };
    match (head.kind, text.is_empty()) {
        (Kind::Empty, true) => return Ok(Pattern::new(vec![Piece::Text("\n".into()), Piece::regex("$", searcher)?])),
        (Kind::Empty, false) => return Err(CheckError::new("-EMPTY takes no pattern")),
        (_, true) => return Err(CheckError::new("the pattern is empty")),
        _ if head.literal => return Ok(Pattern::new(vec![Piece::Text(text.into())])),
        _ => {}
    }
    let mut pattern = Pattern::default();
    let full_line = options.match_full_lines && head.kind != Kind::Not;
    let (start, end) = if options.strict_whitespace { ("^", "$") } else { ("^ *", " *$") };
    if full_line {
        pattern.pieces.push(Piece::regex(start, searcher)?);
    }
    pattern.append(text, line, searcher)?;
    if full_line {
        pattern.pieces.push(Piece::regex(end, searcher)?);
    }
    if head.kind == Kind::Label && pattern.has_variables() {
        return Err(CheckError::new("a -LABEL line cannot define or use a variable"));
    }
    Ok(pattern)
}
