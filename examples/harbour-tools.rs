//! The whole command for the game `harbour`: `cargo run --release --example harbour-tools -- --help`.

#[path = "harbour/game/mod.rs"]
mod harbour;

fn main() -> std::process::ExitCode {
    modstep::cli::main("harbour-tools", harbour::loader())
}
