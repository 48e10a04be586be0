//! A column changes its type without code.

use modstep::{Game, MigrateOptions, NativeMod, Pack};

use super::{load, reloaded, shown, start};
use crate::support::loader;

mod bounded {
    use modstep_sdk::prelude::*;

    #[derive(Clone, Copy, Debug, PartialEq, Value)]
    enum Job {
        Idle,
        Dig,
    }

    #[derive(Clone, Copy, Debug, PartialEq, Value)]
    struct Tool {
        name: Text<12>,
        wear: List<i64, 2>,
    }

    #[table]
    struct Dwarf {
        name: Text<12>,
        tools: List<Tool, 3>,
        job: Job,
        age: i64,
        scores: List<i64, 3>,
    }

    #[system(setup)]
    fn arrive(cx: &mut Cx) {
        let tools = [Tool { name: "pick".into(), wear: [4, 5].into() }, Tool::ZERO].into();
        cx.spawn(Dwarf {
            name: "Glóin Grói".into(), tools, job: Job::Dig, age: 158, scores: [1, 2].into()
        });
    }

    export!(Dwarf, arrive);
}

mod growing {
    use modstep_sdk::prelude::*;

    #[derive(Clone, Debug, PartialEq, Value)]
    enum Job {
        Sing(String),
        Dig { depth: i64 },
        Idle,
    }

    #[derive(Clone, Debug, PartialEq, Value)]
    struct Tool {
        wear: Vec<i64>,
        maker: Option<String>,
        name: String,
    }

    #[table]
    struct Dwarf {
        name: String,
        tools: Vec<Tool>,
        job: Job,
        age: Option<i64>,
        scores: [i64; 3],
    }

    #[system(setup)]
    fn arrive(cx: &mut Cx) {
        let tool = Tool { wear: vec![1, 2, 3], maker: Some("Durin".into()), name: "axe".into() };
        cx.spawn(Dwarf { name: "Thorin Eichenschild".into(), tools: vec![tool], ..Dwarf::default() });
        cx.spawn(Dwarf { job: Job::Dig { depth: 9 }, age: Some(3), ..Dwarf::default() });
    }

    export!(Dwarf, arrive);
}

fn pack(version: &str, export: modstep::sdk::Export) -> Pack {
    load(loader(), [NativeMod::new("mine", version, export)], "").unwrap()
}

fn migrate(game: &Game, pack: &Pack) -> (Game, Vec<String>) {
    let migration = pack.migrate(&game.snapshot(), &MigrateOptions::new().accept_losses(true)).unwrap();
    let losses = migration.losses.iter().map(ToString::to_string).collect();
    (reloaded(&pack.resume(&migration.snapshot).unwrap()), losses)
}

fn first_dwarf(game: &Game) -> [String; 5] {
    ["name", "tools", "job", "age", "scores"].map(|column| shown(game, &format!("mine.dwarf.{column}"), "0"))
}

#[test]
fn lists_and_texts_become_vecs_and_strings_and_lose_nothing() {
    let (game, losses) = migrate(&start(&pack("1.0.0", bounded::MOD)), &pack("2.0.0", growing::MOD));
    let tools = r#"[{ wear = [4, 5], maker = none, name = "pick" }, { wear = [], maker = none, name = "" }]"#;
    assert_eq!(first_dwarf(&game), ["\"Glóin Grói\"", tools, "{ dig = { depth = 0 } }", "158", "[1, 2, 0]"]);
    assert_eq!(losses, [""; 0]);
}

#[test]
fn the_way_back_reports_what_does_not_fit() {
    let (game, losses) = migrate(&start(&pack("1.0.0", growing::MOD)), &pack("2.0.0", bounded::MOD));
    let tools = r#"[{ name = "axe", wear = [1, 2] }]"#;
    assert_eq!(first_dwarf(&game), ["\"Thorin Eiche\"", tools, "\"idle\"", "0", "[0, 0, 0]"]);
    let expected = [
        "`mine.dwarf.name`: a text no longer fits, and is cut short (1 case)",
        "`mine.dwarf.tools`: a list no longer fits, and is cut short (1 case)",
        "`mine.dwarf.tools`: the field `maker` of type Option<String> is gone (1 case)",
        "`mine.dwarf.job`: the variant `dig` no longer holds { depth: i64 } (1 case)",
        "`mine.dwarf.job`: the variant `sing` is gone, and becomes the default (1 case)",
        "`mine.dwarf.age`: its type changes from Option<i64> to i64 (1 case)",
    ];
    assert_eq!(losses, expected);
}
