//! The two mods of a case in WAT: `flock`, which behaves, and `unruly`, which has a vice.

use super::wat_text;

pub const SHEEP: i64 = 100;
pub const THINGS: i64 = 300;
/// A vice in a system shows at this row in this step. A command is sent in the same step.
pub const BAD_STEP: u64 = 2;
pub const BAD_SLOT: u32 = 200;

/// Which of the four systems of `unruly` has the vice. It is the only one that does anything after setup:
/// it adds one to each thing's count, or for a command spawns a thing, and only then misbehaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Setup,
    Parallel,
    Serial,
    Command,
}

impl Place {
    /// The name of its system.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

const FLOCK: &str = r#"version = 1
table = [{ id = 1, name = "sheep", column = [{ id = 2, name = "wool", type = "int", total = true },
                                             { id = 3, name = "brand", type = "int", locked = true }] }]
system = [{ name = "setup", role = "setup" },
          { name = "grow", table = 1, unit = 32, parameters = [{ kind = "write", column = 2 }] }]
"#;

/// More tables and systems can follow. Systems after these four all run the function `$other`.
pub const UNRULY: &str = r#"version = 1
[[table]]
id = 1
name = "thing"
sleeps = true
column = [
    { id = 2, name = "count", type = "int", total = true },
    { id = 3, name = "friend", type = { ref = "thing" } },
    { id = 4, name = "mood", type = { enum = ["calm", "cross"] } },
    { id = 5, name = "label", type = { text = 8 } },
    { id = 6, name = "flag", type = "bool" },
]
[[table]]
id = 10
name = "ping"
kind = "event"
column = [{ id = 11, name = "count", type = "int" }]
[[table]]
id = 20
name = "poke"
kind = "command"
column = [{ id = 21, name = "count", type = "int" }]
[[table]]
id = 30
name = "sheep"
from = "flock"
column = [{ id = 31, name = "wool", type = "int" }]
[[system]]
name = "setup"
role = "setup"
[[system]]
name = "parallel"
table = 1
unit = 32
parameters = [{ kind = "id" }, { kind = "write", column = 2 }, { kind = "write", column = 4 }]
[[system]]
name = "serial"
table = 1
serial = true
parameters = [{ kind = "write", column = 2 }]
[[system]]
name = "command"
table = 20
"#;

/// Helpers for both mods. An answer's address and length go to 8, and its cells to 4096. The cells from 64 on
/// are zero unless a vice stores there.
const HELPERS: &str = r#"
(func $first_row (call $rows.next-row (i32.const 0) (i32.const 0) (i32.const 8)))
(func $spawn_many (param $cells i32) (param $rows i32)
  (loop (drop (call $effects.spawn (i64.const 1) (i32.const 64) (local.get $cells)))
    (br_if 0 (local.tee $rows (i32.sub (local.get $rows) (i32.const 1))))))
(func $add_one (param $at i32) (i64.store (local.get $at) (i64.add (i64.load (local.get $at)) (i64.const 1))))
(func $add_one_to_each (param $parameter i32) (local $row i32)
  (call $rows.read (local.get $parameter) (i32.const 8))
  (loop (call $add_one (i32.add (i32.const 4096) (i32.mul (local.get $row) (i32.const 8))))
    (br_if 0 (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 1))) (i32.load (i32.const 12)))))
  (call $rows.write (local.get $parameter) (i32.const 4096) (local.get $row)))
"#;

/// A module with these fields that gives this description.
pub fn module(description: &str, fields: &str) -> Vec<u8> {
    let text: String = description.bytes().map(|byte| format!("\\{byte:02x}")).collect();
    let describe = format!(
        r#"(data (i32.const 16384) "{text}")
        (func (export "describe") (result i32)
          (i32.store (i32.const 0) (i32.const 16384)) (i32.store (i32.const 4) (i32.const {})) i32.const 0)"#,
        description.len()
    );
    let describe = if fields.contains(r#"(export "describe")"#) { "" } else { &describe };
    wat::parse_str(wat_text::module(&format!("{fields} {HELPERS} {describe}"))).unwrap()
}

pub fn flock() -> Vec<u8> {
    let run = format!(
        r#"(func (export "run") (param $system i32)
          (if (local.get $system)
            (then (loop (if (call $rows.next-tile) (then (call $add_one_to_each (i32.const 0)) (br 1)))))
            (else (call $first_row) (call $spawn_many (i32.const 2) (i32.const {SHEEP})))))"#
    );
    module(FLOCK, &run)
}

/// The core module of `unruly`. `vice` is the body of a function; `fields` go beside it.
pub fn unruly(place: Place, vice: &str, fields: &str, description: &str) -> Vec<u8> {
    let is_bad_step = format!("(i64.eq (call $game.step) (i64.const {BAD_STEP}))");
    let act = match place {
        Place::Setup => String::new(),
        Place::Parallel => format!(
            "(loop (if (call $rows.next-tile) (then
              (call $add_one_to_each (i32.const 1))
              (call $rows.read (i32.const 0) (i32.const 8))
              (if (i32.and {is_bad_step}
                    (i32.lt_u (i32.sub (i32.const {BAD_SLOT}) (i32.load (i32.const 4096))) (i32.load (i32.const 12))))
                (then (call $vice)))
              (br 1))))"
        ),
        Place::Serial => format!(
            "(call $first_row)
            (loop (if (i32.load (i32.const 12)) (then
              (call $add_one (i32.const 4104))
              (if (i32.and {is_bad_step} (i32.eq (i32.load (i32.const 4096)) (i32.const {BAD_SLOT})))
                (then (call $vice)))
              (call $rows.next-row (i32.const 4104) (i32.const 1) (i32.const 8))
              (br 1))))"
        ),
        Place::Command => "(call $first_row) (call $spawn_many (i32.const 6) (i32.const 1)) (call $vice)".into(),
    };
    let in_setup = if place == Place::Setup { "(call $vice)" } else { "" };
    let other = if fields.contains("(func $other") { "(call $other)" } else { "" };
    let fields = format!(
        r#"{fields} (func $vice {vice})
        (func $run (export "run") (param $system i32)
          (if (i32.eqz (local.get $system))
            (then (call $first_row) (call $spawn_many (i32.const 6) (i32.const {THINGS})) {in_setup}))
          (if (i32.eq (local.get $system) (i32.const {})) (then {act}))
          (if (i32.gt_u (local.get $system) (i32.const 3)) (then {other})))"#,
        place as u32
    );
    module(description, &fields)
}
