//! A `get` that is answered from a copy of its column cannot be told from one that the host answers.

use std::num::NonZeroU64;

use super::*;

const COLUMN: u64 = 0x1234_5678_9abc;
const SLOTS: i64 = 200;
const CALLS: i64 = 3_000;

/// Asks for entities of the first two generations, some of them past the table's end, and reports a hash of the
/// answers. Then it runs `finally`, with the last entity at address 64.
fn guest(finally: &str) -> Everywhere {
    Everywhere::new(&format!(
        r#"(global $place (mut i32) (i32.const 4096))
        (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) global.get $place)
        (func $ask (param $source i64) (param $at i32) (param $count i32)
          (call $tables.get (local.get $source) (local.get $at) (local.get $count) (i32.const 8))
          (i64.store (i32.const 128) (i64.add (i64.mul (i64.load (i32.const 128)) (i64.const 31))
            (i64.add (i64.load32_u (i32.const 12)) (i64.xor (i64.load (i32.const 4096)) (i64.load (i32.const 4104)))))))
        (func (export "run") (param i32) (local $call i64)
          (loop
            (i64.store (i32.const 64) (i64.add (i64.rem_u (i64.mul (local.get $call) (i64.const 7)) (i64.const {}))
              (select (i64.const 0x200000000) (i64.const 0x100000000) (i64.eqz (i64.rem_u (local.get $call) (i64.const 41))))))
            (call $ask (i64.const {COLUMN}) (i32.const 64) (i32.const 1))
            (br_if 0 (i64.ne (local.tee $call (i64.add (local.get $call) (i64.const 1))) (i64.const {CALLS}))))
          (i64.store (i32.const 64) (i64.const 0x100000001))
          {finally}
          (call $rows.write (i32.const 0) (i32.const 128) (i32.const 1)))"#,
        SLOTS + 3
    ))
}

/// Every tenth slot is dead.
fn host(fuel: u64, salt: i64, run: u64, is_frozen: bool) -> Mock {
    let row = |slot: i64| if slot % 10 == 0 { [0, 0] } else { [1 << 32 | slot, slot * slot + salt] };
    let rows = (0..SLOTS).map(row).collect();
    let column = Some(mock::Column { source: COLUMN, rows, run: NonZeroU64::new(run), is_frozen });
    Mock { price: 260, column, ..Mock::new(fuel) }
}

/// The result, the fuel that is left, and the hash of the answers.
fn visible(outcome: &Outcome) -> (Option<&str>, u64, Option<&String>) {
    let cause = outcome.result.is_err().then(|| outcome.cause());
    (cause, outcome.host.fuel, outcome.host.calls.iter().find(|call| call.starts_with("write")))
}

/// Runs on every target with copies, compares that with a run without, and gives the number of calls of the host.
#[track_caller]
fn compare(guest: &Everywhere, fuel: u64, salt: i64, run_number: u64) -> usize {
    let expected = guest.run_with(&[0], &host(fuel, salt, 0, false));
    let calls = guest.targets.each_ref().map(|code| {
        let mirrored = run(code, &[0], host(fuel, salt, run_number, true));
        assert_eq!(visible(&mirrored), visible(&expected));
        mirrored.host.calls.len()
    });
    calls.into_iter().max().unwrap()
}

#[test]
fn a_copy_spares_most_calls_and_changes_neither_answers_nor_fuel() {
    let guest = guest("");
    assert!(compare(&guest, FUEL, 0, 0) < CALLS as usize / 5);
    let cost = guest.run_with(&[0], &host(FUEL, 0, 0, false)).cost();
    for fuel in [cost / 2, cost - 261, cost - 1, cost, cost + 1] {
        compare(&guest, fuel, 0, 0);
    }
}

/// The kind of a fault decides strikes, so a copy must not change whether the fuel or a trap comes first.
#[test]
fn the_fuel_runs_out_at_the_same_instruction_with_a_copy() {
    let get = format!("(call $ask (i64.const {COLUMN}) (i32.const 64) (i32.const 1))");
    for between in ["", "(drop (call $game.step))", "(drop (memory.grow (i32.const 1)))"] {
        let ending = format!("{get} {get} {between} {get}");
        let cost = guest(&ending).run_with(&[0], &host(FUEL, 0, 0, false)).cost();
        let crashing = guest(&format!("{ending} unreachable"));
        let causes = (cost - 1_000..cost).step_by(60).map(|fuel| {
            compare(&crashing, fuel, 0, 0);
            run(&crashing.targets[0], &[0], host(fuel, 0, 0, true)).cause().to_owned()
        });
        assert_eq!(causes.collect::<std::collections::BTreeSet<_>>().len(), 2, "{between}");
    }
}

#[test]
fn a_copy_serves_only_its_own_run() {
    let sandboxes = Target::ALL.map(|target| sandbox(target, 1));
    let fields = r#"(func (export "run") (param i32) (local $call i32)
        (i64.store (i32.const 64) (i64.const 0x100000001))
        (loop (call $tables.get (i64.const 0x123456789abc) (i32.const 64) (i32.const 1) (i32.const 8))
          (br_if 0 (i32.ne (local.tee $call (i32.add (local.get $call) (i32.const 1))) (i32.const 100))))
        (call $rows.write (i32.const 0) (i32.const 4104) (i32.const 1)))"#;
    for code in &Everywhere::on(&sandboxes, &build(fields), MEMORY_BYTES).targets {
        let calls = |salt, run_number| run(code, &[0], host(FUEL, salt, run_number, true)).host.calls;
        assert_eq!(calls(10, 1).last().unwrap(), "write(0, [11])");
        assert_eq!(calls(10, 1)[1..], ["write(0, [11])"]);
        for (salt, run_number) in [(20, 2), (30, 0), (40, 0), (50, 2)] {
            assert_eq!(calls(salt, run_number).last().unwrap(), &format!("write(0, [{}])", salt + 1));
        }
    }
}

#[test]
fn every_other_call_is_left_to_the_host() {
    let ask = |source: u64, at: u32, count: u32| {
        format!("(call $ask (i64.const {source}) (i32.const {at}) (i32.const {count}))")
    };
    for finally in [
        ask(COLUMN + 64, 64, 1),
        // The slot is dead, and the generation is zero.
        format!("(i64.store (i32.const 64) (i64.const 10)) {}", ask(COLUMN, 64, 1)),
        ask(COLUMN, 64, 0),
        ask(COLUMN, 64, 2),
        ask(COLUMN, 60, 1),
        ask(COLUMN, 65_536, 1),
        format!("(global.set $place (i32.const 4100)) {}", ask(COLUMN, 64, 1)),
        format!("(global.set $place (i32.const 65528)) {}", ask(COLUMN, 64, 1)),
    ] {
        compare(&guest(&finally), FUEL, 0, 0);
    }
}
