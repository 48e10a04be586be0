// The selected entity: its columns, and what refers to it.

/** @import {About, Names, Referrers, Stat, Type} from "./api.js" */
import * as api from "./api.js";
import { find, make, span, thousands, update } from "./dom.js";
import { go, isSame, onMove, onSelect, place, UNSORTED } from "./place.js";
import { link, nameOf, show } from "./values.js";
import { bringIntoView } from "./world.js";

const hint = find("entity-name").textContent ?? "";

/** @type {About | undefined} */
let about;

const hurryColumns = api.poll(250, async () => {
  const entity = place.selected;
  if (!entity || !about || place.tab === "play") return;
  const { row, names, stats, position } = await api.row(entity);
  const table = about.tables.find(({ name }) => name === entity.table);
  if (!isSame(entity, place.selected)) return;
  const [tone, state] = !row ? ["bad", "gone"] : row.asleep ? ["faint", "asleep"] : ["good", "awake"];
  const name = nameOf(names, entity);
  const heading = [make("b", {}, entity.table), new Text(` ${entity.id}`)];
  update(find("entity-name"), name ? [make("h3", {}, name), ...heading] : heading);
  update(find("entity-state"), row && table?.kind !== "entity" ? [] : [span(`badge ${tone}`, state)]);
  find("entity-on-map").hidden = !position;
  find("entity-in-table").hidden = !row;
  // One that is gone keeps its last values.
  if (!row || table?.columns.length !== row.values.length) return;
  const lines = table.columns.flatMap(({ name, type, spelling }, at) => [
    make("dt", { title: spelling }, name),
    make("dd", {}, ...show(type, row.values[at], names)),
    ...(stats && Object.hasOwn(stats, name) ? statLines(stats[name], type, names) : []),
  ]);
  update(find("entity"), lines);
});

// This reads every column that can refer to the entity, so it is done less often.
const hurryReferrers = api.poll(2000, async () => {
  const entity = place.selected;
  if (!entity || place.tab === "play") return;
  const { referrers } = await api.referrers(entity);
  if (!isSame(entity, place.selected)) return;
  const lines = referrers.flatMap((group) => referrerLine(group, entity.id));
  update(find("referrers"), lines);
  find("referrers-heading").hidden = lines.length === 0;
});

/** The base and the modifiers that make up a stat. @param {Stat} stat @param {Type} type @param {Names} names */
function statLines({ base, modifiers }, type, names) {
  const lines = modifiers.flatMap(({ mod, name, kind, amount, until }) => [
    make(
      "dt",
      { className: "part", title: until === null ? "" : `until step ${thousands(until)}` },
      `${mod}.${name}`,
    ),
    make("dd", {}, `${kind} `, ...show("fx", amount, names)),
  ]);
  const first = [make("dt", { className: "part" }, "base"), make("dd", {}, ...show(type, base, names))];
  return lines.length > 0 ? [...first, ...lines] : [];
}

/** @param {Referrers} group @param {string} id */
function referrerLine({ table, column, total, rows }, id) {
  const filter = `${column}=${id}`;
  const onclick = () => go({ ...UNSORTED, tab: "tables", table, filter, unseenIn: null });
  const all = make(
    "button",
    { className: "link", title: `${table}: ${filter}`, onclick },
    `${thousands(total)} rows`,
  );
  const links = rows.flatMap((row, at) => [...(at > 0 ? [", "] : []), link({ table, id: row.id }, row.name)]);
  return [make("dt", {}, `${table}.${column}`), make("dd", {}, ...(total > rows.length ? [all] : links))];
}

onSelect(() => {
  update(find("entity-name"), place.selected ? [] : [new Text(hint)]);
  for (const id of ["entity-state", "entity", "referrers"]) update(find(id), []);
  for (const id of ["referrers-heading", "entity-on-map", "entity-in-table"]) find(id).hidden = true;
  hurryColumns();
  hurryReferrers();
});
onMove(() => (find("back").hidden = place.depth === 0));

find("back").onclick = () => history.back();
find("entity-in-table").onclick = () => go({ tab: "tables", unseenIn: "tables" });
find("entity-on-map").onclick = () => {
  go({ tab: "world", unseenIn: null });
  bringIntoView(true);
};

/** @param {About} game */
export function begin(game) {
  about = game;
}
