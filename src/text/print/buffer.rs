//! Appends to text that is kept as bytes. Names come from the tables as bytes, and this spares checking each for UTF-8.

use std::fmt;
use std::io::Write;

pub(super) trait Buffer {
    fn text(&mut self, text: &str);
    fn number(&mut self, number: impl itoa::Integer);
    fn formatted(&mut self, arguments: fmt::Arguments);

    fn texts<const COUNT: usize>(&mut self, texts: [&str; COUNT]) {
        for text in texts {
            self.text(text);
        }
    }
}

impl Buffer for Vec<u8> {
    fn text(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }

    fn number(&mut self, number: impl itoa::Integer) {
        self.text(itoa::Buffer::new().format(number));
    }

    fn formatted(&mut self, arguments: fmt::Arguments) {
        self.write_fmt(arguments).expect("writing to memory cannot fail");
    }
}
