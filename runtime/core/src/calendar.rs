//! The game's calendar: twelve months of the usual lengths, and no leap years.

use core::fmt;

const DAYS_PER_YEAR: i64 = 365;

/// Each month's name, and the day of the year on which it starts.
const MONTHS: [(&str, i64); 12] = [
    ("January", 0),
    ("February", 31),
    ("March", 59),
    ("April", 90),
    ("May", 120),
    ("June", 151),
    ("July", 181),
    ("August", 212),
    ("September", 243),
    ("October", 273),
    ("November", 304),
    ("December", 334),
];

/// A day in a calendar whose years all have 365 days. Day zero is 1 January of year 1.
///
/// ```
/// # use modstep_core::Date;
/// let date = Date::from_day(3_650 + 59);
/// assert_eq!((date.year(), date.month(), date.day()), (11, 3, 1));
/// assert_eq!(date.to_string(), "1 March 11");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i64);

impl Date {
    /// The date that many days after 1 January of year 1. There is none before that.
    #[inline]
    pub const fn from_day(day_number: i64) -> Self {
        Self(if day_number < 0 { 0 } else { day_number })
    }

    /// Days since 1 January of year 1.
    #[inline]
    pub const fn day_number(self) -> i64 {
        self.0
    }

    /// The year, from 1.
    #[inline]
    pub const fn year(self) -> i64 {
        self.0 / DAYS_PER_YEAR + 1
    }

    /// The month, from 1 to 12.
    #[inline]
    pub const fn month(self) -> i64 {
        self.month_index() as i64 + 1
    }

    /// The day of the month, from 1 to 31.
    #[inline]
    pub const fn day(self) -> i64 {
        self.day_of_year() - MONTHS[self.month_index()].1 + 1
    }

    /// Days since 1 January of this year, from 0 to 364.
    #[inline]
    pub const fn day_of_year(self) -> i64 {
        self.0 % DAYS_PER_YEAR
    }

    #[inline]
    const fn month_index(self) -> usize {
        // Dividing by 32 gives the right month or the one before it.
        let index = self.day_of_year() as usize / 32;
        if index < 11 && self.day_of_year() >= MONTHS[index + 1].1 { index + 1 } else { index }
    }
}

/// Prints as "1 January 11".
impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&alloc::format!("{} {} {}", self.day(), MONTHS[self.month_index()].0, self.year()))
    }
}
