//! Values that are malformed or too long, from a data file, a player, a mod or a save.

use modstep::{Command, FaultKind, Snapshot, Value};
use modstep_sandbox::componentize;
use modstep_sim::save;

use super::{command, depot, pack_of, start};
use crate::misbehaving::guest;
use crate::saves::damage::sealing;
use crate::support::{Scratch, loader};

#[test]
fn a_mistake_in_a_data_file_is_named_with_its_place() {
    let cases = [
        ("orders = ['wiat']", "`orders[0]`: \"wiat\" is not a choice; did you mean `wait`"),
        ("orders = ['rest']", "`rest` holds a whole number; write it like { rest = … }"),
        ("orders = [{ wait = 1 }]", "`wait` holds no value"),
        ("orders = [{ rest = 1, wait = 1 }]", "expected one variant of"),
        ("orders = [{ follow = [1] }]", "`orders[0].follow`: the list has 1 values; give it exactly 2"),
        (
            "orders = [{ deliver = { parcels = [{ label = 1 }] } }]",
            "`orders[0].deliver.parcels[0].label`: expected text",
        ),
        ("lanes = [1, 2, 3]", "give it exactly 2"),
        ("toll = true", "expected a number"),
    ];
    for (line, expected) in cases {
        let problems =
            depot::load(loader(), &format!("[depot.route.coast]\n{line}")).err().unwrap().render(false);
        assert!(problems.contains(expected) && problems.contains("routes.toml:2"), "{problems}");
    }
}

#[test]
fn a_players_value_past_the_limit_is_refused() {
    let mut game = start(&depot::pack());
    let named = |bytes: usize| command("depot.give", r#"{"order": "wait"}"#).with("name", "x".repeat(bytes));
    assert_eq!(game.try_command(&named(8 * 65_534)).unwrap(), None);
    let parcels = Value::Record(vec![("parcels".into(), vec![Value::Record(Vec::new()); 100_000].into())]);
    let flood = Command::new(0, "depot.give").with("order", Value::Record(vec![("deliver".into(), parcels)]));
    for command in [named(8 * 65_534 + 1), named(10 << 20), flood] {
        let refusal = game.try_command(&command).unwrap().unwrap();
        assert!(refusal.contains("more than the limit of 524288 bytes"), "{refusal}");
    }
}

#[test]
fn a_mods_malformed_value_is_its_fault() {
    let ty = r#"{ vec = { union = [{ name = "a" }, { name = "b", type = "string" }, { name = "c", type = { ref = "t" } }] } }"#;
    let description = format!(
        r#"version = 1
        table = [{{ id = 1, name = "t", column = [{{ id = 2, name = "v", type = {ty} }}] }}]
        system = [{{ name = "make" }}]"#
    );
    let cases: [(&[i64], usize, &str); 11] = [
        (&[2, 1, 2, 0x6968, 0, 0], 6, ""),
        (&[], 0, "the cells end before the value does"),
        (&[i64::MAX], 9, "the cells end before the value does"),
        (&[-1], 1, "-1 is not a length"),
        (&[1, 1, i64::MAX], 3, "the cells end before the value does"),
        (&[1, 1, 1, 0xff], 4, "not UTF-8"),
        (&[1, 1, 1, 0x6161], 4, "the room after a text is not zero"),
        (&[1, 3, 0], 3, "not one of the enum's 3 variants"),
        (&[1, 0, 5], 3, "does not use is not zero"),
        (&[1, 2, 9 << 32], 3, "never had an entity"),
        (&[32_768], 65_537, "it takes 65537 cells, and the limit is 65536"),
    ];
    // In each step it spawns with the cells of one case. Each case has its length before it.
    const CASE_BYTES: usize = 128;
    let first_case = 65_536;
    let data = cases.iter().enumerate().map(|(at, (cells, length, _))| {
        let bytes = [*length as i64].into_iter().chain(cells.iter().copied()).flat_map(i64::to_le_bytes);
        let text: String = bytes.map(|byte| format!("\\{byte:02x}")).collect();
        format!(r#"(data (i32.const {}) "{text}")"#, first_case + at * CASE_BYTES)
    });
    let code = format!(
        r#"(memory (export "memory") 10) {}
        (func (export "run") (param $at i32)
          (local.set $at (i32.add (i32.const {first_case}) (i32.mul (i32.wrap_i64 (call $game.step)) (i32.const {CASE_BYTES}))))
          (drop (call $effects.spawn (i64.const 1) (i32.add (local.get $at) (i32.const 8)) (i32.load (local.get $at)))))"#,
        data.collect::<String>()
    );
    let scratch = Scratch::new();
    scratch.write("bad/mod.toml", "[mod]\nname = 'bad'\nversion = '1.0.0'");
    scratch.write("bad/mod.wasm", componentize(&guest::module(&description, &code)).unwrap().component);
    let pack =
        scratch.write("pack.toml", "[pack]\nname = 'p'\n[mods]\nbad.path = 'bad'\n[faults]\nstrikes = 99");
    let mut game = start(&loader().load(pack).unwrap());
    for (_, _, expected) in cases {
        match &game.step(&[]).unwrap().faults[..] {
            [] => assert_eq!(expected, ""),
            [fault] => {
                assert_eq!(fault.kind, FaultKind::InvalidCall);
                assert!(!expected.is_empty() && fault.reason.contains(expected), "{}", fault.reason);
            }
            faults => panic!("{faults:?}"),
        }
    }
    assert_eq!(super::shown(&game, "bad.t.v", "0"), r#"[{ b = "hi" }, "a"]"#);
}

mod diary {
    use modstep_sdk::prelude::*;

    #[singleton]
    struct Diary {
        text: String,
    }

    #[system(Diary, setup)]
    fn write(text: &mut String) {
        text.push_str("hi");
    }

    export!(write);
}

#[test]
fn a_save_with_a_malformed_block_is_refused() {
    let save = start(&pack_of("diary", diary::MOD, "")).snapshot().to_bytes().unwrap();
    let mut frames = Vec::new();
    let mut reader = save::FrameReader::open(&save[..], &save::FORMAT).unwrap();
    while let Ok(frame) = reader.read() {
        frames.push(frame);
    }
    // The diary's text is in the last block.
    let mut load = |length: u64, cells: &[i64]| {
        let planes: Vec<u8> =
            (0..8).flat_map(|byte| cells.iter().map(move |cell| cell.to_le_bytes()[byte])).collect();
        let mut block = sealing::pack_save_frame(b'V', &planes);
        block[..8].copy_from_slice(&length.to_le_bytes());
        let last_block = frames.len() - 2;
        frames[last_block].1 = block;
        let mut writer = save::FrameWriter::open(Vec::new(), &save::FORMAT).unwrap();
        frames.iter().for_each(|(kind, content)| writer.write(*kind, content).unwrap());
        Snapshot::from_bytes(&writer.sink).map(drop).map_err(|problems| problems.render(false))
    };
    assert_eq!(load(24, &[2, 2, 0x6968]), Ok(()));
    let cases: [(u64, &[i64], &str); 9] = [
        (24, &[2, 2, 0x6f68], "fingerprint"),
        (24, &[2, 2, 0xffff], "not UTF-8"),
        (24, &[2, 9, 0x6968], "the cells end before the value does"),
        (32, &[3, 2, 0x6968, 0], "1 cells are left over"),
        (24, &[3, 2, 0x6968], "do not match its values"),
        (23, &[2, 2, 0x6968], "do not match its values"),
        (16, &[1, 0], "its column's default"),
        (8, &[1 << 40], "the limit is 65536"),
        (1 << 40, &[2, 2, 0x6968], "more memory"),
    ];
    for (length, cells, expected) in cases {
        let refusal = load(length, cells).unwrap_err();
        assert!(refusal.contains(expected), "{cells:?}: {refusal}");
    }
}
