//! How a mod presents itself in lists and searches.

use serde::{Deserialize, Serialize};

use crate::Problems;
use crate::document::Node;

const TITLE_CHARS_MAX: usize = 100;
const HOMEPAGE_CHARS_MAX: usize = 500;
const TAGS_MAX: usize = 16;
const TAG_CHARS_MAX: usize = 40;

/// The keys of `[mod]` that are only for people. They are the author's text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Presentation {
    /// The name to show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// An HTTP(S) address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub homepage: Option<String>,
    /// Words to find it by.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
}

/// A game may open a home page in the browser, so it must not be a script or a local file.
pub(crate) fn is_web_page(text: &str) -> bool {
    let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
        && !text.contains(|character: char| character.is_whitespace() || character.is_control())
}

impl Presentation {
    pub(crate) fn read(header: &Node, problems: &mut Problems) -> Self {
        let title = header.get("title").and_then(|node| short_text(node, "title", TITLE_CHARS_MAX, problems));
        let homepage = header.get("homepage").and_then(|node| {
            let address = short_text(node, "home page", HOMEPAGE_CHARS_MAX, problems)?;
            if !is_web_page(&address) {
                let problem = node.problem("a home page is a web address, without spaces");
                problems.push(problem.with_fix("write one such as \"https://example.org/plague\""));
            }
            Some(address)
        });
        let tags = header.get("tags").map_or(&[][..], |list| list.items(problems));
        if let Some(excess) = tags.get(TAGS_MAX) {
            problems
                .push(excess.problem(format!("a mod has at most {TAGS_MAX} tags")).with_fix("remove some"));
        }
        let tags = tags.iter().filter_map(|node| short_text(node, "tag", TAG_CHARS_MAX, problems)).collect();
        Self { title, homepage, tags }
    }
}

fn short_text(node: &Node, what: &str, chars_max: usize, problems: &mut Problems) -> Option<String> {
    let text = node.text(problems)?.trim();
    if text.chars().nth(chars_max).is_some() {
        problems.push(
            node.problem(format!("a {what} has at most {chars_max} characters")).with_fix("shorten it"),
        );
    }
    (!text.is_empty()).then(|| text.to_owned())
}
