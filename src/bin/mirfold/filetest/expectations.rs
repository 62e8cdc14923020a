//! Turns printed functions into CHECK lines, in the style of LLVM's `update_mir_test_checks.py`.

use hashbrown::HashMap;

/// A function of a `.mir` file.
pub(super) struct Function<'a> {
    pub name: &'a str,
    /// The index, among the file's lines, of the body's first line.
    pub body_start: usize,
    pub body: &'a [&'a str],
}

pub(super) fn functions<'a>(lines: &'a [&'a str]) -> Vec<Function<'a>> {
    let mut functions = Vec::new();
    let mut name = None;
    let mut body_start = None;
    for (index, line) in lines.iter().chain(&["..."]).enumerate() {
        if line.starts_with("---") || line.starts_with("...") {
            if let (Some(name), Some(body_start)) = (name.take(), body_start.take()) {
                let rest = &lines[body_start..index];
                let length = rest.iter().take_while(|line| line.starts_with(char::is_whitespace) || line.is_empty());
                functions.push(Function { name, body_start, body: &rest[..length.count()] });
            }
        } else if let Some((key, value)) = line.split_once(':') {
            match key.trim_end().trim_matches(['\'', '"']) {
                "name" => name = value.split(" #").next().map(str::trim),
                "body" if value.trim_start().starts_with('|') => body_start = Some(index + 1),
                _ => {}
            }
        }
    }
    functions
}

impl Function<'_> {
    pub fn unquoted_name(&self) -> &str {
        self.name.trim_matches(['\'', '"'])
    }

    pub fn has_one_block(&self) -> bool {
        self.body.iter().filter(|line| line.trim_start().starts_with("bb.")).count() == 1
    }

    /// The function's directives without their prefix, such as `-NEXT: S_ENDPGM 0`.
    pub fn checks(&self) -> Vec<String> {
        let is_code = |line: &&str| !line.trim().is_empty();
        let header = usize::from(self.has_one_block());
        let start = self.body.iter().enumerate().filter(|(_, line)| is_code(line)).nth(header);
        let mut checks = vec![format!("-LABEL: name: {}", escaped(self.name))];
        let (Some((start, first)), Some(end)) = (start, self.body.iter().rposition(is_code)) else { return checks };
        let margin = indentation(first);
        let mut names = Names::default();
        for (index, line) in self.body[start..=end].iter().enumerate() {
            let suffix = if index == 0 { "" } else { "-NEXT" };
            checks.push(match line.strip_prefix(margin).unwrap_or(line).trim_end() {
                _ if line.is_empty() => "-EMPTY:".to_owned(),
                "" => format!("{suffix}: {{{{  $}}}}"),
                code => format!("{suffix}: {}", names.generalize(&escaped(code))),
            });
        }
        checks
    }
}

pub(super) fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn escaped(text: &str) -> String {
    text.replace("{{", r"{{\{\{}}").replace("[[", r"{{\[\[}}")
}

/// FileCheck variables for numbered registers, named after the opcodes that define them.
#[derive(Default)]
struct Names {
    of_register: HashMap<String, String>,
    uses_of_stem: HashMap<String, usize>,
}

impl Names {
    fn generalize(&mut self, line: &str) -> String {
        let (results, operation) = line.split_once(" = ").unwrap_or(("", line));
        let mut parts = line.split('%');
        let mut result = parts.next().unwrap_or_default().to_owned();
        let mut offset = result.len();
        for part in parts {
            let rest = part.trim_start_matches(|c: char| c.is_ascii_digit());
            let number = &part[..part.len() - rest.len()];
            result += &match self.of_register.get(number) {
                Some(name) => format!("[[{name}]]{rest}"),
                None if !number.is_empty() && offset < results.len() => {
                    format!("[[{}:%[0-9]+]]{rest}", self.define(number, operation))
                }
                None => format!("%{part}"),
            };
            offset += 1 + part.len();
        }
        result
    }

    fn define(&mut self, number: &str, operation: &str) -> String {
        // Flags such as `nofpexcept` come before the opcode, in lower case.
        let mut words = operation.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let stem = match words.find(|word| word.starts_with(|c: char| c.is_ascii_uppercase())).unwrap_or("REG") {
            "IMPLICIT_DEF" => "DEF".to_owned(),
            opcode if opcode.ends_with(|c: char| c.is_ascii_digit()) => format!("{opcode}_"),
            opcode => opcode.to_owned(),
        };
        let uses = self.uses_of_stem.entry_ref(&stem).or_insert(0);
        let name = if *uses == 0 { stem.clone() } else { format!("{stem}{uses}") };
        *uses += 1;
        self.of_register.insert(number.to_owned(), name.clone());
        name
    }
}
