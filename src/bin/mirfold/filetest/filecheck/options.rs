//! FileCheck's command line.

use super::CheckError;
use super::directive::is_word_byte;
use super::pattern::is_variable_name;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub check_file: Option<String>,
    pub input_file: Option<String>,
    pub allow_unused_prefixes: bool,
    pub(super) check_prefixes: Vec<String>,
    pub(super) comment_prefixes: Vec<String>,
    pub(super) implicit_nots: Vec<String>,
    pub(super) definitions: Vec<(String, String)>,
    pub(super) allow_empty: bool,
    pub(super) enable_var_scope: bool,
    pub(super) match_full_lines: bool,
    pub(super) strict_whitespace: bool,
}

impl Options {
    pub fn parse(args: &[String]) -> Result<Self, CheckError> {
        let mut options = Self::default();
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            if let Some(flag) = arg.strip_prefix("--").or_else(|| arg.strip_prefix('-')) {
                options.set(flag, &mut args)?;
            } else if options.check_file.replace(arg.to_owned()).is_some() {
                return Err(CheckError::new("FileCheck takes one check file"));
            }
        }
        options.validate_prefixes()?;
        Ok(options)
    }

    pub fn prefixes(&self) -> Vec<&str> {
        or_default(&self.check_prefixes, &["CHECK"])
    }

    pub(super) fn comments(&self) -> Vec<&str> {
        or_default(&self.comment_prefixes, &["COM", "RUN"])
    }

    fn set<'a>(&mut self, flag: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> Result<(), CheckError> {
        if let Some(definition) = flag.strip_prefix('D') {
            return self.define(definition);
        }
        let (name, attached) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let mut value =
            || attached.or_else(|| rest.next()).ok_or_else(|| CheckError::new(format!("--{name} needs a value")));
        let switch = || match attached {
            None | Some("1" | "true" | "True" | "TRUE") => Ok(true),
            Some("0" | "false" | "False" | "FALSE") => Ok(false),
            Some(other) => Err(CheckError::new(format!("--{name} is true or false, not `{other}`"))),
        };
        match name {
            "check-prefix" => self.check_prefixes.push(value()?.to_owned()),
            "check-prefixes" => self.check_prefixes.extend(value()?.split(',').map(String::from)),
            "comment-prefixes" => self.comment_prefixes.extend(value()?.split(',').map(String::from)),
            "implicit-check-not" => self.implicit_nots.push(value()?.to_owned()),
            "input-file" => self.input_file = Some(value()?.to_owned()),
            "allow-empty" => self.allow_empty = switch()?,
            "allow-unused-prefixes" => self.allow_unused_prefixes = switch()?,
            "enable-var-scope" => self.enable_var_scope = switch()?,
            "match-full-lines" => self.match_full_lines = switch()?,
            "strict-whitespace" => self.strict_whitespace = switch()?,
            // These only shape FileCheck's own diagnostics.
            "dump-input" | "dump-input-context" | "dump-input-filter" => {
                value()?;
            }
            "v" | "vv" => {}
            _ => return Err(CheckError::unsupported(format!("FileCheck's option --{name}"))),
        }
        Ok(())
    }

    fn define(&mut self, definition: &str) -> Result<(), CheckError> {
        if definition.starts_with('#') {
            return Err(CheckError::unsupported("FileCheck's numeric variables"));
        }
        let (name, value) = definition
            .split_once('=')
            .filter(|(name, _)| is_variable_name(name))
            .ok_or_else(|| CheckError::new(format!("-D{definition} is not of the form -DNAME=VALUE")))?;
        self.definitions.push((name.to_owned(), value.to_owned()));
        Ok(())
    }

    fn validate_prefixes(&self) -> Result<(), CheckError> {
        let all = [self.prefixes(), self.comments()].concat();
        for (index, prefix) in all.iter().enumerate() {
            if prefix.is_empty() || !prefix.bytes().all(is_word_byte) {
                return Err(CheckError::new(format!("the prefix `{prefix}` must be letters, digits, `-` and `_`")));
            }
            if all[..index].contains(prefix) {
                return Err(CheckError::new(format!("the prefix `{prefix}` is given twice, or marks comments")));
            }
        }
        Ok(())
    }
}

fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
}
