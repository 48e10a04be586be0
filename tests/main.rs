//! modstep as its users meet it: through the public library and the command.

mod api;
mod bindings;
mod command;
mod costs;
mod dev;
mod embedding;
mod factory;
mod harbour_tools;
mod lockstep;
mod manager;
mod misbehaving;
mod model;
mod outputs;
mod packs;
mod process;
mod realm;
mod released;
mod reload;
mod saves;
mod sdk;
mod server;
mod structure;
mod support;
mod tooling;
mod typed;
mod view;
