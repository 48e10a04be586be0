//! A host that writes down what it is asked.

use std::fmt::Debug;
use std::sync::{Arc, mpsc};

use modstep_core::{Failure, Host, Interrupt};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mock {
    pub fuel: u64,
    /// What each call costs.
    pub price: u64,
    /// What each call returns in place of an answer.
    pub error: Option<Failure>,
    pub calls: Vec<String>,
    /// The fuel that was left at each call.
    pub fuel_seen: Vec<u64>,
    pub answer: Vec<i64>,
    pub hooks: Hooks,
}

/// How another thread takes part in a run. It is no part of the outcome, so all of them are equal.
#[derive(Clone, Debug, Default)]
pub struct Hooks {
    pub interrupt: Option<Arc<Interrupt>>,
    /// Each call is announced here.
    pub called: Option<mpsc::SyncSender<()>>,
}

impl PartialEq for Hooks {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Hooks {}

impl Mock {
    pub fn new(fuel: u64) -> Self {
        Self {
            fuel,
            price: 0,
            error: None,
            calls: Vec::new(),
            fuel_seen: Vec::new(),
            answer: vec![-1, i64::MAX, 3],
            hooks: Hooks::default(),
        }
    }

    fn note(&mut self, name: &str, arguments: impl Debug) -> Result<(), Failure> {
        self.calls.push(format!("{name}{arguments:?}"));
        self.fuel_seen.push(self.fuel);
        if let Some(called) = &self.hooks.called {
            _ = called.send(());
        }
        self.fuel = self.fuel.checked_sub(self.price).ok_or_else(Failure::out_of_fuel)?;
        self.error.clone().map_or(Ok(()), Err)
    }

    fn list(&mut self, name: &str, arguments: impl Debug) -> Result<&[i64], Failure> {
        self.note(name, arguments)?;
        Ok(&self.answer)
    }
}

impl Host for Mock {
    fn fuel(&mut self) -> &mut u64 {
        &mut self.fuel
    }
    fn interrupt(&self) -> Option<&Interrupt> {
        self.hooks.interrupt.as_deref()
    }
    fn next_tile(&mut self) -> Result<u32, Failure> {
        self.note("next_tile", ()).map(|()| 7)
    }
    fn read(&mut self, parameter: u32) -> Result<&[i64], Failure> {
        self.list("read", (parameter,))
    }
    fn write(&mut self, parameter: u32, cells: &[i64]) -> Result<(), Failure> {
        self.note("write", (parameter, cells))
    }
    fn next_row(&mut self, written: &[i64]) -> Result<&[i64], Failure> {
        self.list("next_row", (written,))
    }
    fn get(&mut self, source: u64, entities: &[i64]) -> Result<&[i64], Failure> {
        self.list("get", (source, entities))
    }
    fn scan(&mut self, source: u64, start: u32, limit: u32) -> Result<&[i64], Failure> {
        self.list("scan", (source, start, limit))
    }
    fn find(&mut self, column: u64, low: i64, high: i64, limit: u32) -> Result<&[i64], Failure> {
        self.list("find", (column, low, high, limit))
    }
    fn within(&mut self, table: u64, area: [i64; 4]) -> Result<&[i64], Failure> {
        self.list("within", (table, area))
    }
    fn sum(&mut self, source: u64, by: Option<u64>) -> Result<&[i64], Failure> {
        self.list("sum", (source, by))
    }
    fn named(&mut self, table: u64, name: &str) -> Result<i64, Failure> {
        self.note("named", (table, name)).map(|()| 11)
    }
    fn emit(&mut self, effect: u32, subject: u64, targets: &[i64], cells: &[i64]) -> Result<(), Failure> {
        self.note("emit", (effect, subject, targets, cells))
    }
    fn spawn(&mut self, table: u64, cells: &[i64]) -> Result<i64, Failure> {
        self.note("spawn", (table, cells)).map(|()| -12)
    }
    fn refuse(&mut self, reason: &str) -> Result<(), Failure> {
        self.note("refuse", (reason,))
    }
    fn step(&mut self) -> Result<u64, Failure> {
        self.note("step", ()).map(|()| 13)
    }
    fn dice_key(&mut self) -> Result<u64, Failure> {
        self.note("dice_key", ()).map(|()| 14)
    }
    fn has_mod(&mut self, name: &str) -> Result<bool, Failure> {
        self.note("has_mod", (name,)).map(|()| true)
    }
    fn call(&mut self, service: u64, arguments: &[i64]) -> Result<&[i64], Failure> {
        self.list("call", (service, arguments))
    }
    fn log(&mut self, level: u8, text: &str) -> Result<(), Failure> {
        self.note("log", (level, text))
    }
}
