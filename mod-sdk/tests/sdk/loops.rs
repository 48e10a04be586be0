//! The generated loops, against a host that follows a script.

use std::collections::VecDeque;

use modstep_core::{Failure, Host};
use modstep_sdk::prelude::*;

#[table]
struct Field {
    grass: i64,
}

#[table]
struct Herd {
    home: Ref<Field>,
    size: i64,
    brands: List<i64, 2>,
}

#[command]
struct Cull {
    heads: i64,
}

#[system(Herd)]
fn graze(
    size: &mut i64,
    brands: &mut List<i64, 2>,
    #[via(home)] grass: Option<i64>,
    #[add(home.grass)] eaten: &mut i64,
    #[setting] appetite: i64,
) {
    *eaten -= *size * appetite;
    *size += grass.unwrap_or(-1);
    brands.pop();
}

#[system(Herd)]
fn starve(id: Ref<Herd>, size: i64, cx: &mut Cx) {
    assert!(size >= 0, "a herd of {size}");
    cx.add(id, Herd::size, cx.step());
    if size == 0 {
        cx.despawn();
    }
}

#[system(Herd, serial)]
fn count(size: &mut i64, #[add(home)] grass: &mut i64, #[via(home.grass)] left: Option<i64>, cx: &mut Cx) {
    (*size, *grass) = (*size + left.unwrap_or(-1), 5);
    cx.sleep();
}

#[system(Cull)]
fn cull(heads: i64) -> Result<(), String> {
    if heads > 3 { Err(format!("{heads} are too many")) } else { Ok(()) }
}

#[system]
fn survey(cx: &Cx) {
    info!("{:?}", cx.scan_column(Herd::size).collect::<Vec<_>>());
}

export!(Herd, graze, starve, Cull, count, cull, survey);

/// Gives its answers in order, and notes each call. It fails once it has no answer left.
#[derive(Default)]
struct Script {
    answers: VecDeque<Vec<i64>>,
    answer: Vec<i64>,
    calls: Vec<String>,
    fuel: u64,
}

impl Script {
    fn ask(&mut self, call: String) -> Result<&[i64], Failure> {
        self.calls.push(call);
        self.answer = self.answers.pop_front().ok_or(Failure::Trouble("the script ended".into()))?;
        Ok(&self.answer)
    }

    fn tell(&mut self, call: String) -> Result<(), Failure> {
        self.calls.push(call);
        Ok(())
    }
}

#[rustfmt::skip]
impl Host for Script {
    fn fuel(&mut self) -> &mut u64 { &mut self.fuel }
    fn next_tile(&mut self) -> Result<u32, Failure> { Ok(self.ask("tile".into())?[0] as u32) }
    fn read(&mut self, at: u32) -> Result<&[i64], Failure> { self.ask(format!("read {at}")) }
    fn write(&mut self, at: u32, cells: &[i64]) -> Result<(), Failure> { self.tell(format!("write {at} {cells:?}")) }
    fn next_row(&mut self, written: &[i64]) -> Result<&[i64], Failure> { self.ask(format!("row {written:?}")) }
    fn get(&mut self, _: u64, _: &[i64]) -> Result<&[i64], Failure> { self.ask("get".into()) }
    fn scan(&mut self, _: u64, start: u32, _: u32) -> Result<&[i64], Failure> { self.ask(format!("scan {start}")) }
    fn find(&mut self, _: u64, _: i64, _: i64, _: u32) -> Result<&[i64], Failure> { self.ask("find".into()) }
    fn within(&mut self, _: u64, _: [i64; 4]) -> Result<&[i64], Failure> { self.ask("within".into()) }
    fn sum(&mut self, _: u64, _: Option<u64>) -> Result<&[i64], Failure> { self.ask("sum".into()) }
    fn named(&mut self, _: u64, _: &str) -> Result<i64, Failure> { Ok(self.ask("named".into())?[0]) }
    fn emit(&mut self, effect: u32, _: u64, targets: &[i64], cells: &[i64]) -> Result<(), Failure> {
        self.tell(format!("emit {effect} {targets:?} {cells:?}"))
    }
    fn spawn(&mut self, _: u64, _: &[i64]) -> Result<i64, Failure> { Ok(self.ask("spawn".into())?[0]) }
    fn refuse(&mut self, reason: &str) -> Result<(), Failure> { self.tell(format!("refuse {reason}")) }
    fn step(&mut self) -> Result<u64, Failure> { Ok(self.ask("step".into())?[0] as u64) }
    fn dice_key(&mut self) -> Result<u64, Failure> { self.tell("key".into()).map(|()| 0) }
    fn has_mod(&mut self, _: &str) -> Result<bool, Failure> { Ok(self.ask("has".into())?[0] != 0) }
    fn call(&mut self, _: u64, _: &[i64]) -> Result<&[i64], Failure> { self.ask("call".into()) }
    fn log(&mut self, level: u8, text: &str) -> Result<(), Failure> { self.tell(format!("log {level} {text}")) }
}

fn run(system: u32, answers: &[&[i64]]) -> (Result<(), Failure>, String) {
    let mut host =
        Script { answers: answers.iter().map(|cells| cells.to_vec()).collect(), ..Script::default() };
    (MOD.run(system, &mut host), host.calls.join("; "))
}

#[track_caller]
fn check(system: u32, answers: &[&[i64]], calls: &str) {
    assert_eq!(run(system, answers), (Ok(()), calls.into()));
}

#[test]
fn a_parallel_system_without_a_context_asks_for_nothing_but_its_columns() {
    check(
        0,
        &[&[2], &[3], &[10, 20], &[2, 7, 8, 0, 0, 0], &[1, 5, 0, 0], &[0]],
        "tile; read 4; read 0; read 1; read 2; \
         write 0 [15, 19]; write 1 [1, 7, 0, 0, 0, 0]; write 3 [-30, -60]; tile",
    );
}

#[test]
fn effects_cross_once_a_tile_and_the_key_and_the_step_once_a_run() {
    check(
        1,
        &[&[3], &[0, 4, 0], &[11, 12, 13], &[9], &[1], &[4], &[14], &[0]],
        "tile; key; read 0; read 1; step; emit 1 [11, 12, 13] [9, 9, 9]; emit 3 [11, 13] []; \
         tile; read 0; read 1; emit 1 [14] [9]; tile",
    );
}

#[test]
fn a_serial_system_emits_at_once() {
    check(
        2,
        &[&[11, 4, 1, 2], &[12, 4, 0, 0], &[]],
        "key; row []; emit 5 [11] [0]; row [6, 5]; emit 5 [12] [0]; row [3, 5]",
    );
}

#[test]
fn a_handler_is_serial_and_an_error_refuses() {
    check(3, &[&[1, 3], &[]], "row []; row []");
    check(3, &[&[1, 4], &[]], "row []; refuse 4 are too many; row []");
}

#[test]
fn a_scan_goes_on_after_the_last_slot_that_it_got() {
    check(
        4,
        &[&[0], &[1 << 32, 7, 2 << 32 | 5, 8], &[1 << 32 | 9, 9], &[], &[]],
        "key; row []; scan 0; scan 6; scan 10; log 1 [(0:1, 7), (5:2, 8), (9:1, 9)]; row []",
    );
}

#[test]
fn a_failure_of_the_host_ends_the_run_unchanged() {
    assert_eq!(run(0, &[&[2]]), (Err(Failure::Trouble("the script ended".into())), "tile; read 4".into()));
}

#[test]
fn a_panic_is_a_fault_and_its_effects_do_not_reach_the_next_run() {
    let (outcome, _) = run(1, &[&[2], &[0, -1], &[11, 12], &[9]]);
    assert_eq!(outcome, Err(Failure::Fault(modstep_core::FaultKind::Crash, "panicked: a herd of -1".into())));
    check(1, &[&[1], &[4], &[14], &[10], &[0]], "tile; key; read 0; read 1; step; emit 1 [14] [10]; tile");
}
