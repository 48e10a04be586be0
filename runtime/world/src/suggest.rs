//! Hints for misspelt names.

/// The sentence that tells someone who wrote `name` what they could have written.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED_MAX: usize = 12;
    const COMPARED_MAX: usize = 300;
    let known: Vec<&str> = known.into_iter().collect();
    let tolerance = name.len() / 3 + 1;
    // Lengths are compared first, so that a huge name costs no huge comparison.
    let similar = known.iter().filter(|other| other.len().abs_diff(name.len()) <= tolerance);
    let nearest = similar.take(COMPARED_MAX).map(|other| (strsim::osa_distance(name, other), other)).min();
    match nearest {
        Some((distance, other)) if distance <= tolerance => format!("did you mean `{other}`?"),
        _ if known.is_empty() => "there are none".to_owned(),
        _ if known.len() > LISTED_MAX => format!("there are `{}` and more", known[..LISTED_MAX].join("`, `")),
        _ => format!("the choices are `{}`", known.join("`, `")),
    }
}
