//! Errors and warnings, with the line that they are about.

use std::fmt::Display;
use std::io;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use mirfold::Error;
use mirfold::internals::shortened;

use crate::io::files::Input;

/// Why a command gives up: rendered, with colours that the stream drops where it has to.
#[derive(Debug)]
pub(crate) struct Failure(pub String);

impl Failure {
    pub fn new(cause: impl Display) -> Self {
        let title = Level::ERROR.primary_title(shortened(&cause.to_string()));
        Self(Renderer::styled().render(&[Group::with_title(title)]))
    }

    pub fn at(input: &Input, error: &Error) -> Self {
        Self(render(Level::ERROR, input, error))
    }
}

/// For a failure to read or write this file.
pub(crate) fn failure_at(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::new(format!("{}: {error}", path.display()))
}

/// A failure to write to standard output.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(format!("cannot write the output: {error}"))
    }
}

pub(crate) fn warning(input: &Input, error: &Error) -> String {
    render(Level::WARNING, input, error)
}

fn render(level: Level, input: &Input, error: &Error) -> String {
    const SHOWN_CHARACTERS: usize = 300;
    let place = error.line().map_or(input.name.clone(), |line| format!("{}:{line}", input.name));
    let mut group = Group::with_title(level.primary_title(format!("{place}: {}", error.message())));
    let found = error.line().and_then(|line| Some((line, input.text.lines().nth(line - 1)?.trim())));
    if let Some((line, text)) = found {
        let text = text.char_indices().nth(SHOWN_CHARACTERS).map_or(text, |(end, _)| &text[..end]);
        group = group
            .element(Snippet::source(text).line_start(line).annotation(AnnotationKind::Primary.span(0..text.len())));
    }
    Renderer::styled().term_width(SHOWN_CHARACTERS + 20).render(&[group])
}
