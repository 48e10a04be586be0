//! Heap values cost what they hold, against `state_bytes`.

use modstep::{Command, FaultKind, Game, NativeMod};
use modstep_game::internal::GameInternals;

use super::{load, pack_of, reloaded, run, start};
use crate::support::loader;

/// A page of shelves takes 24,576 bytes, which leaves room for 10,000 cells.
const QUOTA: &str = "[quotas]\nstate_bytes = 104_576\n";

macro_rules! store {
    ($module:ident $(, $serial:ident)?) => {
        mod $module {
            use modstep_sdk::prelude::*;

            #[table]
            pub struct Shelf {
                wanted: i64,
                pub books: Vec<i64>,
            }

            #[command]
            struct Want {
                shelf: Ref<Shelf>,
                count: i64,
            }

            #[system(setup)]
            fn build(cx: &mut Cx) {
                (0..3).for_each(|_| _ = cx.spawn(Shelf::default()));
            }

            #[system(Want)]
            fn want(shelf: Ref<Shelf>, count: i64, cx: &mut Cx) {
                cx.set(shelf, Shelf::wanted, count);
            }

            #[system(Shelf $(, $serial)?)]
            fn stock(wanted: i64, books: &mut Vec<i64>) {
                books.resize(wanted as usize, 7);
            }

            export!(build, want, stock);
        }
    };
}

store!(parallel);
store!(serial, serial);

fn state_bytes(game: &Game) -> u64 {
    let simulation = game.simulation();
    simulation.state_bytes(simulation.program().find_mod("store").unwrap())
}

/// Asks for so many books on each shelf, and says whether the step had room for that.
#[track_caller]
fn fits(game: &mut Game, counts: [i64; 3]) -> bool {
    let want =
        |(shelf, count): (i64, i64)| Command::new(0, "store.want").with("shelf", shelf).with("count", count);
    let report = game.step(&(0..).zip(counts).map(want).collect::<Vec<_>>()).unwrap();
    assert_eq!(report.refusals, [None, None, None]);
    for fault in &report.faults {
        assert_eq!((fault.kind, &fault.caused_by), (FaultKind::QuotaExceeded, &None), "{fault:?}");
        assert_eq!(report.shortages[0].quota, Some("state_bytes"));
    }
    report.faults.is_empty()
}

#[test]
fn the_quota_follows_what_the_lists_hold_now() {
    for export in [parallel::MOD, serial::MOD] {
        let mut game = start(&pack_of("store", export, QUOTA));
        assert_eq!(state_bytes(&game), 24_576);
        assert!(fits(&mut game, [4_999, 4_999, 0]));
        assert_eq!(state_bytes(&game), 104_576);
        for mut game in [reloaded(&game), game] {
            assert!(!fits(&mut game, [4_998, 5_001, 0]));
            assert_eq!(state_bytes(&game), 104_576, "the run was dropped whole");
            // What one shelf gives up is room for another.
            assert!(fits(&mut game, [0, 4_999, 4_999]));
            assert!(fits(&mut game, [0, 0, 2]));
            assert_eq!(state_bytes(&game), 24_576 + 3 * 8);
            assert_eq!(game.world().table("modstep.mod").unwrap().total("strikes"), Some(0));
        }
    }
}

mod burner {
    use modstep_sdk::prelude::*;

    #[table]
    struct Shelf {
        books: Vec<i64>,
    }

    #[command]
    struct Burn {}

    #[system(setup)]
    fn build(cx: &mut Cx) {
        (0..4).for_each(|_| _ = cx.spawn(Shelf { books: vec![7; 60_000] }));
    }

    #[system(Burn)]
    fn burn(cx: &mut Cx) {
        for slot in 0..4 {
            cx.set(Ref::<Shelf>::from_bits(1 << 32 | slot), Shelf::books, Vec::new());
        }
    }

    export!(Shelf, build, burn);
}

#[test]
fn replacing_a_long_list_pays_for_keeping_it_until_the_commit() {
    let refusal = |fuel: u32| {
        let mut game = start(&pack_of("burner", burner::MOD, &format!("[quotas]\nunit_fuel = {fuel}\n")));
        game.step(&[Command::new(0, "burner.burn")]).unwrap().refusals.remove(0)
    };
    assert_eq!(refusal(300_000), None);
    assert!(refusal(200_000).is_some());
}

mod vandal {
    use modstep_sdk::prelude::*;

    #[table(from = "store", spawn)]
    struct Shelf {
        #[write]
        books: Vec<i64>,
    }

    #[command]
    struct Dump {
        count: i64,
    }

    #[system(Dump)]
    fn dump(count: i64, cx: &mut Cx) {
        cx.spawn(Shelf { books: vec![1; count as usize] });
    }

    /// Only the last value for a cell stays, so only that counts.
    #[system(Shelf, every = 100, phase = 2)]
    fn stuff(id: Ref<Shelf>, books: &mut Vec<i64>, cx: &mut Cx) {
        books.resize(3_000, 1);
        cx.set(id, Shelf::books, vec![2; 2_000]);
    }

    #[system(Shelf, every = 100, phase = 3)]
    fn overfill(id: Ref<Shelf>, cx: &mut Cx) {
        cx.set(id, Shelf::books, vec![2; 3_000]);
    }

    export!(dump, stuff, overfill);
}

#[test]
fn another_mod_cannot_take_a_columns_owner_past_its_quota() {
    let mods =
        [NativeMod::new("store", "1.0.0", parallel::MOD), NativeMod::new("vandal", "1.0.0", vandal::MOD)];
    let mut game = start(&load(loader(), mods, &QUOTA.replace("quotas", "quotas.store")).unwrap());
    let dump = |count: i64| [Command::new(0, "vandal.dump").with("count", count)];
    let refusals = game.step(&dump(10_000)).unwrap().refusals;
    assert_eq!(refusals, [Some("the mod `vandal` has no room for this".into())]);
    assert_eq!(game.step(&dump(9_999)).unwrap().refusals, [None]);
    run(&mut game, 1);
    assert_eq!(state_bytes(&game), 24_576 + 4 * 2_001 * 8);
    let faults = game.step(&[]).unwrap().faults;
    assert!(faults[0].reason.contains("would take `store` past its `state_bytes`"), "{faults:?}");
    assert_eq!(state_bytes(&game), 24_576);
}

mod chatter {
    use modstep_sdk::prelude::*;

    #[event]
    struct Speech {
        words: String,
    }

    #[system]
    fn speak(cx: &mut Cx) {
        // With its life cell and its length, the first takes ten times 128 bytes.
        cx.send(Speech { words: "a".repeat(1_264 + cx.step() as usize) });
    }

    export!(Speech, speak);
}

#[test]
fn a_message_counts_as_events_by_its_length() {
    let mut game = start(&pack_of("chatter", chatter::MOD, "[quotas]\nevents = 10\n"));
    run(&mut game, 1);
    assert!(game.step(&[]).unwrap().faults[0].reason.contains("`events` quota of 10"));
}
