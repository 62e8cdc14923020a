//! Puts a file's comments back into its printed functions, for a file that is rewritten in place.
//!
//! The comments keep their order, which is all that RUN and CHECK lines need. Those in a body also stay near their
//! instructions: a diff of the opcodes tells which lines of the old body and of the new one belong together.

use imara_diff::{Algorithm, Diff, InternedInput};

use super::MirFile;
use super::mapping::{indentation, is_blank, lines, without_comment};
use super::module::without_ir_comment;

/// The comments of one function's document.
#[derive(Default)]
struct Comments<'a> {
    before_body: Vec<&'a str>,
    /// The lines of the body without their comments.
    code: Vec<&'a str>,
    /// Each with the number of lines of code that come before it.
    in_body: Vec<(usize, &'a str)>,
    after_body: Vec<&'a str>,
}

impl MirFile<'_> {
    /// The IR module and the comments before the first function, as they are written.
    pub(crate) fn text_before_functions(&self) -> String {
        let end = self.documents.first().map_or(self.text.len(), |first| first.range.start);
        let text = &self.text[..end];
        let mut text = text.strip_suffix("---").unwrap_or(text).to_owned();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text
    }

    /// The printed form of a function, with the comments of its document and those up to the next one.
    pub(crate) fn with_comments(&self, index: usize, printed: &str) -> String {
        let range = self.documents[index].range.clone();
        let next = self.documents.get(index + 1).map_or(self.text.len(), |next| next.range.start);
        let old = Comments::of(&self.text[range.clone()]);
        let new = Comments::of(printed);

        let mut out = String::new();
        let mut in_body = old.in_body_of(&new.code).into_iter().peekable();
        let mut code_lines = 0;
        let mut is_body = false;
        for line in lines(printed) {
            let is_end = line == "...";
            if is_end || (is_body && !line.trim_ascii().is_empty()) {
                // The first line of a body sets its margin, so a comment is indented as the code that follows it.
                let margin = if is_end { "  " } else { &line[..indentation(line)] };
                while let Some((_, comment)) = in_body.next_if(|&(place, _)| is_end || place <= code_lines) {
                    out.extend([margin, comment, "\n"]);
                }
                code_lines += 1;
            }
            out.extend([line, "\n"]);
            if line == "---" {
                push_lines(&mut out, &old.before_body);
            }
            is_body |= line.starts_with("body:");
        }
        push_lines(&mut out, &old.after_body);
        for line in lines(&self.text[range.end..next]) {
            if is_blank(line) {
                out.extend([line, "\n"]);
            } else if let Some(comment) = yaml_comment(line) {
                out.extend([comment, "\n"]);
            }
        }
        out
    }
}

impl<'a> Comments<'a> {
    fn of(document: &'a str) -> Self {
        let mut comments = Self::default();
        let mut body_margin = None;
        let mut has_body = false;
        for line in lines(document) {
            let content = line.trim_ascii();
            if content.is_empty() {
                continue;
            }
            if body_margin.is_some_and(|margin| indentation(line) > margin) {
                comments.add_body_line(content);
                continue;
            }
            let outside = if has_body { &mut comments.after_body } else { &mut comments.before_body };
            outside.extend(yaml_comment(line));
            if content.starts_with("body:") {
                body_margin = Some(indentation(line));
                has_body = true;
            } else if !is_blank(line) {
                body_margin = None;
            }
        }
        comments
    }

    fn add_body_line(&mut self, line: &'a str) {
        // The reader passes over a comment at the margin in the middle of a body.
        for comment in self.after_body.drain(..) {
            self.in_body.push((self.code.len(), comment));
        }
        let code = if line.starts_with('#') { "" } else { without_ir_comment(line) };
        if code.len() < line.len() {
            self.in_body.push((self.code.len(), &line[code.len()..]));
        }
        if !code.is_empty() {
            self.code.push(code);
        }
    }

    /// The comments of the body, each with the number of lines of `new_code` that are to come before it.
    fn in_body_of(&self, new_code: &[&'a str]) -> Vec<(usize, &'a str)> {
        let mut input = InternedInput::default();
        input.update_before(self.code.iter().map(|line| keyword(line)));
        input.update_after(new_code.iter().map(|line| keyword(line)));
        let diff = Diff::compute(Algorithm::Myers, &input);

        let mut places = Vec::new();
        let mut new_line = 0;
        for old_line in 0..self.code.len() {
            if diff.is_removed(old_line as u32) {
                places.push(new_line);
                continue;
            }
            while diff.is_added(new_line as u32) {
                new_line += 1;
            }
            places.push(new_line);
            new_line += 1;
        }
        places.push(new_code.len());
        self.in_body.iter().map(|&(old_line, comment)| (places[old_line], comment)).collect()
    }
}

/// What a line of a body keeps when registers and blocks are renumbered: its opcode, or a word such as `bb`.
fn keyword(line: &str) -> &str {
    let opcode = line.split(' ').find(|word| word.starts_with(|letter: char| letter.is_ascii_uppercase()));
    opcode.or(line.split(['.', ':']).next()).unwrap_or(line)
}

fn yaml_comment(line: &str) -> Option<&str> {
    let comment = &line[without_comment(line).len()..];
    if comment.is_empty() { None } else { Some(comment) }
}

fn push_lines(out: &mut String, lines: &[&str]) {
    for line in lines {
        out.extend([line, "\n"]);
    }
}
