// The form that sends a command. Its fields follow from the command's schema.

/** @import {About, Message, News, Table, Type} from "./api.js" */
/** @import {Field} from "./fields.js" */
import * as api from "./api.js";
import { send } from "./controls.js";
import { find, make, span, update } from "./dom.js";
import { field, readAll } from "./fields.js";

/**
 * @typedef {object} Entry One choice of the menu.
 * @property {string} command
 * @property {{name: string, type: Type}[]} asked The arguments that get a field.
 * @property {string} [setting] The setting that it changes.
 * @property {boolean} [isHosts]
 */
/** @typedef {{chosen: string, seat: string, typed: [string, string | boolean][]}} Draft */

const SEAT_MAX = 2 ** 32 - 1;
const OUTCOMES_KEPT = 200;

const names = find("command-name", HTMLSelectElement);
const seat = find("command-seat", HTMLInputElement);
const sendButton = find("command-send", HTMLButtonElement);

/** @type {Map<string, Entry>} */
const entries = new Map();
/** @type {Table[]} */
let tables = [];
/** @type {[string, Field][]} */
let fields = [];
/** Until it is edited, the field of a setting follows that setting. */
let isEdited = false;
/** The ticket of the last command sent. @type {number | undefined} */
let awaited;
/** An outcome can arrive before its ticket does. @type {Message[]} */
let outcomes = [];

function controls() {
  const found = find("command-arguments").querySelectorAll("[name]");
  return /** @type {HTMLInputElement[]} */ ([...found]);
}

/** @param {HTMLInputElement} control @param {unknown} value */
function fill(control, value) {
  if (control.type === "checkbox") control.checked = value === true;
  else control.value = String(value);
  control.dispatchEvent(new Event("change"));
}

function keepDraft() {
  const typed = controls().map((one) => [one.name, one.type === "checkbox" ? one.checked : one.value]);
  const draft = { chosen: names.value, seat: seat.value, typed: isEdited ? typed : [] };
  sessionStorage.setItem("command", JSON.stringify(draft));
}

/** @param {Draft} [draft] */
function buildForm(draft) {
  const entry = entries.get(names.value);
  fields = (entry?.asked ?? []).map(({ name, type }) => [name, field(tables, name, type)]);
  find("command-arguments").replaceChildren(
    ...fields.map(([name, { element }]) => make("label", {}, name, element)),
  );
  const typed = new Map(draft?.typed);
  controls().forEach((control) => typed.has(control.name) && fill(control, typed.get(control.name)));
  isEdited = typed.size > 0;
  if (!seat.disabled) seat.value = draft?.seat ?? (entry?.isHosts ? "" : seat.value || "0");
  // An empty box that stands for a setting that is on must not be sent.
  sendButton.disabled = entry?.setting !== undefined && !isEdited;
  awaited = undefined;
  tell("", "");
  keepDraft();
  followSetting();
}

const followSetting = api.poll(500, async () => {
  const entry = entries.get(names.value);
  const [asked, seatText] = [fields, seat.value];
  if (!entry?.setting || isEdited) return;
  const table = entry.isHosts ? "modstep.settings" : "modstep.seat";
  const { row } = await api.row({ table, id: entry.isHosts ? "0" : seatText });
  if (fields !== asked || seat.value !== seatText || isEdited) return;
  const columns = tables.find(({ name }) => name === table)?.columns ?? [];
  const value = row?.values[columns.findIndex(({ name }) => name === entry.setting)];
  if (value !== undefined) fill(controls()[0], value);
  sendButton.disabled = false;
});

/** @param {string} tone @param {string} text */
function tell(tone, text) {
  update(find("command-outcome"), text ? [span(tone, text)] : []);
}

function showOutcome() {
  const outcome = outcomes.find(({ ticket }) => ticket === awaited);
  if (!outcome) return;
  tell(outcome.is_bad ? "bad" : "good", outcome.text);
  awaited = undefined;
  if (!outcome.is_bad && entries.get(names.value)?.setting) isEdited = false;
  keepDraft();
}

names.onchange = () => buildForm();
seat.oninput = () => {
  sendButton.disabled = entries.get(names.value)?.setting !== undefined && !isEdited;
  keepDraft();
  followSetting();
};
find("command-arguments").oninput = () => {
  isEdited = true;
  sendButton.disabled = false;
  keepDraft();
};
find("command").addEventListener("submit", async (event) => {
  event.preventDefault();
  const entry = entries.get(names.value);
  if (!entry) return;
  awaited = undefined;
  if (!/^\d*$/.test(seat.value) || Number(seat.value) > SEAT_MAX)
    return tell(
      "bad",
      `There is no seat ${seat.value}. Give a seat's number, or leave it blank for the host.`,
    );
  let args;
  try {
    args = { setting: entry.setting, ...readAll(fields) };
  } catch {
    return tell("bad", "Write a list like [1, 2, 3].");
  }
  tell("faint", "It goes with the next step.");
  const command = { command: entry.command, args, seat: seat.value === "" ? undefined : Number(seat.value) };
  awaited = await send({ command });
  if (awaited === undefined) tell("bad", "It could not be sent.");
  else showOutcome();
});

/** @param {About} about */
export function begin(about) {
  tables = about.tables;
  entries.clear();
  for (const { name: command, columns } of tables.filter(({ kind }) => kind === "command")) {
    entries.set(command, { command, asked: columns.filter(({ name }) => !name.startsWith("modstep.")) });
  }
  for (const { name: setting, type, is_per_seat } of about.settings) {
    const entry = {
      command: "modstep.set",
      asked: [{ name: "value", type }],
      setting,
      isHosts: !is_per_seat,
    };
    if (is_per_seat || about.is_local) entries.set(`set ${setting}`, entry);
  }
  for (const command of ["modstep.attend", "modstep.leave"]) entries.set(command, { command, asked: [] });
  /** @type {Draft | null} */
  const draft = JSON.parse(sessionStorage.getItem("command") ?? "null");
  names.replaceChildren(
    ...[...entries.keys()].map((value) =>
      make("option", { value, selected: value === draft?.chosen }, value),
    ),
  );
  find("command-panel").hidden = !about.is_local && !about.is_player;
  seat.disabled = !about.is_local;
  buildForm(draft?.chosen === names.value ? draft : undefined);
}

/** @param {News} news */
export function show(news) {
  if (seat.disabled) seat.value = String(news.seat ?? "");
  outcomes = [...outcomes, ...news.messages.filter(({ ticket }) => ticket !== null)].slice(-OUTCOMES_KEPT);
  showOutcome();
}
