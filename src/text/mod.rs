//! `.mir` files in and out.

mod body;
#[cfg(feature = "cli")]
mod comments;
mod cursor;
mod document;
mod dual;
#[cfg(feature = "cli")]
mod dump;
mod frame;
mod info;
mod inline_asm;
mod instruction;
mod label;
mod mapping;
mod module;
mod print;
mod registers;

mod stream;
mod syntax;
mod tail;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::mir::{Attributes, Error, Function};
use crate::target::Target;
#[cfg(feature = "cli")]
pub(crate) use dump::LOCATION_MARK;
#[cfg(feature = "cli")]
pub use dump::{Finished, Stage};

#[cfg(feature = "check")]
pub(crate) use inline_asm::asm_properties;
use module::IrModule;
pub(crate) use module::{cpu_of_triple, global_name};
use stream::Document;
pub(crate) use syntax::check_kept_text;

/// Positions in a function's text are 32 bits wide.
pub(crate) const MAX_FILE_BYTES: usize = 1 << 30;
const MAX_KEPT_TARGETS: usize = 64;

/// A `.mir` file, split into documents. Functions are parsed one at a time, from any thread.
///
/// ```
/// let text = "
/// name: seven
/// body: |
///   bb.0:
///     %0:sreg_32 = S_MOV_B32 7
///     S_ENDPGM 0, implicit %0
/// ";
/// let target = mirfold::Architecture::amdgpu().target("gfx900", "")?;
/// let file = mirfold::MirFile::parse(text)?;
/// for function in file.functions(&target) {
///     assert!(function?.to_string().contains("S_MOV_B32 7"));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct MirFile<'a> {
    text: Cow<'a, str>,
    module: IrModule,
    documents: Vec<Document>,
    cached_targets: Mutex<Vec<CachedTarget>>,
}

impl<'a> MirFile<'a> {
    /// Finds the IR module and the functions. The text may be 1 GiB long.
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        if text.len() > MAX_FILE_BYTES {
            return Err(Error::new(0, "the file is larger than 1 GiB"));
        }
        let text = text.trim_start_matches('\u{FEFF}');
        let mut text = Cow::Borrowed(text);
        if memchr::memchr(b'\r', text.as_bytes()).is_some() {
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        let mut documents = stream::split(&text);
        let is_closed = documents.last().ok_or_else(|| Error::new(0, "the file has no function"))?.is_closed;
        let module = match documents.first().and_then(|first| IrModule::read(&text, first)) {
            Some(module) => {
                documents.remove(0);
                module
            }
            None => IrModule::default(),
        };
        let file = Self { text, module, documents, cached_targets: Mutex::default() };
        match file.missing_functions() {
            Some(error) if !is_closed || file.text.trim_ascii_end().ends_with("\n---") => Err(error),
            None if !is_closed && file.documents.is_empty() => Err(file.cut_short("it ends within its IR module")),
            _ => Ok(file),
        }
    }

    /// Says so if llc wrote the file, and would have written more functions.
    pub(crate) fn missing_functions(&self) -> Option<Error> {
        let expected = self.module.compiled_count;
        let found = self.documents.len();
        if !self.module.is_generated || found >= expected {
            return None;
        }
        Some(self.cut_short(&format!("it has machine IR for {found} of the {expected} functions of its IR")))
    }

    fn cut_short(&self, sign: &str) -> Error {
        Error::new(mapping::count_lines(self.text.trim_ascii_end()) + 1, format!("the file seems cut short: {sign}"))
    }

    /// How many functions the file has.
    pub fn function_count(&self) -> usize {
        self.documents.len()
    }

    /// Parses one function. As in llc, a CPU that the function's IR attributes name wins over `target`.
    pub fn function(&self, index: usize, target: &Target) -> Result<Function, Error> {
        self.read_function(index, target).map_err(|error| {
            let hint = target.architecture().version_hint(|other| {
                other.target(target.cpu(), target.attributes()).is_ok_and(|it| self.read_function(index, &it).is_ok())
            });
            error.followed_by(&hint)
        })
    }

    fn read_function(&self, index: usize, target: &Target) -> Result<Function, Error> {
        let document =
            self.documents.get(index).ok_or_else(|| Error::new(0, format!("there is no function {index}")))?;
        let text = &self.text[document.range.clone()];
        let mut function = document::read(text, document.line, &|name| self.target_of(name, target))?;
        let mut attributes = Attributes::none();
        for (name, value) in self.module.string_attributes(&self.text, function.name()) {
            attributes.set(name, value);
        }
        // llc takes this one from `machineFunctionInfo:` alone.
        function.attributes = Attributes { no_signed_zeros: function.attributes.no_signed_zeros, ..attributes };
        // People leave out the `...` and the last terminator. llc never does, and only llc writes this field.
        if !document.is_closed
            && index + 1 == self.documents.len()
            && text.contains("\nexposesReturnsTwice:")
            && function.blocks().next_back().is_none_or(|last| function.falls_through(last))
        {
            return Err(self.cut_short("its last block has no end, and no `...` follows"));
        }
        Ok(function)
    }

    /// Parses the functions in turn.
    pub fn functions(&self, target: &Target) -> impl Iterator<Item = Result<Function, Error>> {
        (0..self.function_count()).map(move |index| self.function(index, target))
    }

    /// Appends the document with the IR module, without comments, if the file has one. Functions follow it.
    #[doc = example!(
        r#"let text = format!("--- |\n  define void @add_seven() {{ ret void }}\n...\n{function}");"#
        "let mut out = String::new();"
        "mirfold::MirFile::parse(&text)?.write_module(&mut out);"
        r#"assert!(out.contains("define void @add_seven()") && !out.contains("bb.0"));"#
    )]
    pub fn write_module(&self, out: &mut String) {
        for piece in self.module_pieces(MAX_FILE_BYTES) {
            self.write_module_piece(piece, out);
        }
    }

    /// Cuts that document into pieces of about `size` bytes, which can be written apart.
    pub(crate) fn module_pieces(&self, size: usize) -> Vec<Range<usize>> {
        self.module.pieces(&self.text, size)
    }

    pub(crate) fn write_module_piece(&self, piece: Range<usize>, out: &mut String) {
        self.module.write(&self.text, piece, out);
    }

    /// The size of a function's text, in bytes.
    pub(crate) fn function_size(&self, index: usize) -> usize {
        self.documents[index].range.len()
    }

    fn target_of(&self, function: &str, given: &Target) -> Result<Target, String> {
        let architecture = given.architecture();
        let (own_cpu, own_features) = self.module.attributes(&self.text, function);
        let cpu = match (own_cpu, &self.module.cpu) {
            (Some(own), _) => own,
            (None, Some(from_triple)) if given.is_default_cpu() => from_triple,
            _ if own_features.is_empty() => return Ok(given.clone()),
            _ => given.cpu(),
        };
        let mut cached_targets = self.cached_targets.lock().unwrap_or_else(PoisonError::into_inner);
        let answers =
            |known: &&CachedTarget| known.given.is(given) && known.target.cpu() == cpu && known.asked == own_features;
        if let Some(known) = cached_targets.iter().find(answers) {
            return Ok(known.target.clone());
        }
        // Front ends list features that have no bearing on machine code.
        let known =
            own_features.split(',').filter(|word| architecture.has_feature(word.trim_start_matches(['+', '-'])));
        let features = known.chain([given.attributes()]).collect::<Vec<_>>().join(",");
        let target = architecture.target(cpu, features.trim_matches(','));
        let target = target.map_err(|error| format!("{error} in the IR of `{function}`"))?;
        if cached_targets.len() < MAX_KEPT_TARGETS {
            cached_targets.push(CachedTarget {
                given: given.clone(),
                asked: own_features.to_owned(),
                target: target.clone(),
            });
        }
        Ok(target)
    }
}

/// The target of the functions whose IR asks for its CPU and for these features.
#[derive(Debug)]
struct CachedTarget {
    given: Target,
    asked: String,
    target: Target,
}
