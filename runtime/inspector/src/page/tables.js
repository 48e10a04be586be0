// The list of tables, and a page of one table's rows, filtered and sorted by the game.

/** @import {About, Names, Row, Table, Type} from "./api.js" */
import * as api from "./api.js";
import { find, make, span, thousands, update, write } from "./dom.js";
import { amend, go, isSame, onMove, place, select, UNSORTED } from "./place.js";
import { link, show } from "./values.js";

const KINDS = ["entity", "grid", "singleton", "prototype", "event", "notice"];
const PAGE_ROWS = 100;
const TYPING_MS = 200;

const filterInput = find("table-filter", HTMLInputElement);

/** @type {Table[]} */
let tables = [];
let typingTimer = 0;

function shownTable() {
  const isOfMod = (/** @type {Table} */ table) =>
    table.kind === "entity" && !table.name.startsWith("modstep.");
  return tables.find(({ name }) => name === place.table) ?? tables.find(isOfMod) ?? tables.at(0);
}

const refresh = api.poll(500, async () => {
  const [asked, table] = [place, shownTable()];
  if (asked.tab !== "tables" || !table) return;
  const { filter, descending, skip } = asked;
  // An edit of the mod may have taken the column away.
  const sort = table.columns.some(({ name }) => name === asked.sort) ? asked.sort : null;
  const around = asked.unseenIn === "tables" ? asked.selected?.id : undefined;
  const search = api.search(table.name, { filter, sort, descending, skip, around });
  const [{ counts }, found] = await Promise.all([api.counts(), search]);
  if (asked !== place || counts.length !== tables.length) return;
  write("table-name", table.name);
  showList(counts, table);
  write("table-mistake", "mistake" in found ? found.mistake : "");
  if ("mistake" in found) return;

  const { rows, names, skipped, total } = found;
  find("table-back", HTMLButtonElement).disabled = skipped === 0;
  find("table-next", HTMLButtonElement).disabled = skipped + rows.length >= total;
  const range = `${thousands(skipped + 1)}–${thousands(skipped + rows.length)} of ${thousands(total)}`;
  write("table-range", total > 0 ? range : "No rows");
  showRows(table, rows, names);
  if (around || skipped !== skip) amend({ skip: skipped, unseenIn: around ? null : place.unseenIn });
  if (around) find("rows").querySelector(".selected")?.scrollIntoView({ block: "center", inline: "start" });
});

/** @param {[number, number][]} counts @param {Table} shown */
function showList(counts, shown) {
  /** @param {Table} table */
  const entry = (table) => {
    const [rows, awake] = counts[tables.indexOf(table)];
    const count = awake < rows ? `${thousands(awake)} / ${thousands(rows)}` : thousands(rows);
    const properties = {
      value: table.name,
      ariaPressed: String(table === shown),
      onclick: () => go({ ...UNSORTED, table: table.name }),
    };
    const title = `${thousands(awake)} awake of ${thousands(rows)}`;
    return make(
      "button",
      properties,
      span("name", table.name),
      make("span", { className: "faint", title }, count),
    );
  };
  // A kind that a later release adds comes last.
  const kinds = new Set([...KINDS, ...tables.map(({ kind }) => kind).filter((kind) => kind !== "command")]);
  const groups = [...kinds].flatMap((kind) => {
    const entries = tables.filter((table) => table.kind === kind).map(entry);
    return entries.length > 0 ? [make("h2", {}, kind), ...entries] : [];
  });
  update(find("table-list"), groups);
}

/** @param {Type} type */
const isNumber = (type) => type === "fx" || type === "int";

/** @param {string | null} sort @param {Type} type @param {string} title */
function heading(sort, type, title) {
  // Of numbers, the largest are usually the ones wanted.
  const onclick = () =>
    amend({ sort, descending: place.sort === sort ? !place.descending : isNumber(type), skip: 0 });
  const ariaSort = place.sort !== sort ? null : place.descending ? "descending" : "ascending";
  const button = make("button", { value: sort ?? "", title, onclick }, sort ?? "id");
  return make("th", { className: isNumber(type) ? "number" : "", ariaSort }, button);
}

/** @param {Table} table @param {Row[]} rows @param {Names} names */
function showRows({ name, columns }, rows, names) {
  const heads = columns.map(({ name, type, spelling }) => heading(name, type, spelling));
  const lines = rows.map(({ id, asleep, values }) => {
    const cells = columns.map(({ type }, at) =>
      make("td", { className: isNumber(type) ? "number" : "" }, ...show(type, values[at], names)),
    );
    const entity = { table: name, id };
    const properties = {
      className: `${asleep ? "asleep" : ""} ${isSame(entity, place.selected) ? "selected" : ""}`,
      title: `${name} ${id}${asleep ? ", asleep" : ""}`,
      onclick: () => select(entity),
    };
    return make("tr", properties, make("td", {}, link(entity)), ...cells);
  });
  update(find("rows"), [
    make("thead", {}, make("tr", {}, heading(null, "string", "slot:generation, or a name"), ...heads)),
    make("tbody", {}, ...lines),
  ]);
}

onMove((before) => {
  const { tab, selected, unseenIn, table, filter } = place;
  if (tab === "tables" && unseenIn === "tables" && selected && (table !== selected.table || filter))
    return amend({ ...(table === selected.table ? { filter: "" } : UNSORTED), table: selected.table });
  if (filter !== before.filter || table !== before.table) filterInput.value = filter;
  const isOtherPage = table !== before.table || place.skip !== before.skip || place.sort !== before.sort;
  if (isOtherPage) find("rows").parentElement?.scrollTo({ top: 0 });
  refresh();
});

filterInput.value = place.filter;
filterInput.oninput = () => {
  clearTimeout(typingTimer);
  typingTimer = window.setTimeout(() => amend({ filter: filterInput.value, skip: 0 }), TYPING_MS);
};
find("table-back").onclick = () => amend({ skip: Math.max(place.skip - PAGE_ROWS, 0) });
find("table-next").onclick = () => amend({ skip: place.skip + PAGE_ROWS });

/** @param {About} about */
export function begin(about) {
  tables = about.tables;
  refresh();
}
