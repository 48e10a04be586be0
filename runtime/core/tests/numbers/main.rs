//! `Fx`, the dice and the calendar through their public API, each against an independent reference.

mod accuracy;
mod arithmetic;
mod calendar;
mod dice;
mod dice_statistics;
mod inputs;
mod text;
