//! Pages of heap values move to a file like any others, and a tile of them fits a mod's memory.

use modstep::Snapshot;
use modstep_game::internal::GameInternals;

use super::{pack_of, run, start};

mod archive {
    use modstep_sdk::prelude::*;

    pub const BYTES: u64 = 80 * 500_000;

    #[table]
    struct Scroll {
        text: String,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        (0..80).for_each(|row| _ = cx.spawn(Scroll { text: "a".repeat(500_000 - row) }));
    }

    #[system]
    fn annotate(cx: &mut Cx) {
        cx.set(Ref::from_bits(1 << 32 | cx.step()), Scroll::text, format!("step {}", cx.step()));
    }

    export!(Scroll, fill, annotate);
}

#[test]
fn snapshots_of_a_large_heap_column_move_to_files_and_lose_nothing() {
    let pack = pack_of("archive", archive::MOD, "");
    let mut game = start(&pack);
    let mut kept = Vec::new();
    for _ in 0..4 {
        kept.push((game.snapshot(), game.fingerprint()));
        run(&mut game, 1);
    }
    assert!((archive::BYTES..3 * archive::BYTES).contains(&game.pinned_bytes()), "{}", game.pinned_bytes());
    let (oldest, fingerprint) = &kept[0];
    assert_eq!(Snapshot::from_bytes(&oldest.to_bytes().unwrap()).unwrap().fingerprint(), *fingerprint);
    assert_eq!(pack.resume(&kept[1].0).unwrap().fingerprint(), kept[1].1);
}

mod library {
    use modstep_sdk::prelude::*;

    #[table]
    pub struct Book {
        pages: Vec<i64>,
        pub tile_rows: i64,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        for length in [9, 40_000, 20_000, 12_766, 0, 0] {
            cx.spawn(Book { pages: vec![1; length], tile_rows: 0 });
        }
    }

    /// It asks the host for the ids of its tile, which are its last parameter.
    #[system(Book)]
    fn measure(_pages: &[i64], tile_rows: &mut i64, _id: Ref<Book>) {
        let mut ids = modstep_sdk::__private::TileColumn::read(2);
        *tile_rows = ids.all().len() as i64;
    }

    export!(fill, measure);
}

#[test]
fn a_tile_ends_before_its_values_pass_32768_cells() {
    let mut game = start(&pack_of("library", library::MOD, ""));
    run(&mut game, 1);
    let books = game.table::<library::Book>().unwrap();
    assert_eq!(books.column(library::Book::tile_rows).iter().collect::<Vec<_>>(), [1, 1, 2, 2, 2, 2]);
}
