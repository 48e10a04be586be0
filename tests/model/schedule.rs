//! When systems run.

use modstep::Command;

use super::{ints, run, start};

mod base {
    use modstep_sdk::prelude::*;

    /// Each system appends its digit.
    #[singleton]
    struct Trace {
        digits: i64,
    }

    macro_rules! digit {
        ($name:ident, $digit:literal, $($option:tt)*) => {
            #[system(Trace, $($option)*)]
            fn $name(digits: &mut i64) {
                *digits = *digits * 10 + $digit;
            }
        };
    }
    pub(super) use digit;

    #[system(Trace, stage = early)]
    fn clear(digits: &mut i64) {
        *digits = 0;
    }

    digit!(last, 9, stage = late);
    digit!(second, 2, after = first);
    digit!(first, 1, stage = update);
    digit!(third, 3, after = second);

    export!(last, second, first, third, clear);
}

mod extra {
    use modstep_sdk::prelude::*;

    use super::base::digit;

    #[singleton(from = "base")]
    struct Trace {
        #[write]
        digits: i64,
    }

    digit!(plain, 4, stage = update);
    digit!(eager, 5, before = "base.last", stage = late);
    digit!(better, 7, replaces = "base.second");

    export!(plain, eager, better);
}

#[test]
fn systems_run_by_stage_then_constraints_then_load_order_and_a_replacement_takes_the_place() {
    let mut game = start(&[("base", base::MOD), ("extra", extra::MOD)]);
    run(&mut game, 1);
    assert_eq!(ints(&game, "base.trace.digits"), [173_459]);
    game.step(&[Command::from_host("modstep.suspend").with("mod", "extra")]).unwrap();
    assert_eq!(
        ints(&game, "base.trace.digits"),
        [1_239],
        "the original is back while its replacement is not"
    );
}

mod rare {
    use modstep_sdk::prelude::*;

    #[table]
    struct Row {
        weekly: i64,
        monthly: i64,
        by_page: i64,
        by_row: i64,
        last_month_day: i64,
    }

    #[system(setup)]
    fn fill(cx: &mut Cx) {
        (0..5_000).for_each(|_| _ = cx.spawn(Row::default()));
    }

    #[system(Row, every = week, phase = 6)]
    fn each_week(weekly: &mut i64) {
        *weekly += 1;
    }

    #[system(Row, every = month, phase = 14)]
    fn each_month(monthly: &mut i64, last_month_day: &mut i64, cx: &mut Cx) {
        (*monthly, *last_month_day) = (*monthly + 1, cx.date().day());
    }

    #[system(Row, every = month, spread)]
    fn spread_by_page(by_page: &mut i64) {
        *by_page += 1;
    }

    #[system(Row, every = 73, spread, unit = 3)]
    fn spread_by_row(by_row: &mut i64) {
        *by_row += 1;
    }

    export!(fill, each_week, each_month, spread_by_page, spread_by_row);
}

#[test]
fn every_row_has_one_turn_a_period_whether_or_not_they_are_spread() {
    let mut game = start(&[("rare", rare::MOD)]);
    run(&mut game, 1);
    let visited = |column| ints(&game, column).into_iter().sum::<i64>();
    assert_eq!(["rare.row.weekly", "rare.row.by_page", "rare.row.by_row"].map(visited), [0, 1_024, 69]);
    run(&mut game, 364);
    for (column, turns) in
        [("weekly", 52), ("monthly", 12), ("by_page", 12), ("by_row", 5), ("last_month_day", 15)]
    {
        assert!(ints(&game, &format!("rare.row.{column}")) == vec![turns; 5_000], "{column}");
    }
}
