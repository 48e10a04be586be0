//! modstep as its users meet it: through the public library and the command.

mod command;
mod support;
