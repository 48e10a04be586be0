// The form that sends a command. Its fields follow from the command's schema.

/** @import {About, News, Table, Type} from "./api.js" */
import * as api from "./api.js";
import { send } from "./controls.js";
import { find, make, span, update } from "./dom.js";

/** @typedef {{element: HTMLElement, read: () => unknown}} Field It reads as `undefined` while it is blank. */
/**
 * @typedef {object} Entry One choice of the menu.
 * @property {string} command
 * @property {{name: string, type: Type}[]} asked The arguments that get a field.
 * @property {Record<string, unknown>} [given] The others.
 * @property {boolean} [isHosts]
 */

const names = find("command-name", HTMLSelectElement);
const seat = find("command-seat", HTMLInputElement);

/** @type {Map<string, Entry>} */
const entries = new Map();
/** @type {Table[]} */
let tables = [];
/** @type {[string, Field][]} */
let fields = [];
/** The command whose outcome has yet to be shown. */
let awaited = "";

/** @param {[string, Field][]} named */
function readAll(named) {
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

/** @param {string} name @param {Type} type @param {string} [hint] @returns {Field} */
function field(name, type, hint) {
  if (type === "bool") {
    const element = make("input", { name, type: "checkbox" });
    return { element, read: () => element.checked };
  }
  if (typeof type === "string") return input(name, hint ?? (type === "fx" ? "number" : "whole number"));
  if ("enum" in type) return menu(name, type.enum);
  if ("text" in type) return input(name, hint ?? "text");
  if ("list" in type) return input(name, "[a list, as JSON]", parseList);
  if ("ref" in type) {
    const isPrototype = tables.some((table) => table.name === type.ref && table.kind === "prototype");
    const { element, read } = input(name, `${isPrototype ? "name" : "slot"} in ${type.ref}`);
    if (isPrototype) element.onfocus = () => suggest(element, type.ref);
    return { element, read };
  }
  /** @type {[string, Field][]} */
  const parts = type.record.map((part) => [part.name, field(`${name}.${part.name}`, part.type, part.name)]);
  const element = make("div", { className: "fields" }, ...parts.map(([, part]) => part.element));
  return { element, read: () => (Object.keys(readAll(parts)).length > 0 ? readAll(parts) : undefined) };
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

function buildForm() {
  const entry = entries.get(names.value);
  fields = (entry?.asked ?? []).map(({ name, type }) => [name, field(name, type)]);
  find("command-arguments").replaceChildren(
    ...fields.map(([name, { element }]) => make("label", {}, name, element)),
  );
  seat.value = entry?.isHosts ? "" : seat.value || "0";
  tell("", "");
}

/** @param {string} tone @param {string} text */
function tell(tone, text) {
  update(find("command-outcome"), text ? [span(tone, text)] : []);
}

names.onchange = buildForm;
find("command").onsubmit = async (event) => {
  event.preventDefault();
  const entry = entries.get(names.value);
  if (!entry) return;
  let args;
  try {
    args = { ...entry.given, ...readAll(fields) };
  } catch {
    return tell("bad", "Write a list like [1, 2, 3].");
  }
  awaited = entry.command;
  tell("faint", "It goes with the next step.");
  const command = { command: entry.command, args, seat: seat.value === "" ? undefined : seat.valueAsNumber };
  if (!(await send({ command }))) tell("bad", "It could not be sent.");
};

/** @param {About} about */
export function begin(about) {
  const chosen = names.value;
  tables = about.tables;
  entries.clear();
  for (const { name: command, columns } of tables.filter(({ kind }) => kind === "command")) {
    entries.set(command, { command, asked: columns.filter(({ name }) => !name.startsWith("modstep.")) });
  }
  for (const { name: setting, type, is_per_seat } of about.settings) {
    const asked = [{ name: "value", type }];
    entries.set(`set ${setting}`, {
      command: "modstep.set",
      asked,
      given: { setting },
      isHosts: !is_per_seat,
    });
  }
  for (const command of ["modstep.attend", "modstep.leave"]) entries.set(command, { command, asked: [] });
  names.replaceChildren(
    ...[...entries.keys()].map((value) => make("option", { value, selected: value === chosen }, value)),
  );
  find("command-panel").hidden = !about.is_local;
  buildForm();
}

/** @param {News} news */
export function show({ messages }) {
  const outcome = messages.findLast(({ kind, source }) => kind === "command" && source === awaited);
  if (!outcome) return;
  tell(outcome.is_bad ? "bad" : "good", outcome.text);
  awaited = "";
}
