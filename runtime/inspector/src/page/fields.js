// The controls with which a value of each type is entered.

/** @import {Table, Type} from "./api.js" */
import * as api from "./api.js";
import { make } from "./dom.js";

/** @typedef {{element: HTMLElement, read: () => unknown}} Field It reads as `undefined` while it is blank. */

const HINTS = { fx: "number", int: "whole number", string: "text" };

/** @param {[string, Field][]} named */
export function readAll(named) {
  return Object.fromEntries(
    named.map(([name, { read }]) => [name, read()]).filter(([, value]) => value !== undefined),
  );
}

/** @param {string} name @param {string[]} variants */
function menu(name, variants) {
  const element = make(
    "select",
    { name },
    ...["", ...variants].map((value) => make("option", { value }, value)),
  );
  return { element, read: () => element.value || undefined };
}

/** @param {string} name @param {string} placeholder @param {(text: string) => unknown} parse */
function input(name, placeholder, parse = (text) => text) {
  const element = make("input", { name, placeholder, autocomplete: "off", spellcheck: false });
  return { element, read: () => (element.value === "" ? undefined : parse(element.value)) };
}

/** Numbers are put in quotes first, so that none passes through a float. @param {string} text */
function parseList(text) {
  return JSON.parse(
    text.replace(/"(?:\\.|[^"\\])*"|-?\d[\d.eE+-]*/g, (token) => (token[0] === '"' ? token : `"${token}"`)),
  );
}

/** @param {Table[]} tables @param {string} name @param {Type} type @param {string} [hint] @returns {Field} */
export function field(tables, name, type, hint) {
  if (type === "bool") {
    const element = make("input", { name, type: "checkbox" });
    return { element, read: () => element.checked };
  }
  if (typeof type === "string") return input(name, hint ?? HINTS[type]);
  if ("enum" in type) return menu(name, type.enum);
  if ("text" in type) return input(name, hint ?? "text");
  if ("list" in type || "vec" in type || "array" in type) return input(name, "[a list, as JSON]", parseList);
  if ("option" in type) {
    const isFlag = type.option === "bool";
    const { element, read } = isFlag ? menu(name, ["true", "false"]) : field(tables, name, type.option, hint);
    return { element, read: () => (isFlag && read() ? read() === "true" : (read() ?? null)) };
  }
  if ("union" in type) return variantField(tables, name, type.union);
  if ("ref" in type) {
    const isPrototype = tables.some((table) => table.name === type.ref && table.kind === "prototype");
    const { element, read } = input(name, `${isPrototype ? "name" : "slot"} in ${type.ref}`);
    if (isPrototype) element.onfocus = () => suggest(element, type.ref);
    return { element, read };
  }
  /** @type {[string, Field][]} */
  const parts = type.record.map((part) => [
    part.name,
    field(tables, `${name}.${part.name}`, part.type, part.name),
  ]);
  const element = make("div", { className: "fields" }, ...parts.map(([, part]) => part.element));
  return { element, read: () => (Object.keys(readAll(parts)).length > 0 ? readAll(parts) : undefined) };
}

/**
 * A menu of variants, and beside it the fields of the chosen one.
 * @param {Table[]} tables @param {string} name @param {{name: string, type?: Type}[]} variants @returns {Field}
 */
function variantField(tables, name, variants) {
  const { element: choice } = menu(
    name,
    variants.map((variant) => variant.name),
  );
  const parts = new Map(
    variants.map((one) => [one.name, one.type && field(tables, `${name}.${one.name}`, one.type)]),
  );
  const showChosen = () =>
    parts.forEach((part, variant) => part && (part.element.hidden = variant !== choice.value));
  choice.onchange = showChosen;
  showChosen();
  const elements = [...parts.values()].flatMap((part) => (part ? [part.element] : []));
  const read = () => {
    const part = parts.get(choice.value);
    if (!part) return choice.value || undefined;
    const held = part.read() ?? null;
    // Fields that have only numbers for names are written as a list.
    const isTuple = held !== null && typeof held === "object" && "0" in held;
    return { [choice.value]: isTuple ? Object.values(held) : held };
  };
  return { element: make("div", { className: "fields" }, choice, ...elements), read };
}

/** Offers a table's first prototypes. @param {HTMLInputElement} element @param {string} table */
async function suggest(element, table) {
  const { rows } = await api.rows(table, 0).catch(() => ({ rows: [] }));
  const list = make(
    "datalist",
    { id: `names-of-${table}` },
    ...rows.map(({ id }) => make("option", { value: id })),
  );
  element.after(list);
  element.setAttribute("list", list.id);
  element.onfocus = null;
}
