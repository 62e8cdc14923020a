//! Splits a RUN line into commands, words and redirections.

use std::str::Chars;

use super::Problem;

/// What `%s`, `%S` and `%t` stand for.
pub(super) struct Paths {
    pub test: String,
    pub directory: String,
    pub temporary: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Sink {
    /// The next command, or nowhere after the last.
    Pipe,
    /// Shown when the command fails.
    Log,
    File(String),
}

#[derive(Debug, PartialEq)]
pub(super) struct Command {
    /// How many times `not` precedes the program.
    pub negations: usize,
    pub program: String,
    pub args: Vec<String>,
    pub stdin: Option<String>,
    pub stdout: Sink,
    pub stderr: Sink,
}

#[derive(PartialEq)]
enum Token {
    Word(String),
    Pipe,
    Stdin,
    Stdout,
    Stderr,
    StderrToStdout,
}

pub(super) fn parse(line: &str, paths: &Paths) -> Result<Vec<Command>, Problem> {
    tokens(line, paths)?.split(|token| *token == Token::Pipe).map(command).collect()
}

fn command(tokens: &[Token]) -> Result<Command, Problem> {
    let mut words = Vec::new();
    let mut stdin = None;
    let mut stdout = Sink::Pipe;
    let mut stderr = Sink::Log;
    let mut tokens = tokens.iter();
    while let Some(token) = tokens.next() {
        let mut file = || match tokens.next() {
            Some(Token::Word(file)) => Ok(file.clone()),
            _ => Err(Problem::failed("a redirection names no file")),
        };
        match token {
            Token::Word(word) => words.push(word.clone()),
            Token::Stdin => stdin = Some(file()?),
            Token::Stdout => stdout = Sink::File(file()?),
            Token::Stderr => stderr = Sink::File(file()?),
            Token::StderrToStdout => stderr = stdout.clone(),
            Token::Pipe => {}
        }
    }
    let negations = words.iter().take_while(|word| *word == "not").count();
    match &words[negations..] {
        [] => Err(Problem::failed("a command is missing")),
        [flag, ..] if flag == "--crash" => Err(Problem::unsupported("`not --crash`")),
        [program, args @ ..] => {
            Ok(Command { negations, program: program.clone(), args: args.to_vec(), stdin, stdout, stderr })
        }
    }
}

fn tokens(line: &str, paths: &Paths) -> Result<Vec<Token>, Problem> {
    let unsupported = |syntax: &str| Err(Problem::unsupported(format!("the shell syntax `{syntax}`")));
    let mut tokens = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() {
        let operator = ["2>&1", "||", "<<", "2>>", "1>>", ">>", "2>", "1>", ">", "<", "|", "&&", "&", ";"]
            .into_iter()
            .find(|operator| rest.starts_with(operator));
        let mut length = operator.map_or(0, str::len);
        tokens.push(match operator {
            Some("|") => Token::Pipe,
            Some("<") => Token::Stdin,
            Some(">" | "1>") => Token::Stdout,
            Some("2>") => Token::Stderr,
            Some("2>&1") => Token::StderrToStdout,
            Some(other) => return unsupported(other),
            None => {
                let mut chars = rest.chars();
                let word = word(&mut chars, paths)?;
                length = rest.len() - chars.as_str().len();
                Token::Word(word)
            }
        });
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// Reads one word. Paths go in after the splitting, so they may hold spaces and quotes.
fn word(chars: &mut Chars, paths: &Paths) -> Result<String, Problem> {
    let mut word = String::new();
    let mut quote = None;
    while let Some(c) = next_if(chars, |c| quote.is_some() || !(c.is_whitespace() || "|<>&;".contains(c))) {
        match (c, quote) {
            ('\'' | '"', None) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            ('\\', None) => word.extend(chars.next()),
            ('\\', Some('"')) => word.push(next_if(chars, |next| next == '"' || next == '\\').unwrap_or(c)),
            ('%', _) => word.push_str(substitution(chars, paths)?),
            ('*' | '?' | '`', None) => return Err(Problem::unsupported(format!("the shell syntax `{c}`"))),
            _ => word.push(c),
        }
    }
    quote.map_or(Ok(word), |quote| Err(Problem::failed(format!("a {quote} quote is not closed"))))
}

fn substitution<'a>(chars: &mut Chars, paths: &'a Paths) -> Result<&'a str, Problem> {
    match next_if(chars, |c| c.is_ascii_alphabetic() || "%{(/:".contains(c)) {
        Some('s') => Ok(&paths.test),
        Some('S' | 'p') => Ok(&paths.directory),
        Some('t') => Ok(&paths.temporary),
        Some('%') | None => Ok("%"),
        Some(other) => Err(Problem::unsupported(format!("the substitution that starts with `%{other}`"))),
    }
}

fn next_if(chars: &mut Chars, accept: impl FnOnce(char) -> bool) -> Option<char> {
    chars.clone().next().filter(|&c| accept(c)).and_then(|_| chars.next())
}

#[cfg(test)]
mod tests {
    use super::{Command, Paths, Problem, Sink};

    fn parse(line: &str) -> Result<Vec<Command>, Problem> {
        super::parse(line, &Paths { test: "my 'test'.mir".into(), directory: "dir".into(), temporary: "tmp".into() })
    }

    #[test]
    fn words_are_unquoted_and_substituted() {
        let commands = parse(r#"not a %s %t.x %S/y -b='c | d'"\"\n" e\ f '' %%s %0|g"#).unwrap();
        assert_eq!(commands[0].args, ["my 'test'.mir", "tmp.x", "dir/y", "-b=c | d\"\\n", "e f", "", "%s", "%0"]);
        assert_eq!((commands[0].negations, commands[1].program.as_str()), (1, "g"));
    }

    #[test]
    fn redirections_apply_in_order() {
        let file = Sink::File("f".into());
        let commands = parse("a <in 2>&1 >f | b > f 2>&1 | c x2>f").unwrap();
        assert_eq!(commands[0].stdin.as_deref(), Some("in"));
        assert_eq!((&commands[0].stdout, &commands[0].stderr), (&file, &Sink::Pipe));
        assert_eq!((&commands[1].stdout, &commands[1].stderr), (&file, &file));
        assert_eq!((&commands[2].stdout, &commands[2].stderr), (&file, &Sink::Log));
    }

    #[test]
    fn other_shell_syntax_is_unsupported_and_broken_syntax_fails() {
        for line in ["a && b", "a || b", "a; b", "a >> f", "a >&2", "a *.mir", "not --crash a", "%if x %{ a %}"] {
            assert!(parse(line).unwrap_err().unsupported, "{line}");
        }
        for line in ["", "a |", "not", "a >", "a 'b"] {
            assert!(!parse(line).unwrap_err().unsupported, "{line}");
        }
    }
}
