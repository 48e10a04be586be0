//! The layouts of docs/formats/description.md.

use modstep_sdk::prelude::*;

#[table]
struct Herd {}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Mood {
    Calm = 7,
    Wild = 3,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Stop {
    at: Point,
    mood: Mood,
    open: bool,
}

#[derive(Clone, Debug, PartialEq, Value)]
enum Plan {
    Stay,
    Go(Point),
    Say { words: String, times: i64 },
}

#[track_caller]
fn check<V: modstep_sdk::any::Value>(value: V, expected: &[i64]) {
    let mut cells = vec![-1; value.cell_count()];
    value.to_cells(&mut cells);
    assert_eq!(cells, expected);
    assert_eq!(V::measure(&[expected, &[9]].concat()), expected.len());
    assert_eq!(V::from_cells(&cells), value);
    assert_eq!(V::from_cells(&vec![0; V::CELLS]), V::BLANK);
}

#[test]
fn what_a_vec_or_a_string_holds_follows_its_length() {
    check(String::from("abcdefghi"), &[9, i64::from_le_bytes(*b"abcdefgh"), b'i'.into()]);
    check(vec![vec![7, 8], vec![], vec![9]], &[3, 2, 7, 8, 0, 1, 9]);
    check([Some(vec![true]), None], &[1, 1, 1, 0, 0]);
}

#[test]
fn a_variant_is_followed_by_zeros_up_to_the_width_of_the_widest() {
    check(Plan::Stay, &[0, 0, 0]);
    check(Plan::Go(Point::from_ints(1, 2)), &[1, 1 << 32, 2 << 32]);
    check(Plan::Say { words: "a".into(), times: 4 }, &[2, 1, 0x61, 4]);
    check(None::<Point>, &[0, 0, 0]);
}

#[test]
fn a_table_is_copy_if_its_fields_are() {
    #[table]
    struct Halt {
        stop: Option<Stop>,
    }

    fn twice<T: modstep_sdk::Entity>(row: T, cx: &mut Cx) -> &'static str {
        cx.spawn(row);
        cx.spawn(row);
        T::NAME
    }
    assert_eq!(twice(Halt::default(), &mut Cx::detached()), "halt");
}

#[test]
fn small_values_take_one_cell() {
    check(fx!(-1.5), &[-3 << 31]);
    check(i64::MIN, &[i64::MIN]);
    check(true, &[1]);
    check(Ref::<Herd>::from_bits(-2), &[-2]);
}

#[test]
fn a_variant_is_its_position_whatever_its_discriminant() {
    check(Mood::Calm, &[0]);
    check(Mood::Wild, &[1]);
}

#[test]
fn text_is_little_endian_and_cut_between_characters() {
    check(Text::<10>::new("abcdefghi"), &[9, i64::from_le_bytes(*b"abcdefgh"), b'i'.into()]);
    check(Text::<3>::new("abé"), &[2, 0x6261]);
    check(Text::<0>::new("a"), &[0]);
}

#[test]
fn room_that_a_list_has_given_up_is_zero() {
    let stop = Stop { at: Point::from_ints(1, 2), mood: Mood::Wild, open: true };
    let mut stops: List<Stop, 2> = [stop, stop].into();
    stops.pop();
    check(stops, &[1, 1 << 32, 2 << 32, 1, 1, 0, 0, 0, 0]);
}

#[test]
fn a_list_changes_as_a_vec_does() {
    let (mut list, mut model) = (List::<i64, 5>::new(), Vec::new());
    let mut dice = Cx::detached().dice("list");
    for value in 0..2000 {
        let position = dice.below(model.len() as u64 + 1) as usize;
        match dice.below(8) {
            0..=3 if !list.is_full() => (list.insert(position, value), model.insert(position, value)).0,
            4 if position < model.len() => assert_eq!(list.remove(position), model.remove(position)),
            5 => assert_eq!(list.pop(), model.pop()),
            6 => (list.retain(|item| item % 5 != 0), model.retain(|item| item % 5 != 0)).0,
            7 => (list.truncate(position + 2), model.truncate(position + 2)).0,
            _ => {}
        }
        assert_eq!(*list, model);
    }
}

#[test]
fn references_sort_by_slot() {
    let reference = |generation: i64, slot: i64| Ref::<Herd>::from_bits(generation << 32 | slot);
    assert!(reference(9, 1) < reference(1, 2));
    assert_eq!(format!("{:?}", reference(9, 1)), "1:9");
}

#[test]
fn a_point_stops_at_its_goal() {
    let goal = Point::from_ints(6, 8);
    assert_eq!(Point::ZERO.towards(goal, fx!(5)), Point::from_ints(3, 4));
    assert_eq!(Point::ZERO.towards(goal, fx!(11)), goal);
}
