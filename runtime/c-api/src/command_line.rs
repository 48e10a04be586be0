//! The whole command, for a game in C to ship under its own name.

use std::ffi::{c_char, c_int};

use modstep::{Loader, Problems};

use crate::boundary::{output, text};
use crate::handle::shared;
use crate::loader::modstep_loader;
use crate::status::{guard, modstep_status};

/// Runs the whole `modstep` command on this process's arguments, with the loader's mods and services built in, and
/// gives the status to exit with. `name` is what people type to run the program.
///
/// It takes the process over: it may catch signals, run this program again to compile a mod, and exit after printing
/// help. So call it once, first in `main`. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_main(
    name: *const c_char,
    loader: *const modstep_loader,
    exit_status: *mut c_int,
) -> modstep_status {
    guard(|| {
        let exit_status = output(exit_status, "exit_status")?;
        exit_status.set(run_command(text(name, "name")?, shared(loader, "loader")?)?.into())
    })
}

#[cfg(feature = "cli")]
fn run_command(name: &str, loader: &Loader) -> Result<u8, Problems> {
    use std::io::Write;

    // A Rust program does this before its `main`. Without it a server would end when the reader of its log does.
    #[cfg(unix)]
    // SAFETY: Ignoring a signal installs no handler.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN)
    };
    let status = modstep::cli::main(name, loader.clone());
    // C's `exit` does not know of Rust's buffer.
    _ = std::io::stdout().flush();
    // An `ExitCode` can only be compared, and does not give its number.
    Ok((0..=u8::MAX).find(|number| status == (*number).into()).unwrap_or(1))
}

#[cfg(not(feature = "cli"))]
fn run_command(_: &str, _: &Loader) -> Result<u8, Problems> {
    let problem =
        modstep::Problem::new("this library has no command").with_kind(modstep::ProblemKind::Unsupported);
    Err(problem.with_fix("build it with the feature `cli`").into())
}
