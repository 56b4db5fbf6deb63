//! The `tstate` command.

fn main() -> std::process::ExitCode {
    tstate_cli::run_files_and_built_in_models()
}
