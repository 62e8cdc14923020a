//! `.mir` files in and out.

mod body;
mod cursor;
mod document;
mod instruction;
mod mapping;
mod module;
mod print;
mod registers;
mod stream;

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use crate::mir::{Error, Function};
use crate::target::Target;
use module::Module;
pub(crate) use module::cpu_of_triple;
use stream::Document;

/// Positions in a function's text are 32 bits wide.
pub(crate) const MAX_FILE_BYTES: usize = 1 << 30;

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
    module: Module,
    documents: Vec<Document>,
    /// Those that IR attributes have asked for so far.
    targets: Mutex<Vec<Target>>,
}

impl<'a> MirFile<'a> {
    /// Finds the IR module and the functions. The text may be 1 GiB long.
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        if text.len() > MAX_FILE_BYTES {
            return Err(Error::new(0, "the file is larger than 1 GiB"));
        }
        let text = text.trim_start_matches('\u{FEFF}');
        let text = match memchr::memchr(b'\r', text.as_bytes()) {
            Some(_) => Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n")),
            None => Cow::Borrowed(text),
        };
        let mut documents = stream::split(&text);
        let module = match documents.first().and_then(|first| Module::read(&text, first)) {
            Some(module) => {
                documents.remove(0);
                module
            }
            None => Module::default(),
        };
        Ok(Self { text, module, documents, targets: Mutex::default() })
    }

    /// How many functions the file has.
    pub fn function_count(&self) -> usize {
        self.documents.len()
    }

    /// Parses one function. As in llc, a CPU that the function's IR attributes name wins over `target`.
    pub fn function(&self, index: usize, target: &Target) -> Result<Function, Error> {
        let document =
            self.documents.get(index).ok_or_else(|| Error::new(0, format!("there is no function {index}")))?;
        document::read(&self.text[document.range.clone()], document.line, &|name| self.target_of(name, target))
    }

    /// Parses the functions in turn.
    pub fn functions(&self, target: &Target) -> impl Iterator<Item = Result<Function, Error>> {
        (0..self.function_count()).map(move |index| self.function(index, target))
    }

    /// Appends the document with the IR module, without comments, if the file has one. Functions follow it.
    pub fn write_module(&self, out: &mut String) {
        self.module.write(&self.text, out);
    }

    /// The size of a function's text, in bytes.
    pub(crate) fn function_size(&self, index: usize) -> usize {
        self.documents[index].range.len()
    }

    fn target_of(&self, function: &str, given: &Target) -> Result<Target, String> {
        let architecture = given.architecture();
        let (own_cpu, own_features) = self.module.attributes(&self.text, function);
        let from_triple = self.module.cpu.as_deref().filter(|_| given.is_default_cpu());
        let Some(cpu) = own_cpu.or(from_triple).or((!own_features.is_empty()).then_some(given.cpu())) else {
            return Ok(given.clone());
        };
        // Front ends list features that have no bearing on machine code.
        let known =
            own_features.split(',').filter(|word| architecture.has_feature(word.trim_start_matches(['+', '-'])));
        let features = known.chain([given.attributes()]).collect::<Vec<_>>().join(",");
        let features = features.trim_matches(',');
        let mut targets = self.targets.lock().unwrap_or_else(PoisonError::into_inner);
        let is_wanted = |target: &&Target| {
            target.cpu() == cpu && target.attributes() == features && target.architecture().is(architecture)
        };
        if let Some(target) = targets.iter().find(is_wanted) {
            return Ok(target.clone());
        }
        let target =
            architecture.target(cpu, features).map_err(|error| format!("{error} in the IR of `{function}`"))?;
        targets.push(target.clone());
        Ok(target)
    }
}
