//! Changing a `pack.toml` and nothing else in it: comments, order and spacing stay.

use std::fmt;

use toml_edit::{Array, Decor, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use crate::{Origin, Problem};

pub(crate) struct PackText {
    document: DocumentMut,
}

impl PackText {
    pub fn parse(file: &Origin) -> Result<Self, Problem> {
        let document = file.text().parse().map_err(|error: toml_edit::TomlError| {
            Problem::invalid(error.message()).at(&file.span(error.span().unwrap_or(0..0)))
        })?;
        Ok(Self { document })
    }

    fn item(&mut self, path: &[&str]) -> Option<&mut Item> {
        path.iter().try_fold(self.document.as_item_mut(), |item, key| item.as_table_like_mut()?.get_mut(key))
    }

    /// The table at `path`, made if need be.
    fn table(&mut self, path: &[&str]) -> Option<&mut dyn TableLike> {
        let mut item = self.document.as_item_mut();
        for key in path {
            let mut implicit = Table::new();
            implicit.set_implicit(true);
            let empty = if item.is_table() { Item::Table(implicit) } else { InlineTable::new().into() };
            item = item.as_table_like_mut()?.entry(key).or_insert(empty);
        }
        item.as_table_like_mut()
    }

    /// Sets a value. One that was there keeps its place and the comment beside it.
    pub fn set(&mut self, table: &[&str], key: &str, value: impl Into<Value>) {
        if self.table(table).and_then(|table| table.get(key)).is_some_and(|old| !old.is_value()) {
            self.remove(table, key);
        }
        if let Some(table) = self.table(table) {
            set_value(table, key, value.into());
        }
    }

    pub fn set_list(&mut self, table: &[&str], key: &str, items: &[&str]) {
        let mut list: Array = items.iter().copied().collect();
        if items.len() > 6 {
            for item in list.iter_mut() {
                item.decor_mut().set_prefix("\n    ");
            }
            list.set_trailing("\n");
            list.set_trailing_comma(true);
        }
        self.set(table, key, list);
    }

    /// Lists a mod by path, and enables it.
    pub fn set_path(&mut self, name: &str, path: &str) {
        self.set_source(name, "path", path);
    }

    /// Lists a mod from the repositories, and enables it.
    pub fn set_requirement(&mut self, name: &str, requirement: &str) {
        self.set_source(name, "version", requirement);
    }

    fn set_source(&mut self, name: &str, key: &str, value: &str) {
        self.edit_mod(name, |table| {
            for old in ["path", "version", "enabled"].into_iter().filter(|old| *old != key) {
                table.remove(old);
            }
            set_value(table, key, value.into());
        });
    }

    pub fn set_enabled(&mut self, name: &str, is_enabled: bool) {
        self.edit_mod(name, |table| match is_enabled {
            true => _ = table.remove("enabled"),
            false => set_value(table, "enabled", false.into()),
        });
    }

    /// Changes a mod's entry in `[mods]` as a table. A line with only a version gets its short form.
    fn edit_mod(&mut self, name: &str, change: impl FnOnce(&mut dyn TableLike)) {
        let mut line = match self.item(&["mods", name]) {
            Some(Item::Table(table)) => return change(table),
            // An inline table of several lines may hold comments, which formatting would drop.
            Some(Item::Value(Value::InlineTable(table)))
                if table.is_dotted() || table.to_string().contains('\n') =>
            {
                return change(table);
            }
            Some(Item::Value(Value::InlineTable(table))) => table.clone(),
            Some(Item::Value(version)) => InlineTable::from_iter([("version", version.clone())]),
            _ => InlineTable::new(),
        };
        change(&mut line);
        line.fmt();
        match line.get("version").filter(|_| line.len() == 1) {
            Some(version) => self.set(&["mods"], name, version.clone()),
            None => self.set(&["mods"], name, line),
        }
    }

    /// Gives the settings, the quotas and the places in `order` and `essential` of one mod to another, unless that has its own.
    pub fn hand_over(&mut self, from: &str, to: &str) {
        for section in ["settings", "quotas"] {
            if let Some(tables) = self.item(&[section]).and_then(Item::as_table_like_mut)
                && tables.get(from).is_some_and(Item::is_table_like)
                && !tables.contains_key(to)
                && let Some(table) = tables.remove(from)
            {
                tables.insert(to, table);
            }
        }
        for path in [["pack", "order"], ["faults", "essential"]] {
            let Some(list) = self.item(&path).and_then(Item::as_array_mut) else { continue };
            let [old, new] =
                [from, to].map(|name| list.iter().position(|listed| listed.as_str() == Some(name)));
            if let (Some(position), None) = (old, new) {
                list.replace(position, to);
            }
        }
    }

    /// Removes a value or a table. Comment lines above it stay, since they may head a whole group.
    pub fn remove(&mut self, table: &[&str], key: &str) {
        let Some(holder) = self.item(table) else { return };
        let mut position = holder.as_table().and_then(Table::position);
        let Some(holder) = holder.as_table_like_mut().filter(|holder| holder.contains_key(key)) else {
            return;
        };
        let mut comments: String = match holder.get(key).and_then(Item::as_table) {
            // The comments above a dotted key belong to its last part.
            Some(dotted) if dotted.is_dotted() => {
                let lines = dotted.get_values();
                let keys = lines.iter().filter_map(|(path, _)| path.last());
                keys.map(|key| whole_lines(prefix(key.leaf_decor()))).collect()
            }
            _ => holder.key(key).map_or("", |key| prefix(key.leaf_decor())).to_owned(),
        };
        let later = holder.iter().skip_while(|entry| entry.0 != key).skip(1);
        let mut next = later.filter(|entry| entry.1.is_value()).map(|entry| entry.0.to_owned()).next();
        if let Some(Item::Table(removed)) = holder.remove(key)
            && !removed.is_dotted()
        {
            comments = prefix(removed.decor()).to_owned();
            position = removed.position();
            next = None;
        }
        let comments = whole_lines(&comments);
        if !comments.contains('#') {
            return;
        } else if let Some(mut next) = next.and_then(|next| holder.key_mut(&next)) {
            return prepend(next.leaf_decor_mut(), comments);
        }
        match header_after(self.document.as_table_mut(), position) {
            Some((_, header)) => prepend(header, comments),
            None => {
                let trailing = format!("{comments}{}", self.document.trailing().as_str().unwrap_or(""));
                self.document.set_trailing(trailing);
            }
        }
    }

    /// Removes every mention of a mod that has left the pack.
    pub fn remove_mod(&mut self, name: &str) {
        self.remove(&["mods"], name);
        self.remove(&["settings"], name);
        // A mod may have the same name as a quota, so remove only a table and never a number.
        if self.item(&["quotas", name]).is_some_and(|item| item.is_table_like()) {
            self.remove(&["quotas"], name);
        }
        let Some(order) = self.item(&["pack", "order"]).and_then(Item::as_array_mut) else { return };
        let Some(position) = order.iter().position(|listed| listed.as_str() == Some(name)) else { return };
        // An item's prefix holds the comment beside the item before it, and then its own indentation.
        let before = prefix(order.remove(position).decor()).to_owned();
        let merged = |own: &str| match own.split_once('\n') {
            Some((_, rest)) if before.contains('\n') => format!("{}{rest}", whole_lines(&before)),
            _ => before.clone(),
        };
        match order.get_mut(position) {
            Some(next) => {
                let merged = merged(prefix(next.decor()));
                next.decor_mut().set_prefix(merged);
            }
            None if before.contains('\n') => {
                order.set_trailing(merged(order.trailing().as_str().unwrap_or("")))
            }
            None => {}
        }
    }
}

/// Unlike `insert`, this keeps the comments above and beside a value that it replaces.
fn set_value(table: &mut dyn TableLike, key: &str, mut value: Value) {
    match table.get_mut(key) {
        Some(Item::Value(old)) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        _ => _ = table.insert(key, Item::Value(value)),
    }
}

fn prefix(decor: &Decor) -> &str {
    decor.prefix().and_then(|prefix| prefix.as_str()).unwrap_or("")
}

/// `text` without the indentation after its last line feed.
fn whole_lines(text: &str) -> &str {
    &text[..text.rfind('\n').map_or(0, |last| last + 1)]
}

fn prepend(decor: &mut Decor, lines: &str) {
    decor.set_prefix(format!("{lines}{}", prefix(decor)));
}

/// The first `[header]` in the file after the one at `position`.
fn header_after(table: &mut Table, position: Option<isize>) -> Option<(isize, &mut Decor)> {
    let tables = table.iter_mut().filter_map(|(_, item)| item.as_table_mut());
    let headers = tables.filter_map(|table| match table.position() {
        Some(own) if Some(own) > position && !table.is_implicit() && !table.is_dotted() => {
            Some((own, table.decor_mut()))
        }
        _ => header_after(table, position),
    });
    headers.min_by_key(|header| header.0)
}

impl fmt::Display for PackText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.document.fmt(f)
    }
}
