//! `modstep diff` and `modstep inspect`, on saves.

use serde_json::json;

use super::{farm, modstep, rename, small_game};
use crate::support::Scratch;

#[test]
fn diff_finds_the_one_value_that_differs_and_who_writes_it() {
    let (scratch, pack) = (Scratch::new(), farm::first());
    for (file, name) in [("a.save", "north"), ("b.save", "\x1b[2Jsouth")] {
        let mut game = small_game(&pack);
        game.step(&[rename(2, name)]).unwrap();
        game.snapshot().write(scratch.path(file)).unwrap();
    }
    assert_eq!(modstep(&scratch, "diff a.save a.save --json").succeeds().json()["same"], true);
    let json = modstep(&scratch, "diff a.save b.save --json").refuses(&["the saves differ"]).json();
    let values = ["\"north\"", r#""\u{1b}[2Jsouth""#];
    let value = json!({ "chunk": 0, "row": 2, "entity": "2:1", "column": "name", "values": values, "writers": ["farm"] });
    let table =
        json!({ "table": "farm.field", "rows": [3, 3], "only": [[], []], "count": 1, "values": [value] });
    assert_eq!(json["tables"], json!([table]));
    assert!(modstep(&scratch, "diff a.save b.save").stdout.contains(values[1]));
    modstep(&scratch, "diff a.save @realm").refuses(&["not a modstep save"]);
}

#[test]
fn diff_compares_by_name_across_mod_sets() {
    let (scratch, old) = (Scratch::new(), small_game(&farm::first()).snapshot());
    let new = farm::pack(&[farm::TWO], &["rye", "oats"]).migrate(&old, &Default::default()).unwrap().snapshot;
    old.write(scratch.path("old")).and(new.write(scratch.path("new"))).unwrap();
    let text = modstep(&scratch, "diff old new").refuses(&[]).stdout;
    for mention in ["farm.barn: only here", "farm.field: values that differ: 3", "columns only there: sacks"]
    {
        assert!(text.contains(mention), "{text}");
    }
    assert!(!text.contains("farm.crop"), "{text}");
}

#[test]
fn an_exported_text_stays_text() {
    let (scratch, mut game) = (Scratch::new(), small_game(&farm::first()));
    game.step(&[rename(0, "=1+1"), rename(2, "a,\"b\"\n")]).unwrap();
    game.snapshot().write(scratch.path("a.save")).unwrap();
    let csv = modstep(&scratch, "inspect a.save --table farm.field").succeeds().stdout;
    let expected = r#"(id),(asleep),crop,acres,soil,name,rotation
'0:1,true,oats,1,clay,'=1+1,"[""rye"",""oats""]"
'1:1,true,rye,2,sand,große Au,"[""rye"",""oats""]"
'2:1,true,rye,5,sand,"a,""b""\n","[""rye"",""oats""]"
"#;
    assert_eq!(csv, expected);
    let json = modstep(&scratch, "inspect a.save --table farm.field --json").succeeds().json();
    assert_eq!(json["rows"][2]["values"]["name"], "a,\"b\"\n");
    assert_eq!(modstep(&scratch, "inspect a.save --json").succeeds().json()["mods"][0]["name"], "farm");
    modstep(&scratch, "inspect a.save --table farm.feild").refuses(&["farm.field"]);
    modstep(&scratch, "inspect a.save --table farm.field --entity 9").refuses(&["no living row `9`"]);
}
