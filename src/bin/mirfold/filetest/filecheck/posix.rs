//! Rewrites a POSIX extended regular expression, as LLVM reads it, in the syntax of `regex-automata`.
//!
//! The two look alike but differ: here `\d` is the letter d, a backslash in brackets is itself, `[^a]` stops at a
//! newline, and `a+?` and `(a|)` are errors.

use super::CheckError;

const LARGEST_BOUND: u32 = 255;
const CLASSES: [&str; 12] =
    ["alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "xdigit"];

/// What came last, which decides what may come next.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Open,
    Bar,
    Atom,
    Unrepeatable,
}

pub(super) fn translate(posix: &str) -> Result<String, CheckError> {
    Translator { posix, rest: posix.as_bytes(), result: String::new() }.run()
}

/// How many parenthesized groups a valid regex has.
pub(super) fn groups(posix: &str) -> usize {
    translate(posix).map_or(0, |regex| regex.matches("(?:").count())
}

struct Translator<'a> {
    posix: &'a str,
    rest: &'a [u8],
    result: String,
}

impl Translator<'_> {
    fn run(mut self) -> Result<String, CheckError> {
        let mut last = Last::Open;
        let mut depth = 0_usize;
        while let Some(&byte) = self.rest.split_off_first() {
            let bound = byte == b'{' && self.rest.first().is_some_and(u8::is_ascii_digit);
            let (text, next) = match byte {
                b'*' | b'+' | b'?' | b'{' if byte != b'{' || bound => {
                    (self.repetition(byte, last)?, Last::Unrepeatable)
                }
                b'|' if matches!(last, Last::Open | Last::Bar) => return Err(self.error("an alternative is empty")),
                b')' if last == Last::Bar => return Err(self.error("an alternative is empty")),
                b'|' => ("|".into(), Last::Bar),
                b'(' => {
                    depth += 1;
                    ("(?:".into(), Last::Open)
                }
                b')' => {
                    depth = depth.checked_sub(1).ok_or_else(|| self.error("`)` has no `(`"))?;
                    (")".into(), Last::Atom)
                }
                b'^' => ("^".into(), Last::Unrepeatable),
                b'$' => ("$".into(), Last::Atom),
                b'.' => (".".into(), Last::Atom),
                b'[' => (self.brackets()?, Last::Atom),
                b'\\' => (self.escape()?, Last::Atom),
                _ => (literal(byte), Last::Atom),
            };
            self.result.push_str(&text);
            last = next;
        }
        match last {
            _ if depth > 0 => Err(self.error("`(` has no `)`")),
            Last::Open | Last::Bar => Err(self.error("it, or an alternative, is empty")),
            _ => Ok(self.result),
        }
    }

    fn repetition(&mut self, operator: u8, last: Last) -> Result<String, CheckError> {
        if last != Last::Atom {
            return Err(self.error("there is nothing to repeat"));
        }
        if operator != b'{' {
            return Ok(char::from(operator).to_string());
        }
        let bounds = self.until("}")?;
        let number = |text: &str| text.parse().ok().filter(|&n: &u32| n <= LARGEST_BOUND && !text.starts_with('+'));
        let valid = match bounds.split_once(',') {
            None => number(&bounds).is_some(),
            Some((low, "")) => number(low).is_some(),
            Some((low, high)) => number(low).zip(number(high)).is_some_and(|(low, high)| low <= high),
        };
        if valid { Ok(format!("{{{bounds}}}")) } else { Err(self.error("a repetition count is wrong")) }
    }

    fn escape(&mut self) -> Result<String, CheckError> {
        if matches!(self.rest, [b'1'..=b'9', ..]) {
            return Err(CheckError::unsupported("back-references in a regex; use a variable"));
        }
        let byte = self.rest.split_off_first().ok_or_else(|| self.error("it ends in a backslash"))?;
        Ok(literal(*byte))
    }

    fn brackets(&mut self) -> Result<String, CheckError> {
        if self.eat("[:<:]]") {
            return Ok(r"(?-u:\b{start})".into());
        }
        if self.eat("[:>:]]") {
            return Ok(r"(?-u:\b{end})".into());
        }
        let mut class = String::from(if self.eat("^") { r"[^\n" } else { "[" });
        if let Some(first) = ["]", "-"].into_iter().find(|first| self.eat(first)) {
            class += &literal(first.as_bytes()[0]);
        }
        while !self.eat("]") {
            if self.eat("-]") {
                class += &literal(b'-');
                break;
            }
            class += &self.bracket_item()?;
        }
        Ok(class + "]")
    }

    fn bracket_item(&mut self) -> Result<String, CheckError> {
        if self.eat("[:") {
            let name = self.until(":]")?;
            let known = CLASSES.contains(&name.as_str());
            return if known { Ok(format!("[:{name}:]")) } else { Err(self.error("the character class is unknown")) };
        }
        let (text, length) = match *self.rest {
            [] => return Err(self.error("`[` has no `]`")),
            [b'[', b'.' | b'=', ..] => return Err(CheckError::unsupported("collating elements in a regex")),
            [b'-', ..] => return Err(self.error("a range has no start")),
            [low, b'-', high, ..] if high != b']' && low > high => return Err(self.error("a range runs backwards")),
            [low, b'-', high, ..] if high != b']' => (format!("{}-{}", literal(low), literal(high)), 3),
            [byte, ..] => (literal(byte), 1),
        };
        self.rest = &self.rest[length..];
        Ok(text)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: &str) -> Result<String, CheckError> {
        let length = memchr::memmem::find(self.rest, end.as_bytes());
        let (text, rest) = self.rest.split_at(length.ok_or_else(|| self.error(&format!("`{end}` is missing")))?);
        self.rest = &rest[end.len()..];
        Ok(String::from_utf8_lossy(text).into_owned())
    }

    fn error(&self, cause: &str) -> CheckError {
        CheckError::new(format!("the regex `{}` is invalid: {cause}", self.posix))
    }
}

fn literal(byte: u8) -> String {
    format!(r"\x{byte:02X}")
}
