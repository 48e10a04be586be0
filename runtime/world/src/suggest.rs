//! Hints for misspelt names. Anyone who can send a command can ask for one, so their cost is bounded.

/// The most names that a hint lists.
pub(crate) const LISTED_MAX: usize = 12;
/// The most names that a hint looks at.
const SCANNED_MAX: usize = 10_000;
/// The most pairs of letters that a hint compares.
const COMPARED_MAX: usize = 100_000;
/// What a comparison of two names counts as, beside their pairs of letters.
const COMPARISON_OVERHEAD: usize = 50;

/// How many more messages may have a hint.
#[derive(Clone, Copy, Debug)]
pub struct Hints(usize);

impl Hints {
    pub const UNLIMITED: Self = Self(usize::MAX);

    pub const fn at_most(count: usize) -> Self {
        Self(count)
    }

    /// The message, followed by a [`suggestion`] if any is left.
    pub fn add<'a>(
        &mut self,
        message: String,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> String {
        let Some(left) = self.0.checked_sub(1) else { return message };
        self.0 = left;
        format!("{message}; {}", suggestion(name, known))
    }
}

/// The sentence that tells someone who wrote `name` what they could have written.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().take(SCANNED_MAX).collect();
    match nearest(name, &known, strsim::osa_distance) {
        Some(other) => format!("did you mean `{other}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None if known.len() > LISTED_MAX => {
            format!("there are `{}` and more", known[..LISTED_MAX].join("`, `"))
        }
        None => format!("the choices are `{}`", known.join("`, `")),
    }
}

/// The known name that is most like `name`, if one is near enough to be a misspelling of it.
fn nearest<'a>(
    name: &str,
    known: &[&'a str],
    mut distance: impl FnMut(&str, &str) -> usize,
) -> Option<&'a str> {
    let tolerance = name.len() / 3 + 1;
    let similar = known.iter().filter(|other| other.len().abs_diff(name.len()) <= tolerance);
    let mut candidates: Vec<_> = similar.map(|other| (differing_parts(name, other), *other)).collect();
    // Those that differ in the shortest part are the most likely ones, and the cheapest to compare.
    let cost = |(ours, theirs): (&str, &str)| ours.len() * theirs.len() + COMPARISON_OVERHEAD;
    candidates.sort_by_key(|(parts, _)| cost(*parts));
    let mut compared = 0;
    let affordable = candidates.into_iter().take_while(|(parts, _)| {
        compared += cost(*parts);
        compared <= COMPARED_MAX
    });
    let (least, other) = affordable.map(|((ours, theirs), other)| (distance(ours, theirs), other)).min()?;
    (least <= tolerance).then_some(other)
}

/// Two names without the start and the end that they share.
fn differing_parts<'a, 'b>(ours: &'a str, theirs: &'b str) -> (&'a str, &'b str) {
    let shared_start = ours.bytes().zip(theirs.bytes()).take_while(|(a, b)| a == b).count();
    let start = ours.floor_char_boundary(shared_start);
    let (ours, theirs) = (&ours[start..], &theirs[start..]);
    let shared_end = ours.bytes().rev().zip(theirs.bytes().rev()).take_while(|(a, b)| a == b).count();
    let end = ours.len() - ours.ceil_char_boundary(ours.len() - shared_end);
    (&ours[..ours.len() - end], &theirs[..theirs.len() - end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_of_thousands_of_long_names_is_found() {
        let names: Vec<_> = (0..5_000).map(|number| format!("electronic_circuit_mk_{number:06}")).collect();
        let hint = suggestion("electronic_circiut_mk_004321", names.iter().map(String::as_str));
        assert_eq!(hint, "did you mean `electronic_circuit_mk_004321`?");
    }

    #[test]
    fn names_that_share_nothing_are_compared_only_up_to_the_limit() {
        let names: Vec<_> = (0..5_000).map(|number| format!("{number:064}")).collect();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let mut pairs = 0;
        let counting = |ours: &str, theirs: &str| {
            pairs += ours.len() * theirs.len();
            usize::MAX
        };
        assert_eq!(nearest(&"x".repeat(64), &names, counting), None);
        assert!((1..=COMPARED_MAX).contains(&pairs), "{pairs}");
    }

    #[test]
    fn an_endless_list_of_names_gives_a_hint() {
        assert_eq!(suggestion("cow", std::iter::repeat("cows")), "did you mean `cows`?");
    }

    #[test]
    fn letters_of_several_bytes_are_not_split() {
        assert_eq!(differing_parts("aéb", "aèb"), ("é", "è"));
        assert_eq!(differing_parts("aéb", "aĩb"), ("é", "ĩ"));
    }
}
