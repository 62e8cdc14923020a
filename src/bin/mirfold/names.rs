//! The names that people know functions by.

use mirfold::Function;

use crate::io::Failure;

/// How many names a message lists.
const LISTED: usize = 30;

/// Demangled, without its parameters and its result, as in `kernels::mix<19>`.
pub(crate) fn plain_name(symbol: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    // Without the prefix, a name such as `f` would be read as a type.
    let parsed = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    parsed.and_then(|parsed| parsed.demangle(&options).ok()).unwrap_or_else(|| symbol.to_owned())
}

/// The symbol that is spelt so, or else those with this plain name, which may lack its scopes and its template's
/// arguments. The error lists the candidates.
pub(crate) fn select<'a>(symbols: &[&'a str], wanted: &str) -> Result<Vec<&'a str>, String> {
    if let Some(symbol) = symbols.iter().find(|symbol| **symbol == wanted) {
        return Ok(vec![symbol]);
    }
    let found: Vec<&str> = symbols.iter().copied().filter(|symbol| is_called(&plain_name(symbol), wanted)).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let mut names: Vec<String> = symbols.iter().map(|symbol| plain_name(symbol)).collect();
    // Those that look like it come first.
    names.sort_by_key(|name| !name.to_lowercase().contains(&wanted.to_lowercase()));
    names.dedup();
    let mut message = format!("there is no function `{wanted}`");
    if !names.is_empty() {
        message += &format!("; the functions are {}", names[..names.len().min(LISTED)].join(", "));
    }
    if names.len() > LISTED {
        message += &format!(" and {} more", names.len() - LISTED);
    }
    Err(message)
}

/// Those of a file's functions that have the name, or all without one. There is at least one.
pub(crate) fn functions_called(
    mut functions: Vec<Function>,
    wanted: Option<&str>,
    file: &str,
) -> Result<Vec<Function>, Failure> {
    if let Some(wanted) = wanted {
        let symbols: Vec<&str> = functions.iter().map(Function::name).collect();
        let selected = select(&symbols, wanted).map_err(|cause| Failure::new(format!("{file}: {cause}")))?;
        let selected: Vec<String> = selected.into_iter().map(str::to_owned).collect();
        functions.retain(|function| selected.iter().any(|symbol| symbol == function.name()));
    }
    if functions.is_empty() {
        return Err(Failure::new(format!("{file}: there is no function")));
    }
    Ok(functions)
}

fn is_called(plain: &str, wanted: &str) -> bool {
    let [plain, wanted] = [plain, wanted].map(|name| name.replace(' ', ""));
    let without_arguments = plain.split('<').next().unwrap_or_default();
    [&*plain, without_arguments]
        .iter()
        .any(|name| name.strip_suffix(&wanted).is_some_and(|scopes| scopes.is_empty() || scopes.ends_with("::")))
}

#[cfg(test)]
mod tests {
    use super::select;

    const SYMBOLS: [&str; 4] = ["_ZN7kernels3mixILi19EEEvPi", "_ZN7kernels3mixILi7EEEvPi", "_Z5remixPi", "blur"];

    #[test]
    fn a_name_may_lack_its_scope_and_its_arguments() {
        for (name, expected) in [
            ("kernels::mix<19>", &SYMBOLS[..1]),
            ("mix<7>", &SYMBOLS[1..2]),
            ("mix", &SYMBOLS[..2]),
            ("_Z5remixPi", &SYMBOLS[2..3]),
            ("blur", &SYMBOLS[3..]),
        ] {
            assert_eq!(select(&SYMBOLS, name).unwrap(), expected, "{name}");
        }
    }

    #[test]
    fn another_name_lists_the_candidates() {
        let expected = "there is no function `Blu`; the functions are blur, kernels::mix<19>, kernels::mix<7>, remix";
        assert_eq!(select(&SYMBOLS, "Blu").unwrap_err(), expected);
    }
}
