//! A position within one line of a body, and the tokens that can be taken from it.

/// What a step of parsing gives. The caller knows the line.
pub(super) type Parsed<T> = Result<T, String>;

/// Of registers, blocks and stack objects.
const MAX_ID: u32 = u32::MAX - 1;

const WORD: u8 = 1;
/// Within names of opcodes, flags, globals and blocks, but not of registers.
const LONG_WORD: u8 = 2;

const KINDS: [u8; 256] = {
    let mut kinds = [0; 256];
    let mut index = 0;
    while index < 256 {
        kinds[index] = match index as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'$' | 128.. => WORD | LONG_WORD,
            b'.' => LONG_WORD,
            _ => 0,
        };
        index += 1;
    }
    kinds
};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    line: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { line, at: 0 }
    }

    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.line[self.at..]
    }

    /// The text from an earlier position to this one.
    pub fn since(&self, earlier: Self) -> &'a str {
        &self.line[earlier.at..self.at]
    }

    /// The next byte; `;`, which starts a comment, at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.line.as_bytes().get(self.at + distance).copied().unwrap_or(b';')
    }

    #[inline]
    pub fn at_end(&self) -> bool {
        self.peek() == b';'
    }

    /// Skips spaces and `/* */` comments.
    #[inline]
    pub fn skip_space(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\t' => self.at += 1,
                b'/' if self.skip_comment() => {}
                _ => return,
            }
        }
    }

    #[cold]
    fn skip_comment(&mut self) -> bool {
        let length = self.rest().strip_prefix("/*").and_then(|rest| rest.find("*/"));
        self.at += length.map_or(0, |length| length + 4);
        length.is_some()
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.at += usize::from(found);
        found
    }

    #[inline]
    pub fn eat_str(&mut self, prefix: &str) -> bool {
        let found = self.line.as_bytes()[self.at..].starts_with(prefix.as_bytes());
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    /// Takes the byte and the spaces around it, if it comes next.
    #[inline]
    pub fn eat_token(&mut self, byte: u8) -> bool {
        self.skip_space();
        let found = self.eat(byte);
        self.skip_space();
        found
    }

    #[inline]
    fn take_kind(&mut self, kind: u8) -> &'a str {
        let start = self.at;
        let bytes = &self.line.as_bytes()[start..];
        self.at += bytes.iter().position(|&byte| KINDS[usize::from(byte)] & kind == 0).unwrap_or(bytes.len());
        &self.line[start..self.at]
    }

    /// A name without dots; may be empty.
    #[inline]
    pub fn word(&mut self) -> &'a str {
        self.take_kind(WORD)
    }

    /// A name with dots, or one in quotes.
    pub fn symbol(&mut self) -> &'a str {
        let start = *self;
        if self.eat(b'"') {
            self.at = self.rest().find('"').map_or(self.line.len(), |end| self.at + end + 1);
        }
        self.take_kind(LONG_WORD);
        self.since(start)
    }

    #[inline]
    pub fn unsigned(&mut self) -> Parsed<u64> {
        let start = self.at;
        let mut value = 0_u64;
        while let digit @ b'0'..=b'9' = self.peek() {
            let next = value.checked_mul(10).and_then(|value| value.checked_add(u64::from(digit - b'0')));
            value = next.ok_or("the number has more than 64 bits")?;
            self.at += 1;
        }
        if self.at == start { Err(self.expected("a number")) } else { Ok(value) }
    }

    #[inline]
    pub fn id(&mut self) -> Parsed<u32> {
        let number = self.unsigned()?;
        if number <= MAX_ID.into() {
            Ok(number as u32)
        } else {
            Err(format!("{number} is above the limit of {MAX_ID}"))
        }
    }

    #[inline]
    pub fn integer(&mut self) -> Parsed<i64> {
        let negative = self.eat(b'-');
        match self.unsigned()? {
            magnitude if !negative => Ok(magnitude as i64),
            magnitude => Ok(0_i64.checked_sub_unsigned(magnitude).ok_or("the number has more than 64 bits")?),
        }
    }

    /// Takes text up to a comment or a place where `stops` holds, stepping over brackets and quotes.
    pub fn balanced(&mut self, stops: impl Fn(&Self) -> bool) -> Parsed<&'a str> {
        let start = *self;
        let (mut depth, mut quoted) = (0_u32, false);
        while self.at < self.line.len() && (quoted || !(self.at_end() || (depth == 0 && stops(self)))) {
            match self.peek() {
                b'"' => quoted = !quoted,
                b'(' if !quoted => depth += 1,
                b')' if !quoted => depth = depth.checked_sub(1).ok_or("a `)` closes nothing")?,
                _ => {}
            }
            self.at += 1;
        }
        if depth > 0 || quoted {
            Err("a bracket or a quote is not closed".into())
        } else {
            Ok(self.since(start).trim_ascii_end())
        }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> String {
        match self.rest().split_ascii_whitespace().next().filter(|_| !self.at_end()) {
            Some(found) => format!("expected {what}, not `{}`", found.chars().take(40).collect::<String>()),
            None => format!("expected {what} before the end of the line"),
        }
    }
}
