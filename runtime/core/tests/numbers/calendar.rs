//! The calendar against one that is counted out day by day.

use modstep_core::Date;

const NAMES: &str = "January February March April May June July August September October November December";
const LENGTHS: [i64; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

#[test]
fn every_day_of_a_year_follows_the_last() {
    // Years 4 and 400 would be leap years, and the last is the last whole one.
    for year in [1, 2, 4, 5, 400, 1 << 32, i64::MAX / 365] {
        let mut day_of_year = 0;
        for ((month, name), length) in (1..).zip(NAMES.split(' ')).zip(LENGTHS) {
            for day in 1..=length {
                let day_number = (year - 1) * 365 + day_of_year;
                let date = Date::from_day(day_number);
                assert_eq!((date.year(), date.month(), date.day()), (year, month, day));
                assert_eq!((date.day_of_year(), date.day_number()), (day_of_year, day_number));
                assert_eq!(date.to_string(), format!("{day} {name} {year}"));
                assert!(date < Date::from_day(day_number + 1));
                day_of_year += 1;
            }
        }
    }
}

#[test]
fn the_first_and_last_days_have_dates() {
    assert_eq!(Date::from_day(-1), Date::default());
    assert_eq!(Date::default().to_string(), "1 January 1");
    assert_eq!(Date::from_day(i64::MAX).to_string(), "20 October 25269512429739112");
}

#[test]
fn a_date_is_padded_as_a_whole() {
    assert_eq!(format!("{0:>12}|{0:12}|", Date::from_day(120)), "     1 May 1|1 May 1     |");
}
