//! The parts of a description that concern one viewer: panels, and local state.

use modstep_world::Type;
use serde::Deserialize;

const MODIFIERS: [&str; 4] = ["ctrl", "alt", "shift", "meta"];
const KEY_BYTES_MAX: usize = 16;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LocalText {
    pub id: u64,
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    pub default: Option<Vec<i64>>,
    #[serde(default)]
    pub keep: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PanelText {
    pub kind: PanelKind,
    pub keys: Option<String>,
    pub open: bool,
    pub repeat: bool,
}

/// What makes a system of the role `panel` run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PanelKind {
    /// It runs for every frame while it is open.
    #[default]
    Window,
    /// It runs for every frame while an entity of its table is selected.
    Attached,
    /// It runs once when its keys are pressed.
    Hotkey,
    /// A tool runs once for each pick.
    PointTool,
    AreaTool,
    EntityTool,
}

impl PanelKind {
    pub fn is_tool(self) -> bool {
        matches!(self, Self::PointTool | Self::AreaTool | Self::EntityTool)
    }

    pub fn has_widgets(self) -> bool {
        matches!(self, Self::Window | Self::Attached)
    }

    pub(crate) fn has_table(self) -> bool {
        matches!(self, Self::Attached | Self::EntityTool)
    }
}

/// A combination of keys in its one spelling: `Shift+Ctrl+D` is `ctrl+shift+d`. The error says why it is none.
pub fn normalise_keys(keys: &str) -> Result<String, String> {
    let lower = keys.to_ascii_lowercase();
    let mut held: Vec<&str> = lower.split('+').map(str::trim).collect();
    let key = held.pop().unwrap_or_default();
    let is_key = (1..=KEY_BYTES_MAX).contains(&key.len())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !MODIFIERS.contains(&key);
    let mut parts: Vec<&str> = MODIFIERS.into_iter().filter(|modifier| held.contains(modifier)).collect();
    if !is_key || parts.len() != held.len() {
        let shown: String = keys.chars().take(64).collect();
        return Err(format!("{shown:?} is not a combination of keys"));
    }
    parts.push(key);
    Ok(parts.join("+"))
}

/// What to do about an error of [`normalise_keys`].
pub const KEYS_FIX: &str = "write any of `ctrl+`, `alt+`, `shift+` and `meta+`, and then one key by name, such as `d`, `f5` or `comma`";
