// The list of tables, and a page of one table's rows.

/** @import {About, Row, Table, Type} from "./api.js" */
import * as api from "./api.js";
import { find, make, span, thousands, update, write } from "./dom.js";
import { link, select, show } from "./values.js";

const KINDS = ["entity", "singleton", "prototype", "event", "notice"];
const SLOT_MAX = 2 ** 30;

const fromInput = find("table-from", HTMLInputElement);

/** @type {Table[]} */
let tables = [];
/** @type {Table | undefined} */
let shown;
/** The first slot of each page on the way to this one, and of this one. */
let trail = [0];
/** @type {number | null} */
let next = null;

export const refresh = api.poll(500, async () => {
  const [table, pages] = [shown, trail];
  if (find("tables").hidden || !table) return;
  const [{ counts }, page] = await Promise.all([api.counts(), api.rows(table.name, pages.at(-1) ?? 0)]);
  if (table !== shown || pages !== trail || counts.length !== tables.length) return;
  next = page.next;
  find("table-back", HTMLButtonElement).disabled = trail.length === 1;
  find("table-next", HTMLButtonElement).disabled = next === null;
  write("table-name", table.name);
  showList(counts);
  showRows(table, page.rows);
});

/** @param {[number, number][]} counts */
function showList(counts) {
  /** @param {Table} table */
  const entry = (table) => {
    const [rows, awake] = counts[tables.indexOf(table)];
    const count = awake < rows ? `${thousands(awake)} / ${thousands(rows)}` : thousands(rows);
    const properties = {
      value: table.name,
      ariaPressed: String(table === shown),
      onclick: () => open(table.name),
    };
    const title = `${thousands(awake)} awake of ${thousands(rows)}`;
    return make(
      "button",
      properties,
      span("name", table.name),
      make("span", { className: "faint", title }, count),
    );
  };
  const groups = KINDS.flatMap((kind) => {
    const entries = tables.filter((table) => table.kind === kind).map(entry);
    return entries.length > 0 ? [make("h2", {}, kind), ...entries] : [];
  });
  update(find("table-list"), groups);
}

/** @param {Table} table @param {Row[]} rows */
function showRows({ name, columns }, rows) {
  /** @param {Type} type */
  const align = (type) => (type === "fx" || type === "int" ? "number" : "");
  const heads = columns.map(({ name, type, spelling }) =>
    make("th", { className: align(type), title: spelling }, name),
  );
  const lines = rows.map(({ id, asleep, values }) => {
    const cells = columns.map(({ type }, at) =>
      make("td", { className: align(type) }, ...show(type, values[at])),
    );
    const entity = { table: name, id };
    const properties = {
      className: asleep ? "asleep" : "",
      title: `${name} ${id}`,
      onclick: () => select(entity),
    };
    return make("tr", properties, make("td", {}, link(entity)), ...cells);
  });
  update(find("rows"), [
    make("thead", {}, make("tr", {}, make("th", {}, "id"), ...heads)),
    make("tbody", {}, ...lines),
  ]);
}

/** @param {number[]} pages */
function turnTo(pages) {
  trail = pages;
  fromInput.valueAsNumber = pages.at(-1) ?? 0;
  find("rows").parentElement?.scrollTo({ top: 0 });
  refresh();
}

/** @param {string | undefined} name */
function open(name) {
  const isOfMod = (/** @type {Table} */ table) =>
    table.kind === "entity" && !table.name.startsWith("modstep.");
  shown = tables.find((table) => table.name === name) ?? tables.find(isOfMod) ?? tables[0];
  turnTo([0]);
}

find("table-back").onclick = () => trail.length > 1 && turnTo(trail.slice(0, -1));
find("table-next").onclick = () => next !== null && next !== trail.at(-1) && turnTo([...trail, next]);
fromInput.onchange = () =>
  turnTo([...trail, Math.min(Math.max(Math.trunc(fromInput.valueAsNumber) || 0, 0), SLOT_MAX)]);

/** @param {About} about */
export function begin(about) {
  tables = about.tables;
  open(shown?.name);
}
