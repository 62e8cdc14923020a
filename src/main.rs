//! The `mirfold` command.

fn main() -> std::process::ExitCode {
    mirfold::cli::main()
}
