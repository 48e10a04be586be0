// Cells as people read them.

/** @import {Entity, Names, Type, Value} from "./api.js" */
import { make, span } from "./dom.js";
import { select } from "./place.js";

/** The rest of a longer list is only counted. */
const ITEMS_MAX = 256;

/**
 * A button that selects an entity.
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

/** @param {Names} names @param {Entity} entity @returns {string | undefined} */
export function nameOf(names, { table, id }) {
  // A prototype may be called `constructor`.
  return Object.hasOwn(names[table] ?? {}, id) ? names[table][id] : undefined;
}

/**
 * @param {Type} type
 * @param {Value} value
 * @param {Names} names
 * @returns {(Node | string)[]}
 */
export function show(type, value, names) {
  if (value === null) return [span("faint", "none")];
  if (type === "fx") return [make("span", { title: String(value) }, shorten(String(value)))];
  if (type === "int" || type === "bool") return [String(value)];
  if (type === "string" || typeof value === "boolean") return [make("span", {}, String(value))];
  if ("ref" in type) {
    const entity = { table: type.ref, id: String(value) };
    return [link(entity, nameOf(names, entity))];
  }
  if ("option" in type) return show(type.option, value, names);
  if (typeof value === "string") return [make("span", {}, value)];
  const parts = /** @type {Record<string, Value>} */ (value);
  if ("union" in type) {
    const [[name, content]] = Object.entries(parts);
    const variant = type.union.find((one) => one.name === name);
    return [make("span", {}, name), " ", ...(variant?.type ? show(variant.type, content, names) : [])];
  }
  if ("record" in type) {
    const isPoint = type.record.map((field) => field.name).join() === "x,y";
    const fields = type.record.map(({ name, type }) => [
      ...(isPoint || Array.isArray(value) ? [] : [span("faint", `${name} `)]),
      ...show(type, parts[name], names),
    ]);
    return enclose("(", fields, ")");
  }
  const itemType =
    "list" in type ? type.list.of : "array" in type ? type.array.of : "vec" in type ? type.vec : "string";
  const all = Object.values(parts);
  const items = all.slice(0, ITEMS_MAX).map((item) => show(itemType, item, names));
  if (all.length > ITEMS_MAX) items.push([span("faint", `${all.length - ITEMS_MAX} more`)]);
  return enclose("[", items, "]");
}

/** A line may break between items, but not before a comma. @param {string} open @param {(Node | string)[][]} items @param {string} close */
function enclose(open, items, close) {
  if (items.length === 0) return [open + close];
  return items.flatMap((item, at) => [
    at === 0 ? "" : " ",
    make("span", { className: "item" }, at === 0 ? open : "", ...item, at + 1 < items.length ? "," : close),
  ]);
}

/** Rounds to three decimals, unless that would leave nothing. @param {string} digits */
function shorten(digits) {
  return String(Number(Number(digits).toFixed(3)) || digits);
}
