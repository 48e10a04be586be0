//! A table against a plain model of it, under random operations.

#[path = "model/grids.rs"]
mod grids;
#[path = "model/keys.rs"]
mod keys;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use modstep_core::Value;
use modstep_world::{ColumnSchema, Field, TableId, TableSchema, Type, Variant, World, entity};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use xxhash_rust::xxh3::xxh3_64;

const THINGS: TableId = TableId(0);
const ONE: i64 = 1 << 32;

/// A type with each kind of value whose parts have no fixed places.
fn cargo_type() -> Type {
    let pair = Type::Array { of: Type::Option(Type::Int.into()).into(), length: 2 };
    let variants = [("air", None), ("word", Some(Type::String)), ("pair", Some(pair))];
    let variants = variants.map(|(name, ty)| Variant { name: name.into(), ty });
    Type::Vec(Type::Union(Vec::from(variants).into()).into())
}

/// A cargo of so many items. That of one item is the column's default.
fn cargo(length: usize) -> Value {
    let holding = |name: &str, value: Value| Value::Record(vec![(name.into(), value)]);
    let item = |at: usize| match at % 3 {
        0 => "air".into(),
        1 => holding("word", "é".repeat(length % 11).into()),
        _ => holding("pair", vec![Value::None, (length as i64).into()].into()),
    };
    Value::List((0..length).map(item).collect())
}

const CARGO: usize = 2;
const CARGO_LENGTHS: usize = 90;

fn cargo_cells(length: usize) -> &'static [i64] {
    static CELLS: LazyLock<Vec<Vec<i64>>> = LazyLock::new(|| {
        let encode = |length| {
            let mut cells = Vec::new();
            World::new(0, []).encode(&cargo_type(), &cargo(length), &mut cells).unwrap();
            assert_eq!(World::new(0, []).decode(&cargo_type(), &cells), cargo(length));
            cells
        };
        (0..CARGO_LENGTHS).map(encode).collect()
    });
    &CELLS[length]
}

fn world(first_step: u64) -> World {
    let point = Type::Record(["x", "y"].map(|name| Field { name: name.into(), ty: Type::Fx }).into());
    let columns = vec![
        ColumnSchema { index: true, default: vec![7], ..ColumnSchema::new("test", "value", Type::Int) },
        ColumnSchema { position: Some(4), ..ColumnSchema::new("test", "place", point) },
        ColumnSchema { default: cargo_cells(1).into(), ..ColumnSchema::new("test", "cargo", cargo_type()) },
    ];
    let mut world = World::new(
        1,
        [TableSchema { name: "test.thing".into(), sleeps: true, columns, ..Default::default() }],
    );
    world.step = first_step;
    world
}

#[derive(Clone, Debug)]
enum Operation {
    Spawn(usize),
    SpawnAndUndo(usize),
    Despawn(usize),
    DespawnRun(usize, usize),
    Set(usize, i64),
    Move(usize, i64, i64),
    /// Gives so many rows cargoes of about this length.
    Load(usize, usize, usize),
    Sleep(usize, Option<u64>),
    Wake(usize),
    Steps(u64),
    Reload,
}

fn operation() -> impl Strategy<Value = Operation> {
    let row = || 0..10_000_usize;
    prop_oneof![
        (1..400_usize).prop_map(Operation::Spawn),
        (1..1500_usize).prop_map(Operation::SpawnAndUndo),
        row().prop_map(Operation::Despawn),
        (row(), 1..200_usize).prop_map(|(row, count)| Operation::DespawnRun(row, count)),
        (row(), 0..9_i64).prop_map(|(row, value)| Operation::Set(row, value)),
        (row(), -20..20_i64, -20..20_i64).prop_map(|(row, x, y)| Operation::Move(row, x * ONE, y * ONE)),
        (row(), proptest::option::weighted(0.9, 0..700_u64))
            .prop_map(|(row, steps)| Operation::Sleep(row, steps)),
        row().prop_map(Operation::Wake),
        (row(), 1..300_usize, prop_oneof![0..3_usize, 0..CARGO_LENGTHS - 2])
            .prop_map(|(row, count, length)| Operation::Load(row, count, length)),
        (1..300_u64).prop_map(Operation::Steps),
        Just(Operation::Reload),
    ]
}

#[derive(Clone, Debug)]
struct Row {
    id: i64,
    value: i64,
    place: [i64; 2],
    cargo_length: usize,
    asleep_until: u64,
}

fn apply(operation: Operation, world: &mut World, model: &mut BTreeMap<u32, Row>) {
    let now = world.step;
    let table = &mut world[THINGS];
    let slots: Vec<u32> = model.keys().copied().collect();
    let pick = |row: usize| slots[row % slots.len()];
    match operation {
        Operation::Spawn(count) => {
            let lowest_free: Vec<u32> = (0..).filter(|slot| !model.contains_key(slot)).take(count).collect();
            assert_eq!(table.spawn_many(0, count), lowest_free);
            for slot in lowest_free {
                let id = table.id(slot);
                assert_eq!((entity::slot(id), table.living(id)), (slot, None));
                model.insert(slot, Row { id, value: 7, place: [0, 0], cargo_length: 1, asleep_until: 0 });
            }
        }
        Operation::SpawnAndUndo(count) => {
            let before = table.fingerprint();
            let slot = table.spawn_many(1, count)[count / 2];
            table.set(0, slot, &[3]);
            table.set(CARGO, slot, cargo_cells(20));
            table.sleep(slot, Some(now + 5), now);
            table.undo_spawns(count);
            assert_eq!(table.fingerprint(), before);
        }
        Operation::Steps(steps) => {
            for step in now + 1..now + steps {
                table.fire_timers(step);
            }
            world.step += steps - 1;
        }
        Operation::Reload => *world = World::restore(world.image(), 2).unwrap(),
        _ if slots.is_empty() => {}
        Operation::Despawn(row) => {
            let gone = model.remove(&pick(row)).unwrap();
            table.despawn(pick(row));
            table.despawn(pick(row));
            assert!(table.living(gone.id).is_some());
            table.settle();
            assert!(table.living(gone.id).is_none() && table.has_issued(gone.id));
        }
        Operation::DespawnRun(row, count) => {
            for slot in (row..row + count).map(pick) {
                model.remove(&slot);
                table.despawn(slot);
            }
        }
        Operation::Set(row, value) => {
            table.set(0, pick(row), &[value]);
            model.get_mut(&pick(row)).unwrap().value = value;
        }
        Operation::Move(row, x, y) => {
            table.set(1, pick(row), &[x, y]);
            model.get_mut(&pick(row)).unwrap().place = [x, y];
        }
        Operation::Load(row, count, length) => {
            let (snapshot, before) = (table.column(CARGO).share(), model.clone());
            for row in row..row + count {
                table.set(CARGO, pick(row), cargo_cells(length + row % 3));
                model.get_mut(&pick(row)).unwrap().cargo_length = length + row % 3;
            }
            assert!(before.iter().all(|(slot, row)| snapshot.get(*slot) == cargo_cells(row.cargo_length)));
        }
        Operation::Sleep(row, steps) => {
            table.sleep(pick(row), steps.map(|steps| now + steps), now);
            model.get_mut(&pick(row)).unwrap().asleep_until =
                steps.map_or(u64::MAX, |steps| now + steps.max(1));
        }
        Operation::Wake(row) => {
            table.wake(pick(row));
            model.get_mut(&pick(row)).unwrap().asleep_until = 0;
        }
    }
    world[THINGS].settle();
    world.step += 1;
    let now = world.step;
    world[THINGS].fire_timers(now);
}

fn compare(world: &mut World, model: &BTreeMap<u32, Row>) {
    assert_eq!(world.fingerprint(), fingerprint_as_specified(world));
    let table = &world[THINGS];
    let slots_where = |wanted: &dyn Fn(&Row) -> bool| {
        model.iter().filter(|(_, row)| wanted(row)).map(|(slot, _)| *slot).collect::<Vec<_>>()
    };
    assert_eq!(
        table.alive().iter().map(|slot| table.id(slot)).collect::<Vec<_>>(),
        model.values().map(|row| row.id).collect::<Vec<_>>()
    );
    assert_eq!(table.awake().iter().collect::<Vec<_>>(), slots_where(&|row| row.asleep_until <= world.step));

    let cargoes = table.column(CARGO);
    assert!(model.iter().all(|(slot, row)| cargoes.get(*slot) == cargo_cells(row.cargo_length)));
    let held =
        model.values().filter(|row| row.cargo_length != 1).map(|row| cargo_cells(row.cargo_length).len());
    assert_eq!(cargoes.held_cells(), held.sum::<usize>() as u64);

    let ids: Vec<i64> =
        (0..table.extent() as u32 + 2).flat_map(|slot| [0, 1, 2].map(|age| entity::id(slot, age))).collect();
    let mut targets = Vec::new();
    table.resolve(&ids, &mut targets);
    let found = ids.iter().zip(targets).filter_map(|(id, target)| target.living().map(|_| *id));
    assert!(found.eq(model.values().map(|row| row.id).filter(|id| entity::generation(*id) <= 2)));

    let mut by_value = slots_where(&|row| (2..=7).contains(&row.value));
    by_value.sort_by_key(|slot| model[slot].value);
    assert_eq!(table.find(0, 2, 7).collect::<Vec<_>>(), by_value);

    for value in 0..10 {
        let found: Vec<u32> = table.find(0, value, value).collect();
        assert_eq!(found, slots_where(&|row| row.value == value));
        assert_eq!(table.find_first(0, value), found.first().copied());
    }

    let mut near = Vec::new();
    table.within([-9 * ONE, -13 * ONE, 6 * ONE, 10 * ONE], &mut near, |_| Ok::<_, ()>(())).unwrap();
    let inside = |row: &Row| {
        (-9 * ONE..=6 * ONE).contains(&row.place[0]) && (-13 * ONE..=10 * ONE).contains(&row.place[1])
    };
    assert_eq!(near, slots_where(&inside));
}

/// docs/formats/fingerprint.md, with no cache.
fn fingerprint_as_specified(world: &World) -> u64 {
    let hash = |words: &[u64]| xxh3_64(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    let mut root = vec![world.seed, world.step];
    for table in world.tables() {
        let extent = table.extent() as u32;
        let mut words = vec![u64::from(extent)];
        for chunk in (0..extent).step_by(16_384) {
            let columns = table.stored().map(|column| {
                let leaves = (chunk..extent.min(chunk + 16_384)).step_by(128).map(|leaf| {
                    hash(
                        &(leaf..leaf + 128)
                            .flat_map(|slot| column.get(slot))
                            .map(|cell| *cell as u64)
                            .collect::<Vec<_>>(),
                    )
                });
                hash(&leaves.collect::<Vec<_>>())
            });
            words.push(hash(&columns.collect::<Vec<_>>()));
        }
        let peaks = table.holdings().iter().enumerate().filter(|(_, holding)| holding.peak > 0);
        words.extend(peaks.map(|(creator, holding)| (creator as u64) << 32 | u64::from(holding.peak)));
        root.push(hash(&words));
    }
    hash(&root)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_table_behaves_like_its_model(
        // Starting just before a power of 256 makes timers pass through the wheel's upper levels.
        first_step in prop_oneof![Just(0), Just((1 << 16) - 400), Just((1 << 32) - 400)],
        operations in proptest::collection::vec(operation(), 1..120),
    ) {
        let (mut world, mut model) = (world(first_step), BTreeMap::new());
        for operation in operations {
            apply(operation, &mut world, &mut model);
            compare(&mut world, &model);
        }
    }
}

#[test]
fn a_look_up_by_equality_does_not_depend_on_the_order_of_past_changes() {
    let mut world = three_chunks();
    let table = &mut world[THINGS];
    // Rows join and leave groups of several, in a scattered order, while the hash table has to grow.
    for turn in 0..120_000_u32 {
        let slot = turn * 7_919 % 40_000;
        let value = if turn % 3 == 0 { 50_000 + turn } else { turn % 9_001 };
        table.set(0, slot, &[value.into()]);
        if turn % 17 == 0 {
            table.despawn(slot);
        }
    }
    table.settle();
    let mut expected = BTreeMap::<i64, Vec<u32>>::new();
    for slot in table.alive().iter() {
        expected.entry(table.column(0).cell(slot)).or_default().push(slot);
    }
    let reloaded = World::restore(world.image(), 1).unwrap();
    for table in [&world[THINGS], &reloaded[THINGS]] {
        for value in 0..170_000 {
            let expected = expected.get(&value).map_or(&[][..], Vec::as_slice);
            assert!(table.find(0, value, value).eq(expected.iter().copied()), "{value}");
        }
    }
}

fn three_chunks() -> World {
    let mut world = world(0);
    for value in 0..40_000 {
        let slot = entity::slot(world[THINGS].spawn(0));
        world[THINGS].set(0, slot, &[value]);
    }
    world[THINGS].settle();
    world
}

#[test]
fn one_changed_cell_changes_the_fingerprint_and_only_its_chunk() {
    let mut world = three_chunks();
    let (before, chunks) = (world.fingerprint(), world[THINGS].chunk_hashes());
    assert_eq!(before, fingerprint_as_specified(&world));
    world[THINGS].set(0, 20_000, &[20_001]);
    assert_eq!(world.hash_jobs().iter().map(|job| job.cells()).sum::<usize>(), 128);
    assert_ne!(world.fingerprint(), before);
    let changed: Vec<bool> =
        world[THINGS].chunk_hashes().iter().zip(chunks).map(|(now, then)| *now != then).collect();
    assert_eq!(changed, [false, true, false]);
    world[THINGS].set(0, 20_000, &[20_000]);
    assert_eq!(world.fingerprint(), before);
}

#[test]
fn a_slot_tells_its_rows_apart_in_every_generation() {
    let mut world = world(0);
    let table = &mut world[THINGS];
    let mut earlier = Vec::new();
    for _ in 0..600 {
        let id = table.spawn(0);
        assert_eq!((table.living(id), table.existing(id)), (None, Some(0)));
        table.settle();
        assert_eq!(table.living(id), Some(0));
        assert!(earlier.iter().all(|old| table.existing(*old).is_none() && table.has_issued(*old)));
        assert!(table.living(entity::NONE).is_none() && !table.has_issued(id + ONE));
        table.despawn(0);
        table.settle();
        assert_eq!(table.existing(id), None);
        earlier.push(id);
    }
}

#[test]
fn a_snapshot_keeps_what_the_world_overwrites() {
    let mut world = three_chunks();
    let (snapshot, before) = (world.image(), world.fingerprint());
    world[THINGS].set(0, 5, &[-1]);
    world[THINGS].sleep(6, Some(9), 0);
    world[THINGS].despawn(7);
    world[THINGS].settle();
    assert_eq!(World::restore(snapshot, 1).unwrap().fingerprint(), before);
}

#[test]
fn equal_heap_values_have_one_fingerprint_and_little_room_whatever_their_history() {
    let (mut direct, mut worn) = (three_chunks(), three_chunks());
    let fixed_bytes = worn.page_bytes();
    for turn in 0..60_000 {
        worn[THINGS].set(CARGO, turn * 7 % 2_048, cargo_cells(turn as usize % CARGO_LENGTHS));
    }
    worn.fingerprint();
    for world in [&mut direct, &mut worn] {
        (0..2_048).for_each(|slot| _ = world[THINGS].set(CARGO, slot, cargo_cells(slot as usize % 5)));
    }
    assert_eq!(worn.fingerprint(), direct.fingerprint());
    assert!(worn.page_bytes() - fixed_bytes < 12 * worn[THINGS].column(CARGO).held_cells() + 11 * 2_048);

    // A snapshot keeps only the page that has changed since.
    let snapshot = worn.image();
    worn[THINGS].set(CARGO, 1_500, cargo_cells(7));
    let mut kept = Vec::new();
    snapshot.visit_own_pages(&worn, None, |id, _| kept.push((id.column, id.page)));
    assert_eq!(kept, [(2 + CARGO, 1)]);
    let differences: Vec<_> = worn[THINGS].differences(&mut direct[THINGS]).map(|found| found.slot).collect();
    assert_eq!(differences, [1_500]);
}
