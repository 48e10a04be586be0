//! Reading a game through the SDK's structs, and making commands from them.

use modstep::{Command, Game, NativeMod, Pack, ProblemKind, Problems};
use modstep_sdk::prelude::{Fx, List, Point, Ref, Seat, Text, fx};

use self::farm::{Clock, Cow, Crop, Cull, Farmer, Mood, Rename};
use crate::support::{Scratch, example_pack, loader};

const COWS: i64 = 5000;

mod farm {
    use modstep_sdk::prelude::*;

    #[derive(Clone, Copy, Debug, PartialEq, Value)]
    pub enum Mood {
        Calm,
        Cross,
    }

    #[table]
    pub struct Cow {
        pub number: i64,
        pub weight: Fx,
        pub at: Point,
        pub owner: Ref<Farmer>,
        pub mood: Mood,
        pub name: Text<12>,
        /// This makes a row too large for the stack.
        pub diet: List<Ref<Crop>, 70>,
        /// Nothing writes this, so the world allocates no pages for it.
        #[default(4)]
        pub legs: i64,
    }

    #[table(from = "modstep", name = "seat", spawn)]
    pub struct Farmer {
        #[added]
        #[default(9)]
        pub gold: i64,
    }

    #[prototype]
    pub struct Crop {
        pub price: Fx,
    }

    #[singleton]
    pub struct Clock {
        pub ticks: i64,
    }

    /// Despawns every `stride`th cow of those with a number from `first` to `last`.
    #[command]
    pub struct Cull {
        pub first: i64,
        pub last: i64,
        pub stride: i64,
    }

    #[command]
    pub struct Rename {
        pub cow: Ref<Cow>,
        pub name: Text<12>,
        pub mood: Mood,
        pub weight: Fx,
        pub at: Point,
        pub diet: List<Ref<Crop>, 70>,
    }

    #[command]
    pub struct Buy {}

    #[notice]
    pub struct Bought {
        pub gold: i64,
    }

    pub fn cow(number: i64, owner: Ref<Farmer>) -> Cow {
        let mood = if number % 3 == 0 { Mood::Cross } else { Mood::Calm };
        let at = Point::from_ints(number, -number);
        Cow { number, weight: Fx::ratio(number, 7), at, owner, mood, ..Cow::default() }
    }

    #[system(setup)]
    fn stock(cx: &mut Cx) {
        let farmers = [cx.spawn(Farmer { gold: 10 }), cx.spawn(Farmer { gold: 20 })];
        for number in 0..super::COWS {
            cx.spawn(cow(number, farmers[number as usize % 2]));
        }
    }

    #[system(Clock)]
    fn tick(ticks: &mut i64) {
        *ticks += 1;
    }

    #[system(Cull)]
    fn cull(first: i64, last: i64, stride: i64, cx: &mut Cx) {
        for number in (first..=last).step_by(stride as usize) {
            cx.despawn_entity(Ref::<Cow>::from_bits(1 << 32 | number));
        }
    }

    #[system(Rename)]
    fn rename(
        cow: Ref<Cow>,
        name: Text<12>,
        mood: Mood,
        weight: Fx,
        at: Point,
        diet: List<Ref<Crop>, 70>,
        cx: &mut Cx,
    ) {
        cx.set(cow, Cow::name, name);
        cx.set(cow, Cow::mood, mood);
        cx.set(cow, Cow::weight, weight);
        cx.set(cow, Cow::at, at);
        cx.set(cow, Cow::diet, diet);
    }

    #[system(Buy)]
    fn buy(cx: &mut Cx) {
        let owner = cx.seat();
        cx.spawn(cow(-1, owner));
        cx.notify(owner, Bought { gold: 3 });
    }

    export!(Crop, Bought, stock, tick, cull, rename, buy);
}

fn pack_with_farms(names: &[&str]) -> Pack {
    let scratch = Scratch::new();
    let mut loader = loader().threads(1);
    for name in names {
        loader = loader.native(NativeMod::new(*name, "1.0.0", farm::MOD));
    }
    let dependency = names[0];
    scratch.write(
        "crops/mod.toml",
        format!("[mod]\nname = \"crops\"\nversion = \"1.0.0\"\n[dependencies]\n{dependency} = \"1\""),
    );
    scratch.write(
        "crops/data/crops.toml",
        format!("[{dependency}.crop.hay]\nprice = 1.5\n[{dependency}.crop.oats]\nprice = 4"),
    );
    loader
        .load(scratch.write("pack.toml", "[pack]\nname = \"a\"\n[mods]\ncrops = { path = \"crops\" }"))
        .unwrap()
}

fn farm_game() -> Game {
    pack_with_farms(&["farm"]).start(1).unwrap()
}

#[track_caller]
fn run(game: &mut Game, arguments: impl modstep_sdk::Command) {
    let command = game.command(1, arguments).unwrap();
    let report = game.step(&[command]).unwrap();
    assert_eq!((report.refusals, report.faults), (vec![None], vec![]));
}

#[test]
fn rows_singletons_prototypes_and_notices_are_read_as_structs() {
    let mut game = farm_game();
    run(&mut game, farm::Buy {});
    let cows = game.table::<Cow>().unwrap();
    let farmers = game.table::<Farmer>().unwrap();
    assert_eq!(cows.len(), COWS as usize + 1);
    for (number, (id, cow)) in (0..COWS).zip(cows.iter()) {
        let owner = farmers.at_slot(number as u32 % 2).unwrap();
        assert_eq!((id.slot(), cow), (number as usize, farm::cow(number, owner)));
        assert_eq!(farmers.get(cow.owner), Some(Farmer { gold: 10 + number % 2 * 10 }));
    }
    assert_eq!((farmers.at_slot(2), farmers.get(Ref::NONE)), (None, None));
    let buyer = farmers.at_slot(1).unwrap();
    assert_eq!(game.table::<Seat>().unwrap().get(buyer.cast()), Some(Seat { attended: true }));
    assert_eq!(game.singleton::<Clock>().unwrap(), Clock { ticks: 1 });
    let notices: Vec<_> =
        game.table::<farm::Bought>().unwrap().iter().map(|(_, notice)| notice.gold).collect();
    assert_eq!(notices, [3]);

    let crops = game.table::<Crop>().unwrap();
    let hay = crops.named("hay").unwrap();
    assert_eq!((crops.get(hay), crops.name_of(hay)), (Some(Crop { price: fx!(1.5) }), Some("hay")));
    assert_eq!((crops.named("gold"), crops.name_of(Ref::NONE)), (None, None));
}

/// Checks that the slices of a column hold exactly the living rows, and returns their lengths.
#[track_caller]
fn check_slices<V: modstep::SliceValue>(
    game: &Game,
    column: modstep_sdk::Column<Cow, V>,
    field: fn(Cow) -> V,
) -> Vec<usize> {
    let cows = game.table::<Cow>().unwrap();
    let column = cows.column(column);
    let expected: Vec<_> = cows.iter().map(|(id, cow)| (id.slot() as u32, field(cow))).collect();
    let sliced: Vec<_> =
        column.slices().flat_map(|(first, slice)| (first..).zip(slice.iter().copied())).collect();
    assert_eq!(sliced, expected);
    assert!(column.iter().eq(expected.iter().map(|(_, value)| *value)));
    column.slices().map(|(_, slice)| slice.len()).collect()
}

#[test]
fn slices_hold_exactly_the_living_rows_however_they_are_scattered() {
    let mut game = farm_game();
    assert_eq!(check_slices(&game, Cow::number, |cow| cow.number), [&[256; 19][..], &[136]].concat());
    let first_cow = game.table::<Cow>().unwrap().at_slot(0).unwrap();

    // The gaps are at the edges of words and pages, over a whole page, and at every second slot.
    for (first, last, stride) in [(0, 0, 1), (63, 64, 1), (1023, 2047, 1), (3000, 3200, 2), (4095, 4999, 904)]
    {
        run(&mut game, Cull { first, last, stride });
    }
    let lengths = check_slices(&game, Cow::number, |cow| cow.number);
    assert_eq!(lengths[..10], [62, 191, 256, 256, 255, 256, 256, 256, 184, 1]);
    assert_eq!(lengths.iter().sum::<usize>(), 5000 - 1 - 2 - 1025 - 101 - 2);
    assert_eq!(check_slices(&game, Cow::weight, |cow| cow.weight), lengths);
    assert_eq!(check_slices(&game, Cow::at, |cow| cow.at), lengths);
    assert_eq!(check_slices(&game, Cow::owner, |cow| cow.owner), lengths);
    assert_eq!(check_slices(&game, Cow::legs, |_| 4), lengths);
    let cows = game.table::<Cow>().unwrap();
    assert!(cows.column(Cow::mood).iter().eq(cows.iter().map(|(_, cow)| cow.mood)));

    // A new cow takes the first slot, and the old reference must not lead to it.
    run(&mut game, farm::Buy {});
    let cows = game.table::<Cow>().unwrap();
    let numbers = cows.column(Cow::number);
    assert_eq!(numbers.get(cows.at_slot(0).unwrap()), Some(-1));
    assert_eq!((cows.get(first_cow), numbers.get(first_cow)), (None, None));
}

#[test]
fn a_command_from_a_struct_arrives_exactly_even_through_json() {
    let mut game = farm_game();
    let crops = game.table::<Crop>().unwrap();
    let diet = List::from(["oats", "hay"].map(|name| crops.named(name).unwrap()));
    let cow = game.table::<Cow>().unwrap().at_slot(7).unwrap();
    let at = Point::new(Fx::MIN, Fx::MAX);
    let rename = Rename { cow, name: Text::new("Blümchen"), mood: Mood::Cross, weight: Fx::DELTA, at, diet };
    let command = game.command(1, rename).unwrap();
    let json = serde_json::to_string(&command).unwrap();
    assert!(
        json.starts_with(
            r#"{"seat":1,"command":"farm.rename","args":{"cow":"7:1","name":"Blümchen","mood":"cross""#
        ),
        "{json}"
    );
    assert!(json.ends_with(r#""diet":["oats","hay"]}}"#), "{json}");

    let report = game.step(&[serde_json::from_str::<Command>(&json).unwrap()]).unwrap();
    assert_eq!(report.refusals, [None]);
    let Cow { name, mood, weight, at, diet, .. } = game.table::<Cow>().unwrap().get(cow).unwrap();
    assert_eq!(Rename { cow, name, mood, weight, at, diet }, rename);
}

/// Some of the tables of the example mod, as a game would declare them.
mod realm {
    use modstep_sdk::prelude::*;

    #[table(from = "realm")]
    pub struct Pop {
        pub size: Fx,
        pub home: Ref<Location>,
    }

    #[table(from = "realm")]
    pub struct Location {
        pub ruin: Fx,
    }

    #[command(from = "realm")]
    pub struct SetTax {
        pub rate: Fx,
    }
}

#[test]
fn a_sandboxed_mods_tables_are_read_with_only_some_of_their_fields() {
    let mut game = loader().threads(1).load(example_pack("realm")).unwrap().start(1).unwrap();
    let set_tax = game.command(0, realm::SetTax { rate: fx!(0.25) }).unwrap();
    assert_eq!(set_tax, Command::new(0, "realm.set_tax").with("rate", fx!(0.25)));
    assert_eq!(game.step(&[set_tax]).unwrap().refusals, [None]);

    let pops = game.table::<realm::Pop>().unwrap();
    let locations = game.table::<realm::Location>().unwrap();
    let by_name = game.world().table("realm.pop").unwrap();
    assert!(pops.len() == by_name.len() && !pops.is_empty());
    for ((_, pop), row) in pops.iter().zip(by_name.rows()) {
        let home = row.follow("home").unwrap();
        assert_eq!((Some(pop.size), pop.home.slot()), (row.fx("size"), home.slot() as usize));
        assert_eq!(locations.get(pop.home).map(|home| home.ruin), home.fx("ruin"));
    }
}

mod misfits {
    use modstep_sdk::prelude::*;

    #[table(from = "farm")]
    pub struct Cows {}

    #[singleton(from = "farm", name = "cow")]
    pub struct OnlyCow {}

    #[table(from = "farm", name = "cow")]
    pub struct WrongFields {
        wieght: Fx,
        number: Fx,
        owner: Ref<WrongFields>,
    }

    #[table(from = "modstep", name = "seat")]
    pub struct WrongOwner {
        gold: i64,
    }

    #[table(from = "modstep", name = "seat")]
    pub struct RightOwner {
        #[from("farm")]
        pub gold: i64,
    }

    #[table]
    pub struct Cow {}

    #[table(from = "farm", name = "cow")]
    pub struct OldField {
        #[old]
        number: i64,
    }
}

#[track_caller]
fn assert_misfit<T>(result: Result<T, Problems>, kind: ProblemKind, mentions: &[&str]) {
    let Err(problems) = result else { panic!("it fits") };
    assert_eq!(problems.kind(), kind, "{problems}");
    for text in mentions {
        assert!(problems.to_string().contains(text), "no {text:?} in:\n{problems}");
    }
}

#[test]
fn a_struct_that_does_not_fit_is_refused_with_each_cause_and_its_fix() {
    use ProblemKind::{InvalidInput, NotFound};
    let game = farm_game();
    assert_misfit(
        game.table::<misfits::Cows>(),
        NotFound,
        &["misfits::Cows", "no table `farm.cows`", "did you mean `farm.cow`?"],
    );
    assert_misfit(game.singleton::<misfits::OnlyCow>(), InvalidInput, &["mark the struct `#[table]`"]);
    let causes = [
        "did you mean `weight`?",
        "`number` is Fx, but that column of `farm.cow` is i64",
        "declare it as Ref<modstep.seat>",
    ];
    assert_misfit(game.table::<misfits::WrongFields>(), NotFound, &causes);
    assert_misfit(game.table::<misfits::WrongOwner>(), NotFound, &["mark the field `#[from(\"farm\")]`"]);
    assert!(game.table::<misfits::RightOwner>().unwrap().iter().map(|(_, seat)| seat.gold).eq([10, 20]));
    assert_misfit(game.table::<misfits::Cow>(), NotFound, &["no mod of this pack exports", "from = \"MOD\""]);
    assert_misfit(game.table::<misfits::OldField>(), InvalidInput, &["marked `old`"]);
    assert_misfit(game.command(0, realm::SetTax { rate: Fx::ONE }), NotFound, &["no table `realm.set_tax`"]);
}

#[test]
fn a_struct_follows_its_mod_to_whatever_name_each_pack_gives_it() {
    let ranch = pack_with_farms(&["ranch"]).start(1).unwrap();
    assert_eq!(ranch.command(0, farm::Buy {}).unwrap().name, "ranch.buy");
    assert_eq!(farm_game().command(0, farm::Buy {}).unwrap().name, "farm.buy");
    let both = pack_with_farms(&["farm", "ranch"]).start(1).unwrap();
    assert_misfit(both.table::<Cow>(), ProblemKind::InvalidInput, &["`farm`, `ranch` all export"]);
}
