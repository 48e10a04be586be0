//! The `modstep` command, for games that have no native code.

fn main() -> std::process::ExitCode {
    modstep::cli::main("modstep", modstep::Loader::new())
}
