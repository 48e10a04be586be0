//! modstep as its users meet it: through the public library and the command.

mod bindings;
mod command;
mod packs;
mod realm;
mod sdk;
mod support;
