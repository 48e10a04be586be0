//! Runs one workload of `peers.lua`: `lua-peer WORKLOAD ROWS plain|metered`.
//!
//! For each line on standard input it runs one step, and prints the milliseconds that the step took.

use std::time::Instant;

use mlua::{Function, Lua};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [workload, rows, mode] = &arguments[..] else {
        return Err("usage: lua-peer WORKLOAD ROWS plain|metered".into());
    };
    // SAFETY: only our own script runs here. It needs the libraries `debug` and `ffi`.
    let lua = unsafe { Lua::unsafe_new() };
    #[cfg(feature = "luau")]
    luau::sandbox(&lua)?;
    let script = lua.load(include_str!("../peers.lua")).set_name("peers.lua");
    let step: Function = script.call((workload.as_str(), rows.parse::<u32>()?, mode == "metered"))?;
    for line in std::io::stdin().lines() {
        line?;
        let started = Instant::now();
        step.call::<()>(())?;
        println!("{}", started.elapsed().as_secs_f64() * 1e3);
    }
    Ok(())
}

#[cfg(feature = "luau")]
mod luau {
    use std::ffi::c_int;
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    use mlua::chunk::Compiler;
    use mlua::{Lua, ffi};

    static BUDGET: AtomicU64 = AtomicU64::new(u64::MAX);

    /// Sets Luau up as a game would: sandboxed, fully optimised, and with an interrupt that counts down a budget.
    pub fn sandbox(lua: &Lua) -> mlua::Result<()> {
        lua.set_compiler(Compiler::new().set_optimization_level(2));
        lua.sandbox(true)?;
        // A plain C callback, because mlua's `set_interrupt` adds work of its own that a C++ game would not have.
        // SAFETY: the state is alive, and the callback does not touch it.
        unsafe { lua.exec_raw((), |state| (*ffi::lua_callbacks(state)).interrupt = Some(interrupt)) }
    }

    unsafe extern "C-unwind" fn interrupt(_: *mut ffi::lua_State, _: c_int) {
        BUDGET.store(BUDGET.load(Relaxed).checked_sub(1).expect("the budget is used up"), Relaxed);
    }
}
