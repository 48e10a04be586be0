//! Internal to modstep: validates, instruments and runs WebAssembly mods.
