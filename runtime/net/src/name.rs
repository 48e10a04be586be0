//! The rule for players' names.

use crate::Refusal;
use crate::limits::NAME_CHARACTERS_MAX;

pub fn check_name(name: &str) -> Result<(), Refusal> {
    let has_valid_length = (1..=NAME_CHARACTERS_MAX).contains(&name.chars().count());
    if has_valid_length && !name.contains(char::is_control) { Ok(()) } else { Err(Refusal::BadName) }
}
