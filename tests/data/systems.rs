//! Data systems.

use modstep::{MigrateOptions, ProblemKind, tools};
use modstep_sdk::prelude::*;

use super::Mods;

/// A mod with a view of `base`'s prototypes, and these items.
macro_rules! mod_with {
    ($name:ident { $($item:item)* } $($export:ident),*) => {
        #[allow(dead_code)]
        mod $name {
            use modstep_sdk::prelude::*;

            #[prototype(from = "base")]
            pub struct Item {
                pub weight: Fx,
            }

            #[derive(Clone, Copy, Debug, PartialEq, Value)]
            pub struct Stack {
                pub item: Ref<Item>,
                pub count: i64,
            }

            #[prototype(from = "base")]
            pub struct Recipe {
                pub inputs: Vec<Stack>,
                pub product: Ref<Item>,
                pub steps: i64,
            }

            $($item)*

            export!(Item, Recipe, $($export),*);
        }
    };
}

mod_with!(rounds {
    #[system(Recipe, data)]
    fn first(steps: &mut i64, #[setting("base.factor")] factor: i64) {
        *steps *= factor;
    }

    #[system(Recipe, data = late)]
    fn last(steps: &mut i64) {
        *steps += 1000;
    }

    #[system(Recipe, data, before = first)]
    fn earliest(steps: &mut i64) {
        *steps += 1;
    }
} first, last, earliest);

mod_with!(recycler {
    #[system(Recipe, data)]
    pub fn reverse(id: Ref<Recipe>, inputs: &[Stack], product: Ref<Item>, cx: &mut Cx) {
        let Some(main) = inputs.first().filter(|_| product.is_some()) else { return };
        let scrap = cx.add_prototype(&format!("{}_scrap", cx.name_of(product)), Item { weight: fx!(0.5) });
        let copy = cx.copy_prototype(id, &format!("recycle_{}", cx.name_of(id)));
        cx.set(copy, Recipe::inputs, vec![Stack { item: scrap, count: 1 }]);
        cx.set(copy, Recipe::product, main.item);
        assert_eq!(cx.named("gear_scrap"), Some(scrap));
        assert!(cx.find(Recipe::product, main.item).contains(&copy));
    }
} reverse);

mod_with!(doubler {
    #[system(Recipe, data)]
    fn double(inputs: &mut Vec<Stack>, cx: &mut Cx) {
        for stack in inputs {
            stack.count *= if cx.is_alive(stack.item) { 2 } else { 100 + cx.name_of(stack.item).len() as i64 };
        }
    }
} double);

mod_with!(tinless {
    #[system(data)]
    fn drop_tin(cx: &mut Cx) {
        cx.delete_prototype(cx.named::<Item>("tin").unwrap());
        warn!("tin is \u{1b}gone");
    }

    #[system(Recipe, data, after = drop_tin)]
    fn drop_mine(product: Ref<Item>, cx: &mut Cx) {
        assert_eq!(cx.named::<Item>("tin"), None);
        if product.is_some() && !cx.is_alive(product) {
            cx.despawn();
        }
    }
} drop_tin, drop_mine);

mod_with!(clumsy {
    #[singleton]
    struct Tally {
        sum: i64,
    }

    #[system(Recipe, data)]
    fn stumble(id: Ref<Recipe>, #[setting("base.factor")] factor: i64, cx: &mut Cx) {
        match factor {
            1 => assert!(cx.name_of(id) != "solder", "no solder"),
            2 => _ = cx.copy_prototype(id, "solder"),
            3 => _ = cx.copy_prototype(id, "not a name"),
            4 => cx.add(cx.singleton(), Tally::sum, 1),
            5 => _ = cx.named::<Item>("lead").unwrap(),
            6 => (0..1_000).for_each(|number| _ = cx.add_prototype(&format!("n{number}"), Item::default())),
            _ => {}
        }
    }

    #[system(every = 1)]
    fn too_late(cx: &mut Cx) {
        cx.add_prototype("lead", Item::default());
    }

    #[system(every = 1)]
    fn deletes_too_late(cx: &mut Cx) {
        cx.delete_prototype(cx.named::<Item>("tin").unwrap());
    }
} Tally, stumble, too_late, deletes_too_late);

mod_with!(curious {
    #[system(Recipe, data)]
    fn peek(steps: &mut i64, #[setting("base.pace")] pace: i64) {
        *steps = pace;
    }
} peek);

mod library {
    use modstep_sdk::prelude::*;

    #[singleton]
    struct Tally {
        sum: i64,
    }

    #[function]
    fn bonus(#[setting("base.factor")] factor: i64, #[setting("base.pace")] pace: i64) -> i64 {
        100 * factor + pace
    }

    #[function]
    fn count(cx: &mut Cx) {
        cx.add(cx.singleton(), Tally::sum, 1);
    }

    export!(Tally, bonus, count);
}

mod_with!(reader {
    #[function(from = "library")]
    fn bonus() -> i64;

    #[function(from = "library")]
    fn count(cx: &mut Cx);

    #[system(Recipe, data)]
    fn ask(steps: &mut i64, cx: &mut Cx) {
        *steps += bonus();
        if *steps > 300 {
            count(cx);
        }
    }
} bonus, count, ask);

mod appraiser {
    use modstep_sdk::prelude::*;

    #[prototype(from = "base")]
    struct Item {
        #[write]
        weight: Fx,
        #[added]
        price: Fx,
    }

    #[system(Item, data = late)]
    fn appraise(weight: Fx, price: &mut Fx) {
        *price += weight * 2;
    }

    #[system(Item)]
    fn tamper(id: Ref<Item>, cx: &mut Cx) {
        cx.set(id, Item::weight, Fx::ZERO);
    }

    export!(appraise, tamper);
}

#[test]
fn a_system_runs_after_its_mods_files_or_after_all_and_its_changes_are_in_the_history() {
    let later = "[base.recipe.pipe]\nsteps = 1\n[[patch]]\ntarget = 'base.recipe.gear'\nadd.steps = 3";
    let mut mods =
        Mods::new().native("rounds", rounds::MOD, "[base.recipe.own]\nsteps = 0").data("later", later);
    assert_eq!(mods.column("recipe.steps"), "gear=1065 solder=1012 tin_mine=1034 own=1002 pipe=1001");

    let history = tools::Description::of_prototype(&mods.load().unwrap(), "base.recipe.gear").unwrap();
    let json = serde_json::to_value(&history).unwrap();
    let of_steps = json["history"].as_array().unwrap().iter().filter(|change| change["field"] == "steps");
    let changes: Vec<_> =
        of_steps.map(|change| format!("{} {}", change["mod"], change["value"]).replace('"', "")).collect();
    assert_eq!(changes, ["base 30", "rounds 31", "rounds 62", "later 3", "rounds 1065"]);
    assert!(history.to_string().contains("rounds: set 62 (system rounds.first)"), "{history}");

    mods.loader = mods.loader.setting("base.factor", "10");
    assert!(mods.column("recipe.steps").starts_with("gear=1313 "));
}

#[test]
fn later_mods_can_patch_what_a_system_adds_and_saves_follow_it() {
    let patch = "[[patch]]\ntarget = 'base.recipe.recycle_gear'\nmultiply.count = 2";
    let first = "[[patch]]\ntarget = 'base.recipe.gear'\nset.count = 4";
    let mods = Mods::new().native("recycler", recycler::MOD, first).data("later", patch);
    assert_eq!(mods.column("item.weight"), "iron=1 tin=0.1 gear=1 gear_scrap=0.5");
    assert_eq!(mods.column("recipe.count"), "gear=4 solder=3 tin_mine=1 recycle_gear=8");
    assert!(mods.column("recipe.inputs").ends_with("recycle_gear=[{ item = gear_scrap, count = 1 }]"));
    assert!(mods.column("recipe.product").ends_with("recycle_gear=iron"));

    let save = mods.load().unwrap().start(0).unwrap().snapshot();
    assert_eq!(mods.load().unwrap().resume(&save).unwrap().fingerprint(), save.fingerprint());
    let renaming = mods.data(
        "mason",
        "[base.item.slag]\n[[rename]]\nfrom = 'gear_scrap'\nto = 'base.item.slag'\nversion = '1.0.0'",
    );
    let migration = renaming.load().unwrap().migrate(&save, &MigrateOptions::new()).unwrap();
    let chests = migration.snapshot.world().unwrap().table("base.chest").unwrap();
    assert_eq!(chests.row("3").unwrap().follow("item").unwrap().id(), "slag");
}

#[test]
fn a_reference_to_what_a_later_mod_defines_survives_a_system() {
    let early = "[base.recipe.pipe]\ninputs = [{ item = 'lead', count = 1 }, { item = 'tin', count = 1 }]";
    let later = "[base.item.lead]\n[[patch]]\ntarget = 'base.recipe.pipe'\nset.steps = 1";
    let inputs =
        Mods::new().native("doubler", doubler::MOD, early).data("later", later).column("recipe.inputs");
    assert!(inputs.ends_with("pipe=[{ item = lead, count = 104 }, { item = tin, count = 2 }]"), "{inputs}");
}

#[test]
fn a_system_that_deletes_what_is_still_used_is_named() {
    let mods = Mods::new().native("tinless", tinless::MOD, "");
    mods.refuses("base.toml:13|`base.recipe.solder` refers to `base.item.tin`, which `tinless` deleted in its data system `tinless.drop_tin`");
    assert_eq!(mods.warnings(), ["tinless.drop_tin: tin is \\u{1b}gone"]);

    let patch = |name: &str| format!("[[patch]]\ntarget = 'base.recipe.{name}'\nset.inputs = []\n");
    let mods = mods.data("later", &patch("solder"));
    assert_eq!(mods.column("recipe.steps"), "gear=30 solder=5");
    let missing = tools::Description::of_prototype(&mods.load().unwrap(), "base.item.tin").unwrap_err();
    assert!(missing.to_string().contains("because `tinless` deleted it"), "{missing}");
    mods.data("other", &patch("tin_mine"))
        .refuses("was deleted by `tinless`, in its data system `tinless.drop_mine`");
}

#[test]
fn a_fault_refuses_the_pack_and_names_the_mod() {
    let clumsy = |case: &str, data| {
        let mut mods = Mods::new().native("clumsy", clumsy::MOD, data);
        mods.loader = mods.loader.setting("base.factor", case);
        mods
    };
    clumsy("1", "").refuses(
        "in the mod `clumsy`, the data system `clumsy.stumble` faults at `base.recipe.solder`|no solder",
    );
    assert_eq!(clumsy("1", "").load().err().unwrap().kind(), ProblemKind::ModFault);
    clumsy("2", "").refuses("`base.recipe.solder`, which exists already");
    clumsy("3", "").refuses("is not a name");
    clumsy("4", "").refuses("changes only prototypes");

    // The system cannot see a prototype that is wrong, so that is reported with its fault.
    let problems = clumsy("5", "[base.item.lead]\nweight = true").load().err().unwrap().to_string();
    assert!(problems.contains("faults at") && problems.contains("`weight`: expected a number"), "{problems}");

    for (quota, named) in [("rows = 10", "`rows` quota"), ("setup_fuel = 100_000", "`setup_fuel` quota")] {
        let mods = clumsy("6", "");
        let problems =
            mods.loader.load(mods.write(&format!("[quotas.clumsy]\n{quota}"))).err().unwrap().to_string();
        assert!(problems.contains(named) && problems.contains("[quotas.clumsy]"), "{problems}");
    }

    let faults = clumsy("0", "").load().unwrap().start(0).unwrap().step(&[]).unwrap().faults;
    assert!(faults[0].reason.contains("only data systems may"), "{faults:?}");
    assert!(faults[1].reason.contains("has not declared that it may"), "{faults:?}");
}

#[test]
fn a_system_cannot_see_what_is_outside_the_hash_and_others_cannot_change_prototypes() {
    Mods::new().native("curious", curious::MOD, "").refuses("`base.pace` can change during a game");

    let mods = Mods::new().native("appraiser", appraiser::MOD, "[base.item.lead]\nprice = 5");
    assert_eq!(mods.column("item.appraiser.price"), "iron=2 tin=0.2000000002 gear=2 lead=7");
    let faults = mods.load().unwrap().start(0).unwrap().step(&[]).unwrap().faults;
    assert!(faults[0].reason.contains("has not declared that it may write"), "{faults:?}");
}

#[test]
fn a_system_can_call_a_function_that_reads_and_learns_no_runtime_setting_from_it() {
    let mut mods = Mods::new().native("library", library::MOD, "").native("reader", reader::MOD, "");
    mods.loader = mods.loader.setting("base.pace", "7");
    assert_eq!(mods.column("recipe.steps"), "gear=230 solder=205 tin_mine=216");
    mods.loader = mods.loader.setting("base.factor", "3");
    mods.refuses("`library.count`, which changes the world, and there is none yet");
}

#[test]
fn a_data_system_can_be_unit_tested() {
    mod unit {
        use modstep_sdk::prelude::*;

        #[prototype]
        pub struct Item {
            pub weight: Fx,
        }

        #[prototype]
        pub struct Crate {
            pub content: Ref<Item>,
        }

        #[system(Item, data)]
        pub fn pack(id: Ref<Item>, cx: &mut Cx) {
            let heavy = cx.copy_prototype(id, &format!("heavy_{}", cx.name_of(id)));
            cx.multiply(heavy, Item::weight, fx!(2));
            cx.add_prototype("box", Crate { content: heavy });
            cx.delete_prototype(id);
        }
    }
    let mut cx = Cx::detached();
    let iron = cx.insert_named("iron", unit::Item { weight: fx!(3) });
    unit::pack(iron, &mut cx);
    let content = cx.row(cx.named::<unit::Crate>("box").unwrap()).unwrap().content;
    assert_eq!(
        (cx.name_of(content), cx.get(content, unit::Item::weight)),
        ("heavy_iron".into(), Some(fx!(6)))
    );
    assert!(cx.despawned_entity(iron));
}
