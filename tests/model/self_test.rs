//! The self-test finds faults that are planted for it. Only native code can have them.

use modstep::{Divergence, SelfTest};

use super::pack_with;
use crate::support::loader;

macro_rules! planted {
    ($module:ident, |$size:ident, $cx:ident| $fault:expr) => {
        mod $module {
            use modstep_sdk::prelude::*;

            #[table]
            struct Cell {
                number: i64,
                size: i64,
                age: i64,
            }

            #[system(setup)]
            fn fill(cx: &mut Cx) {
                (0..20_000).for_each(|number| _ = cx.spawn(Cell { number, ..Cell::default() }));
            }

            #[system(Cell)]
            fn bystander(age: &mut i64) {
                *age += 1;
            }

            #[system(Cell)]
            #[allow(unused_variables, clippy::ptr_arg)]
            fn culprit(number: i64, #[column(size)] $size: &mut i64, $cx: &mut Cx) {
                if number == 17_000 && $cx.step() == 6 && rayon::current_num_threads() == 8 {
                    $fault;
                }
            }

            export!(fill, bystander, culprit);
        }
    };
}

planted!(wrong_value, |size, cx| *size = 1);
planted!(wrong_fuel, |size, cx| cx.count::<Cell>());

fn divergence(export: modstep::sdk::Export, steps: u64) -> Option<Divergence> {
    SelfTest::new(steps)
        .run(&pack_with(loader().threads(1), &[("bad", export)], ""), |_| {})
        .unwrap()
        .divergence
}

#[test]
fn it_names_the_first_step_table_entity_and_the_systems_that_write_there() {
    assert!(divergence(wrong_value::MOD, 6).is_none());
    let found = divergence(wrong_value::MOD, 20).unwrap();
    assert_eq!((&*found.trial, found.step), ("8 threads", 7));
    assert_eq!(
        [found.table, found.entity, found.column].map(Option::unwrap),
        ["bad.cell", "17000:1", "size"]
    );
    assert_eq!(
        (found.values.unwrap(), found.systems),
        (["0", "1"].map(String::from), vec!["bad.culprit".to_owned()])
    );
}

#[test]
fn it_notices_fuel_that_differs_while_the_world_does_not() {
    let found = divergence(wrong_fuel::MOD, 20).unwrap();
    assert_eq!(
        (found.step, found.column.unwrap(), found.systems),
        (7, "(fuel)".into(), vec!["bad.culprit".to_owned()])
    );
}
