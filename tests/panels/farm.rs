//! A native mod with a panel, a tool and a view of each kind.

use modstep_sdk::prelude::*;
use modstep_sdk::ui::*;

#[prototype]
pub struct Breed {
    weight: i64,
}

#[table(sleeps)]
pub struct Cow {
    #[position(8)]
    position: Point,
    #[index]
    breed: Ref<Breed>,
    #[watch]
    fed: i64,
    name: Text<16>,
}

#[system(setup)]
fn stock(cx: &mut Cx) {
    let breed = cx.named("jersey").unwrap_or_default();
    for (x, name) in (0..).zip(["Ada", "Bea", "Cleo"]) {
        cx.spawn(Cow { position: Point::from_ints(x * 10, 0), breed, fed: 0, name: Text::new(name) });
    }
}

#[command]
pub struct Feed {
    cow: Ref<Cow>,
    amount: i64,
}

/// It changes the world before it refuses, so that a trial has something to undo.
#[system(Feed)]
fn feed(cow: Ref<Cow>, amount: i64, cx: &mut Cx) -> Result<(), &'static str> {
    cx.add(cow, Cow::fed, amount);
    if cx.get(cow, Cow::fed).ok_or("farm.no_cow")? > 10 { Err("farm.full") } else { Ok(()) }
}

#[command]
pub struct Buy {
    at: Point,
    name: String,
    breed: Ref<Breed>,
}

#[system(Buy)]
fn buy(at: Point, name: &str, breed: Ref<Breed>, cx: &mut Cx) -> Result<(), &'static str> {
    if !cx.within::<Cow>(at, at).is_empty() {
        return Err("farm.taken");
    }
    for cow in cx.find(Cow::breed, breed) {
        cx.set(cow, Cow::breed, Ref::NONE);
    }
    cx.spawn(Cow { position: at, breed, fed: 0, name: Text::new(name) });
    Ok(())
}

#[command]
pub struct Sell {
    cow: Ref<Cow>,
}

#[system(Sell)]
fn sell(cow: Ref<Cow>, cx: &mut Cx) {
    cx.despawn_entity(cow);
}

/// Makes so many calls of the host, and then refuses.
#[command]
pub struct Ponder {
    calls: i64,
}

#[system(Ponder)]
fn ponder(calls: i64, cx: &Cx) -> Result<(), &'static str> {
    (0..calls).for_each(|_| _ = cx.count::<Cow>());
    Err("farm.no")
}

#[local(keep)]
pub struct Options {
    #[default(3)]
    amount: i64,
    share: Fx,
    name: String,
    breed: Ref<Breed>,
    shows_names: bool,
    favourite: Ref<Cow>,
}

#[local]
pub struct Marked {
    cows: Vec<Ref<Cow>>,
}

#[panel(open, keys = "Shift+Ctrl+B")]
fn barn(#[local] options: &mut Options, #[local] marked: &Marked, ui: &mut Ui, cx: &Cx) {
    ui.heading(phrase!("farm.count", count = cx.count::<Cow>(), seat = cx.seat::<Seat>().slot() as i64));
    ui.slider("farm.amount", &mut options.amount, 1..=21, 2);
    ui.slider("farm.share", &mut options.share, Fx::ZERO..=fx!(0.5), fx!(0.01));
    ui.field("farm.name", &mut options.name, 8);
    ui.choice("farm.breed_label", &mut options.breed, cx.scan::<Breed>().map(|(breed, _)| (breed, breed)));
    ui.checkbox("farm.shows_names", &mut options.shows_names).tooltip("farm.hint");
    ui.table(&["farm.name"], |ui| {
        for (cow, row) in cx.scan::<Cow>() {
            ui.row(|ui| {
                ui.text(cow).icon(phrase!("{breed}.svg", breed = row.breed));
                ui.button("farm.feed").id(cow).sends(Feed { cow, amount: options.amount });
                ui.button("farm.sell").sends(Sell { cow });
            });
        }
    });
    ui.text(phrase!("farm.marked", cows = marked.cows));
    ui.row(|ui| _ = ui.button("farm.locked")).enabled(false);
    if ui.button("farm.place").pressed() {
        ui.open("place");
        ui.close();
    }
}

#[panel(Cow)]
fn cow(name: &Text<16>, fed: i64, #[via(breed)] weight: i64, #[setting] is_metric: bool, ui: &mut Ui) {
    ui.title(name);
    ui.progress(phrase!("farm.weight", weight, is_metric), Fx::from_int(fed) / 10);
}

#[panel]
fn study(ui: &mut Ui, cx: &Cx) {
    let cow = cx.scan::<Cow>().next().map_or(Ref::NONE, |(cow, _)| cow);
    for amount in [6, 7] {
        ui.button("farm.feed").id(amount).sends(Feed { cow, amount });
    }
    for calls in [1, 1_000_000, 2] {
        ui.button("farm.ponder").id(calls).sends(Ponder { calls });
    }
}

#[tool(repeat)]
fn place(#[picked] at: Point, #[local] options: &Options, ui: &mut Ui) {
    ui.send(Buy { at, name: options.name.clone(), breed: options.breed });
}

#[tool(keys = "m")]
fn mark(#[picked] area: Area, #[local] marked: &mut Marked, cx: &Cx) {
    marked.cows = cx.within(area.min, area.max);
}

#[tool(Cow)]
fn favour(id: Ref<Cow>, #[local] options: &mut Options) {
    options.favourite = id;
}

#[hotkey(keys = "f")]
fn feed_favourite(#[local] options: &Options, ui: &mut Ui) {
    ui.send(Feed { cow: options.favourite, amount: 1 });
}

/// A shape's sprite is the viewer's seat plus one, or zero.
#[system(Cow, view)]
fn draw_cow(id: Ref<Cow>, position: Point, breed: Ref<Breed>, #[local] options: &Options, cx: &mut Cx) {
    let seat = cx.seat::<Seat>().some().map_or(0, |seat| seat.slot() as i64 + 1);
    cx.draw(Shape::circle(position, Fx::ONE).sprite(seat).layer(2));
    cx.draw_image(Shape::rectangle(position, fx!(2), fx!(2)).layer(1), phrase!("{breed}.svg", breed));
    if options.shows_names {
        let width = cx.visible_area().max.x - cx.visible_area().min.x;
        cx.draw_label(Label::new(position, phrase!("farm.label", cow = id, width)).colour(0x11223344));
    }
}

export!(stock, feed, buy, sell, ponder, barn, cow, study, place, mark, favour, feed_favourite, draw_cow);

#[test]
fn a_unit_test_uses_a_panel_as_a_player_would() {
    let mut cx = Cx::detached();
    let breed = cx.insert_named("jersey", Breed::default());
    let ada = cx.insert(Cow { breed, ..Cow::default() });
    let bea = cx.insert(Cow::default());
    let mut options = Options::default();
    let marked = Marked { cows: vec![ada, bea] };
    let mut panel = TestPanel::new(|ui| barn(&mut options, &marked, ui, &cx));
    panel.slide("farm.amount", 5).type_text("farm.name", "Dot").choose("farm.breed_label", 0);
    panel.check("farm.shows_names", true).press("farm.feed:1:1").press("farm.sell#2").press("farm.place");
    assert_eq!(panel.sent::<Feed>(), [Feed { cow: bea, amount: 5 }]);
    assert_eq!(panel.sent::<Sell>(), [Sell { cow: bea }]);
    assert_eq!((panel.opened(), panel.closed()), (&["place".to_owned()][..], true));
    assert!(panel.is_enabled("farm.place") && !panel.is_enabled("farm.locked"));
    let texts = panel.texts();
    for text in ["farm.count(count=2, seat=0)", "jersey", "farm.marked(cows=[0:1, 1:1])"] {
        assert!(texts.iter().any(|shown| shown == text), "no {text} in {texts:?}");
    }
    assert_eq!((options.name.as_str(), options.breed, options.shows_names), ("Dot", breed, true));

    let at = Point::from_ints(1, 2);
    let bought = TestPanel::new(|ui| place(at, &options, ui)).sent::<Buy>();
    assert_eq!(bought, [Buy { at, name: "Dot".into(), breed }]);

    cx.insert(Seat::default());
    let seat = cx.insert(Seat::default());
    cx.set_current(ada);
    cx.set_viewer(seat);
    cx.set_visible_area(Area { min: Point::ZERO, max: Point::from_ints(7, 7) });
    draw_cow(ada, at, breed, &options, &mut cx);
    assert_eq!(cx.drawn(), [Shape::circle(at, Fx::ONE).sprite(2).layer(2)]);
    assert_eq!(cx.drawn_labels(), ["farm.label(cow=0:1, width=7)"]);
    assert_eq!(cx.drawn_images(), ["jersey.svg"]);
}
