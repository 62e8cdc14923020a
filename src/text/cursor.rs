//! A position in a body, and the tokens that can be taken from its line.

use super::mapping::split_line;

/// What a step of parsing gives. The caller knows the line.
pub(super) type Parsed<T> = Result<T, String>;

/// The highest number that a register, a block or a stack object may have.
const MAX_ID: u32 = u32::MAX - 1;

const IN_WORD: u8 = 1;
/// Within names of opcodes, flags, globals and blocks, but not of registers.
const IN_SYMBOL: u8 = 2;

/// Neither a bracket, a quote nor what ends an operand.
const PLAIN: u8 = 4;

const KINDS: [u8; 256] = {
    let mut kinds = [0; 256];
    let mut index = 0;
    while index < 256 {
        kinds[index] = match index as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'$' | 128.. => IN_WORD | IN_SYMBOL | PLAIN,
            b'.' => IN_SYMBOL | PLAIN,
            b'"' | b'(' | b')' | b'{' | b',' | b':' | b';' | b'\n' => 0,
            _ => PLAIN,
        };
        index += 1;
    }
    kinds
};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    /// The end of `text` that is still to be read.
    ahead: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, ahead: text.as_bytes() }
    }

    fn at(&self) -> usize {
        self.text.len() - self.ahead.len()
    }

    pub fn advance(&mut self, bytes: usize) {
        self.ahead = &self.ahead[bytes..];
    }

    /// The rest of the line.
    pub fn rest(&self) -> &'a str {
        split_line(&self.text[self.at()..]).0
    }

    pub fn is_exhausted(&self) -> bool {
        self.ahead.is_empty()
    }

    pub fn next_line(&mut self) {
        if !self.eat(b'\n') {
            self.advance(memchr::memchr(b'\n', self.ahead).map_or(self.ahead.len(), |end| end + 1));
        }
    }

    pub fn starts_with(&self, prefix: &str) -> bool {
        self.ahead.starts_with(prefix.as_bytes())
    }

    /// All that is still to be read.
    pub fn ahead(&self) -> &'a [u8] {
        self.ahead
    }

    /// The text from an earlier position to this one.
    pub fn since(&self, earlier: Self) -> &'a str {
        &self.text[earlier.at()..self.at()]
    }

    /// The next byte; a line end past the text.
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    pub fn peek_at(&self, distance: usize) -> u8 {
        self.ahead.get(distance).copied().unwrap_or(b'\n')
    }

    /// Whether the line has no more than a comment left.
    pub fn at_end(&self) -> bool {
        matches!(self.peek(), b'\n' | b';')
    }

    /// Skips spaces and `/* */` comments.
    pub fn skip_space(&mut self) {
        self.skip_blanks();
        if self.peek() == b'/' {
            self.skip_comments();
        }
    }

    fn skip_blanks(&mut self) {
        while let [b' ' | b'\t', rest @ ..] = self.ahead {
            self.ahead = rest;
        }
    }

    #[cold]
    fn skip_comments(&mut self) {
        while let Some(inside) = self.text[self.at()..].strip_prefix("/*")
            && let Some(length) = inside.find("*/").filter(|&end| !inside[..end].contains('\n'))
        {
            self.advance(length + 4);
            self.skip_blanks();
        }
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        self.take(&[byte]).is_some()
    }

    pub fn eat_str(&mut self, prefix: &str) -> bool {
        self.take(prefix.as_bytes()).is_some()
    }

    /// As `eat_str`, for a caller that gives up if the prefix is not there.
    pub fn take(&mut self, prefix: &[u8]) -> Option<()> {
        self.ahead = self.ahead.strip_prefix(prefix)?;
        Some(())
    }

    /// Takes the byte and the spaces around it, if it comes next.
    pub fn eat_token(&mut self, byte: u8) -> bool {
        self.skip_space();
        if !self.eat(byte) {
            return false;
        }
        self.skip_space();
        true
    }

    /// Takes the word, if it comes next and no longer one does.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.starts_with(word) && KINDS[usize::from(self.peek_at(word.len()))] & IN_WORD == 0 && self.eat_str(word)
    }

    fn take_kind(&mut self, kind: u8) -> &'a str {
        let start = *self;
        let length = self.ahead.iter().position(|&byte| KINDS[usize::from(byte)] & kind == 0);
        self.advance(length.unwrap_or(self.ahead.len()));
        self.since(start)
    }

    /// A name without dots; may be empty.
    pub fn word(&mut self) -> &'a str {
        self.take_kind(IN_WORD)
    }

    /// A name with dots, or one in quotes.
    pub fn symbol(&mut self) -> &'a str {
        let start = *self;
        if self.eat(b'"') {
            self.advance(memchr::memchr2(b'"', b'\n', self.ahead).unwrap_or(self.ahead.len()));
            self.eat(b'"');
        }
        self.take_kind(IN_SYMBOL);
        self.since(start)
    }

    pub fn unsigned(&mut self) -> Parsed<u64> {
        let start = *self;
        let mut value = 0_u64;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.ahead {
            value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            self.ahead = rest;
        }
        match start.ahead.len() - self.ahead.len() {
            0 => Err(self.expected("a number")),
            1..=19 => Ok(value),
            _ => Ok(self.since(start).parse().map_err(|_| "the number has more than 64 bits")?),
        }
    }

    pub fn id(&mut self) -> Parsed<u32> {
        let number = self.unsigned()?;
        if number > u64::from(MAX_ID) {
            return Err(format!("{number} is above the limit of {MAX_ID}"));
        }
        Ok(number as u32)
    }

    pub fn integer(&mut self) -> Parsed<i64> {
        let negative = self.eat(b'-');
        match self.unsigned()? {
            magnitude if !negative => Ok(magnitude as i64),
            magnitude => Ok(0_i64.checked_sub_unsigned(magnitude).ok_or("the number has more than 64 bits")?),
        }
    }

    /// Takes text up to a comment or punctuation at which `stops` holds, stepping over brackets and quotes.
    pub fn balanced(&mut self, stops: impl Fn(&Self) -> bool) -> Parsed<&'a str> {
        let start = *self;
        let mut depth = 0_u32;
        let mut quoted = false;
        loop {
            self.take_kind(PLAIN);
            match self.peek() {
                b'\n' => break,
                _ if !quoted && (self.at_end() || (depth == 0 && stops(self))) => break,
                b'"' => quoted = !quoted,
                b'(' if !quoted => depth += 1,
                b')' if !quoted => depth = depth.checked_sub(1).ok_or("a `)` closes nothing")?,
                _ => {}
            }
            self.advance(1);
        }
        if depth > 0 || quoted {
            Err("a bracket or a quote is not closed".into())
        } else {
            Ok(self.since(start).trim_ascii_end())
        }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> String {
        match self.rest().split_ascii_whitespace().next() {
            Some(found) if !self.at_end() => {
                format!("expected {what}, not `{}`", found.chars().take(40).collect::<String>())
            }
            _ => format!("expected {what} before the end of the line"),
        }
    }
}
