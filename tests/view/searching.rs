//! Sorting, filtering and following references, compared with a plain pass over the same world.

use modstep::{Fx, Game, Row};
use serde_json::{Value, json};

use super::Viewer;
use crate::support::{Scratch, example_pack, loader};

fn realm(scratch: &Scratch) -> (Game, Viewer) {
    let game = loader().load(example_pack("realm")).unwrap().start(0).unwrap();
    (game, Viewer::start(scratch, example_pack("realm"), &["--paused"]))
}

fn ids(rows: &Value) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row["id"].as_str().unwrap().to_owned()).collect()
}

fn name(row: Row<'_>) -> String {
    match row.get("name") {
        Some(modstep::Value::Text(name)) => name,
        other => panic!("{other:?} is no name"),
    }
}

#[test]
fn tables_are_sorted_filtered_and_searched_and_references_go_both_ways() {
    let scratch = Scratch::new();
    let (game, viewer) = realm(&scratch);
    let search = |table: &str, search: Value| {
        viewer.call("world", json!({ "search": { "table": table, "search": search } }))
    };
    let table = |name: &str| game.world().table(name).unwrap();

    let mut pops: Vec<_> = table("realm.pop").rows().collect();
    pops.sort_by_key(|pop| std::cmp::Reverse(pop.fx("size")));
    let page = |pops: &[Row<'_>], from: usize| {
        pops.iter().skip(from).take(100).map(|pop| pop.id()).collect::<Vec<_>>()
    };
    let largest = |more: Value| {
        let mut wanted = json!({ "sort": "size", "descending": true });
        wanted.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        search("realm.pop", wanted)
    };
    assert_eq!(ids(&largest(json!({}))["rows"]), page(&pops, 0));
    assert_eq!(ids(&largest(json!({ "skip": 700 }))["rows"]), page(&pops, 700));
    assert_eq!(ids(&largest(json!({ "around": pops[1234].id() }))["rows"]), page(&pops, 1200));
    assert_eq!(largest(json!({ "skip": u64::MAX }))["skipped"], (pops.len() - 1) / 100 * 100);

    let home = pops[0].follow("home").unwrap();
    let home_name = |pop: &Row<'_>| name(pop.follow("home").unwrap());
    let part = name(home)[1..].to_uppercase();
    let half = pops[pops.len() / 2].fx("size").unwrap();
    type Matches<'a> = &'a dyn Fn(&Row<'_>) -> bool;
    let tests: [(String, Matches<'_>); 5] = [
        (format!("size > {half}"), &|pop| pop.fx("size").unwrap() > half),
        (format!("home=\"{}\" size<={half}", name(home)), &|pop| {
            home_name(pop) == name(home) && pop.fx("size").unwrap() <= half
        }),
        (format!("home={}", home.id()), &|pop| pop.follow("home").unwrap().id() == home.id()),
        (format!("home!={}", home.slot()), &|pop| pop.follow("home").unwrap().id() != home.id()),
        (part.clone(), &|pop| home_name(pop).to_uppercase().contains(&part)),
    ];
    for (filter, holds) in tests {
        let expected: Vec<_> = pops.iter().copied().filter(holds).collect();
        let found = largest(json!({ "filter": filter }));
        assert!(!expected.is_empty() && expected.len() < pops.len(), "{filter}");
        assert_eq!(
            (ids(&found["rows"]), &found["total"]),
            (page(&expected, 0), &json!(expected.len())),
            "{filter}"
        );
    }
    let western = table("realm.location").rows().filter(|place| {
        let Some(modstep::Value::Record(point)) = place.get("position") else { panic!() };
        Fx::parse(&point[0].1.to_string()).unwrap() < Fx::ONE && place.get("terrain") == Some("plains".into())
    });
    let found = search("realm.location", json!({ "filter": "position.x<1 terrain=plains" }));
    assert_eq!(ids(&found["rows"]), western.map(Row::id).collect::<Vec<_>>());

    pops.sort_by_cached_key(|pop| {
        (home_name(pop).to_lowercase(), pop.follow("home").unwrap().slot(), pop.slot())
    });
    let by_home = search("realm.pop", json!({ "sort": "home" }));
    assert_eq!(ids(&by_home["rows"]), page(&pops, 0));
    assert_eq!(by_home["names"]["realm.location"][pops[0].follow("home").unwrap().id()], home_name(&pops[0]));
    for (filter, mistake) in [
        ("sise>1", "did you mean `size`"),
        ("size>big", "`size` is a number"),
        (&"a ".repeat(17), "16 terms"),
    ] {
        let answer = largest(json!({ "filter": filter }));
        assert!(answer["mistake"].as_str().unwrap().contains(mistake), "{answer}");
    }

    let answer = viewer.call("world", json!({ "referrers": { "table": "realm.location", "id": home.id() } }));
    let total = |column: &str| {
        answer["referrers"].as_array().unwrap().iter().find(|group| group["column"] == column).unwrap()["total"].clone()
    };
    assert_eq!(
        total("home"),
        pops.iter().filter(|pop| pop.follow("home").unwrap().id() == home.id()).count()
    );
    let Some(modstep::Value::List(neighbours)) = home.get("neighbours") else { panic!() };
    assert_eq!(total("neighbours"), neighbours.len());
}
