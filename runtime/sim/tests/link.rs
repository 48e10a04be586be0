//! What a mod may not declare, and what it is told.

use modstep_core::Quotas;
use modstep_sim::{Description, Mod, Plan, Program};

const REALM: &str = r#"
[[table]]
id = 1
name = "pop"
column = [{ id = 2, name = "size", type = "fx" }, { id = 3, name = "caste", type = "int", locked = true }]
[[table]]
id = 4
name = "good"
kind = "prototype"
column = [{ id = 5, name = "price", type = "fx" }]
[[system]]
name = "grow"
[[system]]
name = "tax"
stage = "late"
"#;

/// What is said of a mod with this description that depends on `realm` and on `absent`, beside `stranger`.
fn problems(text: &str) -> String {
    let spec = |name: &str, dependencies: &[&str], text: &str| {
        Ok::<_, String>(Mod {
            name: name.into(),
            version: semver::Version::new(1, 0, 0),
            client: text.starts_with("# client"),
            dependencies: dependencies.iter().map(|name| name.to_string()).collect(),
            quotas: Quotas::default(),
            settings: Vec::new(),
            description: Description::parse(&format!("version = 1\n{text}"), name)?,
            code: None,
        })
    };
    let mods =
        [spec("realm", &[], REALM), spec("stranger", &[], REALM), spec("mine", &["realm", "absent"], text)];
    match mods.into_iter().collect::<Result<Vec<_>, _>>().map(|mods| Program::link(&Plan::new(mods))) {
        Err(cause) => cause,
        Ok(Ok(_)) => String::new(),
        Ok(Err(errors)) => {
            errors.iter().map(|error| format!("{} ({})\n", error.message, error.fix)).collect()
        }
    }
}

#[track_caller]
fn check(text: &str, expected: &str) {
    let found = problems(text);
    assert!(found.contains(expected) && !found.is_empty(), "{found:?} lacks {expected:?}");
}

fn view(from: &str, table: &str, column: &str) -> String {
    format!("[[table]]\nid = 1\nfrom = \"{from}\"\nname = \"{table}\"\ncolumn = [{{ id = 2, {column} }}]\n")
}

const SIZE: &str = r#"name = "size", type = "fx""#;
const WRITER: &str = "[[system]]\nname = \"s\"\ntable = 1\nparameters = [{ kind = \"write\", column = 2 }]\n";

#[test]
fn a_mod_touches_only_its_dependencies_and_writes_only_what_it_declared() {
    assert_eq!(problems(&(view("realm", "pop", &format!("{SIZE}, write = true")) + WRITER)), "");
    check(&(view("realm", "pop", SIZE) + WRITER), "it changes `realm.pop.size`, which the mod may not");
    check(&view("stranger", "pop", SIZE), "`stranger` is not one of the mod's dependencies");
    check(&view("realm", "pop", r#"name = "caste", type = "int", write = true"#), "may only read it");
    check(&(view("realm", "pop", r#"name = "caste", type = "int""#) + "spawn = true"), "only its owner");
    check(&view("realm", "good", r#"name = "price", type = "fx", write = true"#), "may only read it");
    check(&view("modstep", "seat", r#"name = "attended", type = "bool", write = true"#), "may only read it");
    check(&view("modstep", "mod", r#"name = "strikes", type = "int""#), "not open to mods");
    check(
        &(view("realm", "pop", &format!("{SIZE}, write = true")) + WRITER + "role = \"view\""),
        "only reads",
    );
}

#[test]
fn columns_are_bound_by_name_and_type_unless_their_owner_is_absent() {
    check(&view("realm", "pops", SIZE), "did you mean `pop`");
    check(&view("realm", "pop", r#"name = "sise", type = "fx""#), "did you mean `size`");
    check(&view("realm", "pop", r#"name = "size", type = "int""#), "declare it as Fx");
    assert_eq!(problems(&(view("absent", "any", &format!("{SIZE}, write = true")) + WRITER)), "");
    assert_eq!(problems(&view("realm", "pop", r#"name = "sick", type = "int", from = "absent""#)), "");
}

#[test]
fn an_order_that_cannot_be_kept_is_explained() {
    let system = |name: &str, rule: &str| format!("[[system]]\nname = \"{name}\"\n{rule}\n");
    let cycle =
        system("a", "before = [\"b\"]\nafter = [\"realm.grow\"]") + &system("b", "before = [\"realm.grow\"]");
    check(&cycle, "mine.a → mine.b");
    check(&system("a", "after = [\"realm.tax\"]"), "in stage `late` cannot run before");
    check(&system("a", "after = [\"realm.grwo\"]"), "did you mean `grow`");
    check(&system("a", "stage = \"lat\""), "did you mean `late`");
    check(&system("a", "every = \"month\"\nphase = 28"), "below 28");
    check(&system("a", "replaces = \"realm.grow\"\nrole = \"setup\""), "cannot stand in");
    let view = system("a", "role = \"view\"\nbefore = [\"realm.grow\"]");
    check(&format!("# client\n{view}"), "a client mod has no say");
    assert_eq!(problems(&system("a", "after = [\"absent.any\"]")), "");
}

#[test]
fn a_description_past_the_limits_or_of_a_newer_release_is_refused() {
    let own =
        |ty: &str| format!("[[table]]\nid = 1\nname = \"t\"\ncolumn = [{{ id = 2, name = \"c\", {ty} }}]\n");
    check(
        &own("type = { list = { of = { list = { of = \"fx\", max = 4000000000 } }, max = 4000000000 } }"),
        "limit is 256",
    );
    check(&own("type = { enum = [] }"), "needs a variant");
    check(&own("type = \"bool\", default = [2]"), "not a bool");
    check(&own("type = \"fx\", colour = 1"), "line 5: unknown field `colour`");
    check(&own("type = \"fx\"").replace("id = 2", "id = 1"), "two items have the id 1");
    check("[[system]]\nname = \"\\u001b[2J\"", "\\u{1b}[2J\" is not a name");
    check("requires = [\"teleport\"]\nteleports = 3", "only a newer modstep");
    check(&"[[system]]\nname = \"s\"\n".repeat(1025), "1025 systems");
}

#[test]
fn grids_and_keys_are_refused_where_they_cannot_work() {
    let table = |options: &str, column: &str| {
        format!(
            "[[table]]\nid = 1\nname = \"t\"\n{options}\ncolumn = [{{ id = 2, name = \"c\", {column} }}]\n"
        )
    };
    let [grid, unique, int] =
        ["kind = \"grid\"", "key = [{ columns = [2], unique = true }]", "type = \"int\""];
    assert_eq!(problems(&(table(grid, int) + WRITER)), "");
    assert_eq!(problems(&(table(unique, int) + WRITER + "serial = true")), "");
    let cases = [
        (table("kind = \"grid\"\nsize = [0, 4]", int), "are from 1 to 1073741824"),
        (table("scale = 2", int), "only a grid has a size or a scale"),
        (table(grid, "type = \"int\", index = true"), "by its coordinates alone"),
        (table(grid, "type = { ref = \"t\" }"), "which is a grid"),
        (table(grid, "type = \"string\""), "values of a fixed size"),
        (table(grid, int) + WRITER + "serial = true", "over a grid is parallel"),
        (table(grid, "type = { text = 300 }") + WRITER, "more than 32 cells"),
        (table("", int) + &WRITER.replace("write", "neighbours"), "only a grid's squares have neighbours"),
        (
            table(grid, int) + "[[table]]\nid = 3\nname = \"t\"\nfrom = \"self\"\nkind = \"grid\"\nscale = 2",
            "its scale is 1",
        ),
        (table(unique, int) + WRITER, "which is in a unique key (make it `serial`)"),
        (table(unique, "type = { text = 200 }"), "takes 26 cells, and the limit is 16"),
        (table(unique, "type = \"string\""), "no fixed size"),
        (table("key = [{ columns = [2, 2] }]", int), "different columns"),
        (table("key = [{ columns = [] }]", int), "different columns"),
        (table("key = [{ columns = [9] }]", int), "not one of its own"),
        (table(&format!("key = [{}]", "{ columns = [2] },".repeat(9)), int), "9 keys, and the limit is 8"),
        (table(&format!("kind = \"event\"\n{unique}"), int), "not of entities or prototypes"),
        (table("", "type = \"int\", cascade = true"), "is not a reference"),
        (view("realm", "pop", SIZE) + unique, "only a table's owner"),
    ];
    for (text, expected) in cases {
        check(&text, expected);
    }
}
