//! The protocol on a toy game: in a simulated network, and over loopback.

mod addresses;
mod channel;
mod delay;
mod desyncs;
mod hostile;
mod lobby;
mod loopback;
mod migration;
mod network;
mod play;
mod seeds;
mod slow_steps;
mod toy;
