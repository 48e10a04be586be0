// Cells as people read them.

/** @import {Entity, Type, Value} from "./api.js" */
import { make, span } from "./dom.js";

/**
 * A button that selects an entity, by an event that any part of the page can listen for.
 * @param {Entity} entity
 * @param {string} text
 */
export function link(entity, text = entity.id) {
  const title = `${entity.table} ${entity.id}`;
  const button = make("button", { className: "link", title }, text);
  button.onclick = (event) => {
    event.stopPropagation();
    select(entity);
  };
  return button;
}

/** @param {Entity | null} entity */
export function select(entity) {
  document.dispatchEvent(new CustomEvent("entity", { detail: entity }));
}

/** @param {(entity: Entity | null) => void} listener */
export function onSelect(listener) {
  document.addEventListener("entity", (event) => listener(/** @type {CustomEvent} */ (event).detail));
}

/**
 * @param {Type} type
 * @param {Value} value
 * @returns {(Node | string)[]}
 */
export function show(type, value) {
  if (value === null) return [span("faint", "none")];
  if (type === "fx") return [make("span", { title: String(value) }, shorten(String(value)))];
  if (typeof type === "string") return [String(value)];
  if ("ref" in type) return [link({ table: type.ref, id: String(value) })];
  if ("list" in type) {
    const items = /** @type {Value[]} */ (value).map((item) => show(type.list.of, item));
    return ["[", ...join(items), "]"];
  }
  if ("record" in type) {
    const record = /** @type {Record<string, Value>} */ (value);
    const isPoint = type.record.map((field) => field.name).join() === "x,y";
    const fields = type.record.map(({ name, type }) => [
      ...(isPoint ? [] : [span("faint", `${name} `)]),
      ...show(type, record[name]),
    ]);
    return ["(", ...join(fields), ")"];
  }
  return [make("span", {}, String(value))];
}

/** @param {(Node | string)[][]} items */
function join(items) {
  return items.flatMap((item, at) => (at > 0 ? [", ", ...item] : item));
}

/** Rounds to three decimals, unless that would leave nothing. @param {string} digits */
function shorten(digits) {
  return String(Number(Number(digits).toFixed(3)) || digits);
}
