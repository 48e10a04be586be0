// The selected entity's columns.

/** @import {About, Entity} from "./api.js" */
import * as api from "./api.js";
import { find, make, span, update } from "./dom.js";
import { onSelect, show } from "./values.js";

const hint = find("entity-name").textContent ?? "";

/** @type {About | undefined} */
let about;
/** @type {Entity | null} */
let selected = null;

const hurry = api.poll(250, async () => {
  const entity = selected;
  if (!entity) return;
  const { row } = await api.row(entity);
  const table = about?.tables.find(({ name }) => name === entity.table);
  if (entity !== selected) return;
  const [tone, state] = !row ? ["bad", "gone"] : row.asleep ? ["faint", "asleep"] : ["good", "awake"];
  update(find("entity-name"), [make("b", {}, entity.table), new Text(` ${entity.id}`)]);
  update(find("entity-state"), row && table?.kind !== "entity" ? [] : [span(`badge ${tone}`, state)]);
  // One that is gone keeps its last values.
  if (!row || table?.columns.length !== row.values.length) return;
  const lines = table.columns.flatMap(({ name, type, spelling }, at) => [
    make("dt", { title: spelling }, name),
    make("dd", {}, ...show(type, row.values[at])),
  ]);
  update(find("entity"), lines);
});

onSelect((entity) => {
  selected = entity;
  update(find("entity-name"), entity ? [] : [new Text(hint)]);
  update(find("entity-state"), []);
  update(find("entity"), []);
  hurry();
});

/** @param {About} game */
export function begin(game) {
  about = game;
}
