//! Golden fingerprints of one world as it changes. The tests compile this file natively too.

use modstep_world::{ColumnSchema, TableId, TableSchema, Type, World};

const THINGS: TableId = TableId(0);

/// A change to the world, and the fingerprint after it. Saves rest on these: add lines, change none.
type Vector = (&'static str, fn(&mut World), u64);

const VECTORS: [Vector; 7] = [
    ("an empty world", |_| {}, 0xc2dd_50e5_1280_7cf1),
    ("one row", |world| spawn(world, 1, 1), 0x1624_aa03_581c_d14e),
    ("a leaf and a row, of two creators", |world| spawn(world, 2, 128), 0xe54f_c52e_46fe_7c76),
    ("a second chunk", |world| spawn(world, 1, 16_384), 0x1e7f_5d9d_4094_d474),
    ("scattered writes", write, 0x4ee5_3306_3966_de3c),
    ("sleep", sleep, 0xfb06_fdae_0957_3cab),
    ("a slot that is used again", reuse, 0xe03f_4264_c225_efc1),
];

/// Panics at the first vector that differs, and otherwise gives their number.
pub fn check() -> usize {
    let columns = vec![
        ColumnSchema { default: vec![-7], ..ColumnSchema::new("golden", "count", Type::Int) },
        ColumnSchema::new("golden", "name", Type::Text(16)),
    ];
    let schema = TableSchema { name: "golden.thing".into(), sleeps: true, columns, ..Default::default() };
    let mut world = World::new(0x0123_4567_89ab_cdef, [schema]);
    for (name, change, expected) in VECTORS {
        change(&mut world);
        world[THINGS].settle();
        world.step += 1;
        let found = world.fingerprint();
        assert!(found == expected, "the fingerprint after {name} is {found:#018x}, and not {expected:#018x}");
    }
    VECTORS.len()
}

fn spawn(world: &mut World, creator: usize, rows: u32) {
    (0..rows).for_each(|_| _ = world[THINGS].spawn(creator));
}

fn write(world: &mut World) {
    for slot in (0..16_500).step_by(499) {
        world[THINGS].set(0, slot, &[i64::MIN + i64::from(slot)]);
        world[THINGS].set(1, slot, &[9, i64::from_le_bytes(*b"lockstep"), i64::from(b'!')]);
    }
}

fn sleep(world: &mut World) {
    let now = world.step;
    world[THINGS].sleep(3, None, now);
    world[THINGS].sleep(16_400, Some(1 << 40), now);
}

fn reuse(world: &mut World) {
    world[THINGS].despawn(499);
    world[THINGS].despawn(998);
    world[THINGS].settle();
    spawn(world, 2, 1);
}
