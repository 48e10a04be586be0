//! What a page can ask of the world, and the answers.

use modstep_game::Point;
use modstep_game::internal::{GameInternals, Search, names, referrers};
use modstep_game::sdk::Modifier;
use modstep_game::{Fx, Game, Input, Locale, Report, Row, Value};
use serde::Deserialize;
use serde_json::json;

use modstep_http::Response;

use crate::panels::{Panels, Selected};

const ROWS_MAX: usize = 100;
/// How many of the rows that refer to one are named, for each column.
const REFERRERS_MAX: usize = 3;
/// A larger picture keeps its lowest layers.
const SHAPES_MAX: usize = 150_000;
const LABELS_MAX: usize = 5000;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Query {
    /// The shapes in an area: left, top, right and bottom. Nothing is sent while the world has the
    /// version that the page knows.
    Frame {
        area: [i32; 4],
        known: Option<u64>,
    },
    /// The same as the page's viewer sees it, with labels and images.
    Picture {
        area: [i32; 4],
        known: Option<u64>,
    },
    /// The mods' panels, after an input if there is one.
    Screen {
        selected: Option<Selected>,
        input: Option<Input>,
    },
    /// Why an input would be refused.
    Preview(Input),
    /// The area that holds every position.
    Bounds,
    /// How many rows each table has, and how many of them are awake.
    Counts,
    Rows {
        table: String,
        from: u32,
    },
    Row {
        table: String,
        id: String,
    },
    /// A page of a table that is filtered and sorted.
    Search {
        table: String,
        search: Search,
    },
    /// What refers to a row.
    Referrers {
        table: String,
        id: String,
    },
}

/// A game at one moment.
pub struct Scene<'a> {
    pub game: &'a Game,
    pub locale: &'a Locale,
    pub version: u64,
}

impl Scene<'_> {
    /// Gives the response, and the view systems' report if they ran.
    pub fn answer(&self, query: &Query, panels: &mut Panels) -> Result<(Response, Option<Report>), String> {
        let world = self.game.world();
        let mut answer = match query {
            Query::Frame { known, .. } if *known == Some(self.version) => {
                return Ok((Response::new(200, "application/octet-stream", Vec::new()), None));
            }
            Query::Frame { area, .. } => return self.frame(*area),
            Query::Picture { known, .. } if *known == Some(self.version + panels.edits) => {
                return Ok((Response::new(200, "application/octet-stream", Vec::new()), None));
            }
            Query::Picture { area, .. } => return self.picture(*area, panels),
            Query::Screen { selected, input } => panels
                .screen(self.game, selected.as_ref(), input.as_ref())
                .map_err(|error| error.to_string())?,
            Query::Preview(input) => json!({ "refusal": panels.preview(self.game, input) }),
            Query::Bounds => self.bounds(),
            Query::Counts => {
                json!({ "counts": world.tables().map(|table| [table.len(), table.awake()]).collect::<Vec<_>>() })
            }
            Query::Rows { table, from } => {
                let mut rows = world.table(table).into_iter().flat_map(|table| table.rows_from(*from));
                let shown: Vec<_> = rows.by_ref().take(ROWS_MAX).map(row).collect();
                json!({ "rows": shown, "next": rows.next().map(Row::slot) })
            }
            Query::Row { table, id } => {
                let found = self.find(table, id);
                let names = names(found.as_slice(), self.locale);
                let position = found.and_then(|row| self.position(row));
                json!({ "row": found.map(row), "names": names, "position": position, "stats": found.map(stats) })
            }
            Query::Search { table, search } => self.search(table, search),
            Query::Referrers { table, id } => self.referrers(table, id),
        };
        answer["step"] = world.step().into();
        Ok((Response::json(&answer), None))
    }

    fn find(&self, table: &str, id: &str) -> Option<Row<'_>> {
        self.game.world().table(table)?.row(id)
    }

    fn position(&self, row: Row<'_>) -> Option<[f64; 2]> {
        let world = self.game.simulation().world();
        let table = &world[world.find(row.table().name())?];
        let &[x, y] = table.column(table.schema().position_column()?).get(row.slot()) else { return None };
        Some([x, y].map(units))
    }

    /// A mistake in the search is part of the answer, since a filter that is half typed has one.
    fn search(&self, table: &str, search: &Search) -> serde_json::Value {
        let table = self.game.world().table(table).ok_or_else(|| "there is no such table".to_owned());
        match table.and_then(|table| search.run(table, self.locale, ROWS_MAX)) {
            Ok(found) => json!({
                "names": names(&found.rows, self.locale),
                "rows": found.rows.into_iter().map(row).collect::<Vec<_>>(),
                "skipped": found.skipped,
                "total": found.total,
            }),
            Err(mistake) => json!({ "mistake": mistake }),
        }
    }

    fn referrers(&self, table: &str, id: &str) -> serde_json::Value {
        let groups = self.find(table, id).map(|row| referrers(row, REFERRERS_MAX)).unwrap_or_default();
        let groups = groups.into_iter().map(|group| {
            let rows = group.rows.iter().map(|row| json!({ "id": row.id(), "name": self.locale.name(*row) }));
            let rows: Vec<_> = rows.collect();
            json!({ "table": group.table.name(), "column": group.column, "total": group.total, "rows": rows })
        });
        json!({ "referrers": groups.collect::<Vec<_>>() })
    }

    /// Three doubles (the version, the step, and how many shapes were left out), and then the shapes.
    fn frame(&self, area: [i32; 4]) -> Result<(Response, Option<Report>), String> {
        let [left, top, right, bottom] = area.map(i64::from);
        let drawn = self.game.draw(Point::from_ints(left, top), Point::from_ints(right, bottom));
        let mut list = drawn.map_err(|error| error.to_string())?;
        let left_out = list.shapes.len().saturating_sub(SHAPES_MAX);
        list.shapes.truncate(SHAPES_MAX);
        let head = [self.version, self.game.world().step(), left_out as u64]
            .map(|number| (number as f64).to_le_bytes());
        let bytes = [head.as_flattened(), &list.to_bytes()].concat();
        Ok((Response::new(200, "application/octet-stream", bytes), Some(list.report)))
    }

    /// The three doubles of a frame and the number of shapes, the shapes, and then the labels and assets as JSON.
    fn picture(&self, area: [i32; 4], panels: &mut Panels) -> Result<(Response, Option<Report>), String> {
        let [left, top, right, bottom] = area.map(i64::from);
        let drawn = panels.draw(self.game, Point::from_ints(left, top), Point::from_ints(right, bottom));
        let mut list = drawn.map_err(|error| error.to_string())?;
        let left_out =
            list.shapes.len().saturating_sub(SHAPES_MAX) + list.labels.len().saturating_sub(LABELS_MAX);
        list.shapes.truncate(SHAPES_MAX);
        list.labels.truncate(LABELS_MAX);
        let head = [
            self.version + panels.edits,
            self.game.world().step(),
            left_out as u64,
            list.shapes.len() as u64,
        ];
        let head = head.map(|number| (number as f64).to_le_bytes());
        let rest = json!({ "labels": list.labels, "assets": list.assets }).to_string();
        let bytes = [head.as_flattened(), &list.to_bytes(), rest.as_bytes()].concat();
        Ok((Response::new(200, "application/octet-stream", bytes), Some(list.report)))
    }

    fn bounds(&self) -> serde_json::Value {
        let mut area = [i64::MAX, i64::MAX, i64::MIN, i64::MIN];
        let mut count = 0_u64;
        for table in self.game.simulation().world().tables() {
            if let Some(shape) = table.schema().grid {
                let to_map = |edge: i64| edge.saturating_mul(i64::from(shape.scale) << 32);
                for (block, _) in table.existing_blocks() {
                    let part = block.area().intersection(shape.bounds());
                    let [left, top, right, bottom] =
                        [part.left, part.top, part.right, part.bottom].map(to_map);
                    area = [area[0].min(left), area[1].min(top), area[2].max(right), area[3].max(bottom)];
                    count += part.square_count();
                }
            }
            let Some(column) = table.schema().position_column() else { continue };
            for slot in table.alive().iter() {
                let &[x, y] = table.column(column).get(slot) else { continue };
                area = [area[0].min(x), area[1].min(y), area[2].max(x), area[3].max(y)];
                count += 1;
            }
        }
        json!({ "area": (count > 0).then(|| area.map(units)), "count": count })
    }
}

fn units(bits: i64) -> f64 {
    bits as f64 / Fx::ONE.to_bits() as f64
}

fn row(row: Row<'_>) -> serde_json::Value {
    let values: Vec<_> = row.values().into_iter().map(value).collect();
    json!({ "id": row.id(), "asleep": row.is_asleep(), "values": values })
}

/// The base, the value and the modifiers of each of a row's stats, by column.
fn stats(row: Row<'_>) -> serde_json::Value {
    let modifier = |modifier: &Modifier| {
        json!({
            "mod": modifier.mod_name(),
            "name": modifier.name(),
            "kind": format!("{:?}", modifier.kind()).to_lowercase(),
            "amount": modifier.amount().to_string(),
            "until": modifier.ends_at(),
        })
    };
    let breakdown = |column: String| {
        let stat = row.stat(&column)?;
        let modifiers: Vec<_> = stat.modifiers.iter().map(modifier).collect();
        Some((
            column,
            json!({ "base": value(stat.base), "value": value(stat.value), "modifiers": modifiers }),
        ))
    };
    row.table().columns().into_iter().filter_map(breakdown).collect()
}

/// Numbers go as text, which JavaScript cannot round.
fn value(content: Value) -> serde_json::Value {
    match content {
        Value::None => serde_json::Value::Null,
        Value::Bool(flag) => flag.into(),
        Value::Number(text) | Value::Text(text) => text.into(),
        Value::List(items) => items.into_iter().map(value).collect(),
        Value::Record(fields) => fields.into_iter().map(|(name, field)| (name, value(field))).collect(),
    }
}
