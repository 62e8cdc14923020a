//! What has to hold for any text that is given as a `.mir` file.

use mirfold::{Function, MirFile, Pass, Target, verify};

pub fn check_text(text: &str, target: &Target) {
    let Ok(file) = MirFile::parse(text) else { return };
    let mut module = String::new();
    file.write_module(&mut module);
    for function in file.functions(target).flatten() {
        // The first round may still renumber registers.
        let settled = reread(&module, &function, target);
        assert_eq!(settled.to_string(), reread(&module, &settled, target).to_string());
        let is_valid = verify(&function).is_ok();
        for pass in Pass::ALL {
            let mut result = function.clone();
            if pass.run(&mut result).is_ok() {
                let result = reread(&module, &result, target);
                if is_valid && let Err(error) = verify(&result) {
                    panic!("after {}: {error}\n{result}", pass.name());
                }
            }
        }
    }
}

fn reread(module: &str, function: &Function, target: &Target) -> Function {
    let text = format!("{module}{function}");
    let read = MirFile::parse(&text).and_then(|file| file.function(0, target));
    read.unwrap_or_else(|error| panic!("the output is not readable: {error}\n{text}"))
}
