//! Full pages, pages with gaps and nearly empty ones each take their own way to a system and back.

use super::{ints, pack_with, run};
use crate::support::loader;

const ROWS: i64 = 420_000;
const PENS: i64 = 3_000;

/// Each page loses its own share of rows, from none to nearly all.
fn is_culled(number: i64) -> bool {
    number * 7919 % 1000 < [0, 0, 3, 50, 0, 300, 800, 990][number as usize / 1024 % 8]
}

fn pen_of(number: i64) -> i64 {
    number * 31 % PENS
}

fn is_closed(pen: i64) -> bool {
    pen % 100 == 7
}

mod ranch {
    use modstep_sdk::prelude::*;

    use super::{PENS, ROWS, is_closed, is_culled, pen_of};

    #[table]
    struct Pen {
        number: i64,
        added: i64,
        grouped: i64,
    }

    #[table]
    struct Sheep {
        number: i64,
        pen: Ref<Pen>,
        seen: i64,
        trail: List<i64, 2>,
    }

    #[event]
    struct Bleat {
        pen: Ref<Pen>,
        volume: i64,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        let pens: Vec<_> = (0..PENS).map(|number| cx.spawn(Pen { number, ..Pen::default() })).collect();
        for number in 0..ROWS {
            let id = cx.spawn(Sheep { number, pen: pens[pen_of(number) as usize], ..Sheep::default() });
            if is_culled(number) {
                cx.despawn_entity(id);
            }
        }
    }

    #[system(Sheep)]
    fn graze(
        id: Ref<Sheep>,
        pen: Ref<Pen>,
        seen: &mut i64,
        trail: &mut List<i64, 2>,
        #[via(pen.number)] pen_number: i64,
        #[add(pen)] added: &mut i64,
        cx: &mut Cx,
    ) {
        *seen += pen_number + id.slot() as i64 + trail.iter().sum::<i64>();
        *trail = [1, pen_number].into_iter().collect();
        *added = 1;
        cx.send(Bleat { pen, volume: id.slot() as i64 });
    }

    #[system(Bleat)]
    fn hear(volume: i64, #[add(pen)] added: &mut i64) {
        *added = volume;
    }

    #[system]
    fn count(cx: &mut Cx) {
        for (pen, total) in cx.sum_by(Sheep::number, Sheep::pen).iter() {
            cx.add(pen, Pen::grouped, total);
        }
    }

    #[system(Pen)]
    fn close(number: i64, cx: &mut Cx) {
        if is_closed(number) {
            cx.despawn();
        }
    }

    export!(fill, graze, hear, count, close);
}

#[test]
fn every_density_gives_what_a_plain_loop_does() {
    let living = || (0..ROWS).filter(|number| !is_culled(*number));
    // In the second step some pens are gone, and read as zero.
    let seen = living().map(|number| (number, pen_of(number)));
    let seen: Vec<_> =
        seen.map(|(number, pen)| 2 * (number + pen) + 1 + if is_closed(pen) { 0 } else { pen }).collect();
    let (mut added, mut grouped) = (vec![0; PENS as usize], vec![0; PENS as usize]);
    for number in living() {
        added[pen_of(number) as usize] += 2 + number;
        grouped[pen_of(number) as usize] += 2 * number;
    }
    let open = |totals: &[i64]| {
        (0..PENS).filter(|pen| !is_closed(*pen)).map(|pen| totals[pen as usize]).collect::<Vec<_>>()
    };

    for threads in [1, 3] {
        let mut game = pack_with(loader().threads(threads), &[("ranch", ranch::MOD)], "").start(0).unwrap();
        run(&mut game, 2);
        assert!(ints(&game, "ranch.sheep.seen") == seen);
        assert!(ints(&game, "ranch.pen.added") == open(&added));
        assert!(ints(&game, "ranch.pen.grouped") == open(&grouped));
    }
}
