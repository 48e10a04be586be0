//! Prototypes and patches.

use modstep_mods::{Problems, Prototypes};

use crate::support::{Scratch, assert_refused};

const BASE: &str = r#"
[base.recipe.wire]
time = 0.50
inputs = [{ item = "copper", count = 1 }, { item = "tin", count = 2 }]

[base.recipe.gear]
time = 0x10
"#;

/// The prototypes of `base`, with `more` and then `last` on top.
fn merge(more: &str, last: &str) -> Result<Prototypes, Problems> {
    let needs = "[dependencies]\nbase = \"1\"\nabsent = { optional = true }";
    let scratch =
        Scratch::with_mods(&[("base", ""), ("more", needs), ("z-last", needs), ("stranger", "")], "");
    scratch
        .write("base/data/recipes.toml", BASE)
        .write("more/data/a/b.toml", more)
        .write("z-last/data/z.toml", last);
    scratch.load().unwrap().prototypes()
}

fn patch(target: &str, rest: &str) -> String {
    format!("[[patch]]\ntarget = \"{target}\"\n{rest}\n")
}

#[test]
fn prototypes_keep_the_order_of_definition_and_the_text_of_numbers() {
    let tables = merge("[base.recipe.axle]\n[absent.thing.x]", "").unwrap();
    assert_eq!(tables.keys().collect::<Vec<_>>(), ["base.recipe"]);
    let recipes = &tables["base.recipe"].prototypes;
    assert_eq!(recipes.iter().map(|one| &*one.name).collect::<Vec<_>>(), ["wire", "gear", "axle"]);
    assert_eq!([0, 1].map(|one| recipes[one].fields["time"].value.to_string()), ["0.50", "16"]);
}

#[test]
fn patches_apply_in_load_order_and_leave_a_history() {
    let more = [
        patch("base.recipe.wire", "remove.inputs = [{ count = 2.0 }]\nappend.inputs = [{ item = \"lead\" }]"),
        patch("base.recipe.wire", "if = \"stranger\"\nset.time = 2"),
        patch("base.recipe.wire", "if = [\"stranger\", \"absent\"]\nset.time = 3"),
        patch("absent.recipe.x", "delete = true"),
        patch("base.recipe.gear", "delete = true"),
    ];
    let last = patch("base.recipe.wire", "remove.inputs = [{ item = \"tin\" }]") + &more[4];
    let table = &merge(&more.concat(), &last).unwrap()["base.recipe"];
    let [wire] = &table.prototypes[..] else { panic!("{table:?}") };
    assert_eq!(
        wire.fields["inputs"].value.to_string(),
        r#"[{ item = "copper", count = 1 }, { item = "lead" }]"#
    );
    let history =
        wire.fields["inputs"].history.iter().map(|change| (&*change.author.by, change.action.word()));
    let expected = [("base", "define"), ("more", "remove"), ("more", "append"), ("z-last", "remove")];
    assert_eq!(history.collect::<Vec<_>>(), expected);
    assert_eq!(
        (wire.fields["time"].value.to_string(), wire.fields["time"].history[1].author.origin.line()),
        ("2".into(), 8)
    );
}

#[test]
fn mistakes_in_data_are_all_reported() {
    let more = [
        "loose = 1\n[base.recipe.wire]\n[stranger.thing.x]\n".into(),
        patch("base.recipe.wier", "set.time = 1"),
        patch("base.recipe.wire", "append.time = [1]\nremove.inputs = [\"gold\"]"),
        patch("base.recipe", "sett.time = 1"),
        patch("base.recipe.wire", ""),
        patch("base.recipe.gear", "delete = true"),
    ];
    let expected = [
        "b.toml:1|not inside a prototype",
        "b.toml:2|already defined by `base`|recipes.toml:2",
        "b.toml:3|`stranger` is neither `more` nor one of its dependencies",
        "b.toml:5|did you mean `wire`",
        "`time` is a number, not a list",
        "has no item|gold",
        "does not name a prototype",
        "did you mean `set`",
        "either changes fields or deletes",
        "z.toml:2|was deleted by `more`",
    ];
    assert_refused(merge(&more.concat(), &patch("base.recipe.gear", "set.time = 1")), &expected);
}

#[test]
fn removals_cannot_stall_a_load() {
    let items = format!("{:?}", (0..20_000).collect::<Vec<_>>());
    let more = format!(
        "[more.list.long]\nitems = {items}\n{}",
        patch("more.list.long", &format!("remove.items = {items}"))
    );
    assert_refused(merge(&more, ""), &["compared more than"]);
}

#[test]
fn a_client_mod_has_no_data_and_satisfies_no_condition() {
    let scratch = Scratch::with_mods(&[("base", ""), ("hud", "client = true")], "");
    scratch.write(
        "base/data/a.toml",
        BASE.to_owned() + &patch("base.recipe.gear", "if = \"hud\"\ndelete = true"),
    );
    assert_eq!(scratch.load().unwrap().prototypes().unwrap()["base.recipe"].prototypes.len(), 2);
    scratch.write("hud/data/a.toml", "");
    assert_refused(scratch.load(), &["a client mod cannot hold data files"]);
}
