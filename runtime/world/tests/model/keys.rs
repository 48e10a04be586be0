//! A unique key against a list of rows.

use std::collections::{BTreeMap, BTreeSet};

use modstep_world::{ColumnSchema, KeySchema, TableId, TableSchema, Type, World};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const THINGS: TableId = TableId(0);

#[derive(Clone, Debug)]
enum Operation {
    Spawn([i64; 2]),
    SpawnAndUndo([i64; 2]),
    Set(usize, usize, i64),
    Despawn(usize),
    Settle,
    Reload,
}

fn operation() -> impl Strategy<Value = Operation> {
    let value = || -2..4_i64;
    prop_oneof![
        2 => [value(), value()].prop_map(Operation::Spawn),
        1 => [value(), value()].prop_map(Operation::SpawnAndUndo),
        2 => (0..99_usize, 0..2_usize, value()).prop_map(|(row, column, value)| Operation::Set(row, column, value)),
        2 => (0..99_usize).prop_map(Operation::Despawn),
        1 => Just(Operation::Settle),
        1 => Just(Operation::Reload),
    ]
}

/// Each row that has been spawned and not despawned.
type Model = BTreeMap<u32, [i64; 2]>;

fn has_duplicates(model: &Model) -> bool {
    BTreeSet::from_iter(model.values()).len() < model.len()
}

fn apply(operation: Operation, world: &mut World, model: &mut Model) {
    let table = &mut world[THINGS];
    let pick = |row: usize| *model.keys().nth(row % model.len()).unwrap();
    match operation {
        Operation::Spawn(values) | Operation::SpawnAndUndo(values) => {
            let slot = table.spawn_many(0, 1)[0];
            (0..2).for_each(|column| table.fill(column, &[slot], &values[column..], 2));
            table.enter_keys(&[slot]);
            match operation {
                Operation::Spawn(_) => _ = model.insert(slot, values),
                _ => table.undo_spawns(1),
            }
        }
        Operation::Settle => table.settle(),
        Operation::Reload => {
            table.settle();
            match World::restore(world.image(), 1) {
                Ok(restored) if !has_duplicates(model) => *world = restored,
                other => assert!(has_duplicates(model) && other.unwrap_err().contains("which is unique")),
            }
        }
        _ if model.is_empty() => {}
        Operation::Set(row, column, value) => {
            let slot = pick(row);
            table.set_cell(column, slot, value);
            model.get_mut(&slot).unwrap()[column] = value;
        }
        Operation::Despawn(row) => {
            let slot = pick(row);
            table.despawn(slot);
            // A change to a row that is leaving must not bring it back.
            table.set(1, slot, &[0]);
            model.remove(&slot);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_key_behaves_like_its_model(operations in proptest::collection::vec(operation(), 1..120)) {
        let columns = ["a", "b"].map(|name| ColumnSchema::new("test", name, Type::Int)).into();
        let keys = vec![KeySchema { columns: vec![0, 1], unique: true, cascade: false }];
        let mut world = World::new(1, [TableSchema { name: "test.thing".into(), columns, keys, ..Default::default() }]);
        let mut model = Model::new();
        for operation in operations {
            apply(operation, &mut world, &mut model);
            let copy = match world[THINGS].arriving().len() + world[THINGS].despawns().len() {
                0 if model.len().is_multiple_of(2) => world.read_only().open(None),
                0 => world.fork(),
                _ => world.clone(),
            };
            let table = &copy[THINGS];
            assert_eq!(table.violated_key().is_some(), has_duplicates(&model));
            for start in (-2..4).flat_map(|a| [vec![a], vec![a, 0], vec![a, -1]]) {
                let mut expected = Vec::from_iter(model.keys().copied().filter(|slot| model[slot].starts_with(&start)));
                expected.sort_by_key(|slot| model[slot]);
                assert_eq!(Vec::from_iter(table.find_by_key(0, &start)), expected);
            }
        }
    }
}
