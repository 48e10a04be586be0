//! Memories and tables grow up to their limits, at a price.

use super::*;
use crate::{LoadError, limits, prices};

/// Grows by the system's number, and reports the result.
fn growing(fields: &str, grow: &str) -> Everywhere {
    Everywhere::new(&format!(
        r#"{fields} (func $grow (export "run") (param i32) (call $rows.write {grow} (i32.const 0) (i32.const 0)))"#
    ))
}

const GROW_MEMORY: &str = "(memory.grow (local.get 0))";
const GROW_TABLE: &str = "(table.grow (ref.null func) (local.get 0))";
const REFUSED: [&str; 1] = ["write(4294967295, [])"];

#[test]
fn memory_grows_to_its_quota_and_faults_past_it() {
    let guest = growing("", GROW_MEMORY);
    assert_eq!(guest.run(63).cost() - guest.run(0).cost(), 63 * prices::PAGE);
    let expected = "it wanted 4259840 bytes of memory, and its `memory_bytes` quota is 4194304\n  in grow";
    assert_eq!(guest.run(64).fault(), expected);
    for pages in [65_535, 65_536, u32::MAX] {
        assert_contains(guest.run(pages).cause(), "`memory_bytes` quota");
    }
}

#[test]
fn growth_that_cannot_be_paid_for_is_out_of_fuel() {
    let guest = Everywhere::new(r#"(func (export "run") (param i32) (drop (memory.grow (local.get 0))))"#);
    assert_eq!(guest.run_with(&[63], &Mock::new(100_000)).cause(), "it ran out of fuel");
    assert_eq!(guest.run_with(&[1], &Mock::new(100_000)).result, Ok(()));
}

#[test]
fn growth_past_the_guests_own_maximum_fails_as_webassembly_says() {
    let memory = growing(r#"(memory (export "memory") 1 2)"#, GROW_MEMORY);
    let table = growing("(table 1 2 funcref)", GROW_TABLE);
    for guest in [memory, table] {
        for amount in [2, 70_000] {
            let outcome = guest.run(amount);
            assert_eq!((outcome.result, outcome.host.calls), (Ok(()), REFUSED.map(String::from).into()));
        }
        let outcome = guest.run_with(&[1, 1], &Mock::new(FUEL));
        assert_eq!((outcome.result, &*outcome.host.calls[1]), (Ok(()), REFUSED[0]));
    }
}

#[test]
fn a_table_grows_to_its_limit_and_faults_past_it() {
    let most = limits::TABLE_ELEMENTS.max as u32;
    for table in ["(table 1 funcref)", "(table 1 1000000 funcref)"] {
        let guest = growing(table, GROW_TABLE);
        assert_eq!(guest.run(most - 1).host.calls, ["write(1, [])"]);
        for elements in [most, 2_000_000] {
            assert_contains(guest.run(elements).cause(), "it wanted a function table of");
        }
    }
}

#[test]
fn a_quota_larger_than_a_slot_is_honoured() {
    let built = build(
        r#"(func (export "run") (param i32)
          (i64.store (i32.const 8) (i64.const 5))
          (drop (memory.grow (i32.const 1023)))
          (call $rows.write (i32.load (i32.const 67108860)) (i32.const 8) (i32.const 1)))"#,
    );
    let guest = Everywhere::of(&built, 64 << 20);
    assert_eq!(guest.run_with(&[0], &Mock::new(10 * FUEL)).host.calls, ["write(0, [5])"]);
}

#[test]
fn an_initial_memory_past_the_quota_is_refused_at_load() {
    for pages in [65, 1_000] {
        let built = build(&format!(r#"(memory (export "memory") {pages})"#));
        for sandbox in &*SANDBOXES {
            let Err(LoadError::Refused(refusals)) = sandbox.load(&built.component, &[], MEMORY_BYTES) else {
                panic!("{pages} pages were not refused")
            };
            assert_contains(&refusals[0].message, "`memory_bytes` quota is 4194304");
        }
    }
}
