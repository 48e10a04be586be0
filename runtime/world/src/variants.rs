//! The variants of an enum.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Their names, in order. A mod may declare any number, so finding one by name does not search them all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Variants {
    names: Arc<[String]>,
    /// Each variant's position, in the order of their names.
    by_name: Arc<[usize]>,
}

impl Variants {
    /// The position of the variant of this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        let first = self.by_name.partition_point(|position| self.names[*position].as_str() < name);
        self.by_name.get(first).copied().filter(|position| self.names[*position] == name)
    }
}

impl From<Vec<String>> for Variants {
    fn from(names: Vec<String>) -> Self {
        let mut by_name: Vec<usize> = (0..names.len()).collect();
        by_name.sort_by_key(|position| &names[*position]);
        Self { names: names.into(), by_name: by_name.into() }
    }
}

impl From<Variants> for Vec<String> {
    fn from(variants: Variants) -> Self {
        variants.to_vec()
    }
}

impl Deref for Variants {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.names
    }
}
