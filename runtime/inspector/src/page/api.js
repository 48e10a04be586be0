// The calls that the page makes, and the types of their answers. Paths are relative, so each has the token.

/**
 * @typedef {"fx" | "int" | "bool" | "string" | {enum: string[]} | {ref: string} | {text: number}
 *   | {list: {of: Type, max: number}} | {record: {name: string, type: Type}[]} | {vec: Type} | {option: Type}
 *   | {array: {of: Type, length: number}} | {union: {name: string, type?: Type}[]}} Type
 * @typedef {null | boolean | string | unknown[] | Record<string, unknown>} Value Numbers come as text.
 * @typedef {{name: string, type: Type, spelling: string}} Column
 * @typedef {{name: string, kind: string, columns: Column[]}} Table
 * @typedef {{id: string, asleep: boolean, values: Value[]}} Row
 * @typedef {{table: string, id: string}} Entity
 * @typedef {Record<string, Record<string, string>>} Names What rows are called, by table and id.
 * @typedef {{filter: string, sort: string | null, descending: boolean, skip: number, around?: string}} Search
 * @typedef {{rows: Row[], names: Names, skipped: number, total: number}} Found
 * @typedef {{table: string, column: string, total: number, rows: {id: string, name: string}[]}} Referrers
 * @typedef {{mod: string, name: string, kind: string, amount: string, until: number | null}} Modifier
 * @typedef {{base: Value, value: Value, modifiers: Modifier[]}} Stat
 * @typedef {{name: string, version: string, digest: string}} Mod
 * @typedef {[left: number, top: number, right: number, bottom: number]} Area
 */

/**
 * @typedef {object} About
 * @property {number} epoch
 * @property {boolean} is_local
 * @property {boolean} is_player Whether the page plays one seat of a network game.
 * @property {string} pack
 * @property {string} hash
 * @property {string} seed
 * @property {number | null} steps_per_second
 * @property {Mod[]} mods
 * @property {Mod[]} client_mods
 * @property {{name: string, mod: string}[]} systems
 * @property {Table[]} tables
 * @property {{name: string, type: Type, is_per_seat: boolean}[]} settings
 */

/**
 * @typedef {object} Status
 * @property {boolean} is_paused
 * @property {string | null} speed
 * @property {string | null} fingerprint
 * @property {string | null} alert
 * @property {string | null} remote_host
 * @property {number | null} agreed_step
 * @property {{name: string, seat: number | null, state: string | null, lag_steps: number | null}[]} players
 * @property {{step: number, player: string, report: string}[]} desyncs
 */

/**
 * @typedef {object} Sample What some consecutive steps cost in all.
 * @property {number} step
 * @property {number} steps
 * @property {{sender: string, system: string, fuel: number, nanos: number}[]} commands What others caused.
 * @property {number[]} fuel
 * @property {number[]} nanos
 * @property {number} total_nanos
 * @property {number} longest_nanos
 * @property {number} faults
 */

/**
 * @typedef {object} Message
 * @property {number} step
 * @property {"fault" | "log" | "notice" | "command"} kind
 * @property {string} source
 * @property {string} text
 * @property {boolean} is_bad
 * @property {string | null} entity
 * @property {string[]} backtrace
 * @property {number | null} ticket
 * @property {string | null} for_player
 */

/**
 * @typedef {object} News
 * @property {number} epoch
 * @property {number} serial
 * @property {number} step
 * @property {number | null} seat
 * @property {{state: string, cause: string}} activity
 * @property {Status} status
 * @property {string[]} standings
 * @property {Sample[]} samples
 * @property {Message[]} messages
 */

/** @typedef {{seat?: number, command: string, args: Record<string, unknown>}} Command */
/** @typedef {"pause" | "resume" | "step" | {speed: string} | {command: Command}} Order */

/**
 * What mods show a viewer, as docs/formats/panels.md gives it.
 * @typedef {{mod: string, path: string}} Asset
 * @typedef {{name: string, title: string, entity?: Entity, fault?: string, widgets: Widget[]}} Panel
 * @typedef {{name: string, kind: string, title: string, keys?: string, active?: boolean}} Action
 * @typedef {{name: string, title: string, picks: "point" | "area" | "entity", table?: string}} Tool
 * @typedef {{panels: Panel[], actions: Action[], tool?: Tool}} Screen
 * @typedef {{position: [number, number], size: number, colour: number[], layer: number, text: string}} Label
 * @typedef {Record<string, unknown>} Input
 */

/**
 * @typedef {object} Widget
 * @property {string} kind
 * @property {string} [id]
 * @property {string} [text]
 * @property {string} [tooltip]
 * @property {Asset} [icon]
 * @property {string} [style]
 * @property {boolean} [disabled]
 * @property {Widget[]} [children]
 * @property {string} [refusal]
 * @property {number | string} [value]
 * @property {number} [min]
 * @property {number} [max]
 * @property {number} [step]
 * @property {number} [max_bytes]
 * @property {number} [selected]
 * @property {boolean} [checked]
 */

const PATIENCE_MS = 20_000;

/** The server could not be asked, or refused. */
export class CallError extends Error {}

/** @param {string} name @param {unknown} body */
async function call(name, body) {
  const request = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  };
  try {
    const response = await fetch(`api/${name}`, request);
    if (!response.ok) throw new CallError(await response.text());
    return await response.arrayBuffer();
  } catch (error) {
    throw error instanceof CallError ? error : new CallError("The game does not answer. It may have ended.");
  }
}

/** @param {string} name @param {unknown} body */
async function json(name, body) {
  return JSON.parse(new TextDecoder().decode(await call(name, body)));
}

/** @type {() => Promise<About>} */
export const about = () => json("about", null);

/** @type {(seen: number) => Promise<News>} */
export const news = (seen) => json("news", seen);

/** @type {(order: Order) => Promise<{ticket: number}>} */
export const order = (order) => json("order", order);

/** @type {(area: Area, known: number | null) => Promise<ArrayBuffer>} */
export const picture = (area, known) => call("world", { picture: { area, known } });

/** @typedef {{screen: Screen, seats: number, sent: number, refusal?: string}} ScreenAnswer */
/** @type {(selected: Entity | null, input?: Input) => Promise<ScreenAnswer>} */
export const screen = (selected, input) => json("world", { screen: { selected, input } });

/** @type {(input: Input) => Promise<{refusal: string | null}>} */
export const preview = (input) => json("world", { preview: input });

/** @type {(seat: number | null) => Promise<unknown>} */
export const takeSeat = (seat) => json("seat", seat);

let epoch = 0;

/** The game's epoch is part of each asset's URL, since an edit of a mod may change the file. @param {About} game */
export function begin(game) {
  epoch = game.epoch;
}

/** The slashes are escaped too, so that no path leads out of `assets`. @param {Asset} asset */
export function assetUrl({ mod, path }) {
  return `assets/${encodeURIComponent(`${mod}/${path}`)}?${epoch}`;
}

/** @type {() => Promise<{area: Area | null, count: number}>} */
export const bounds = () => json("world", "bounds");

/** @type {() => Promise<{counts: [rows: number, awake: number][]}>} */
export const counts = () => json("world", "counts");

/** @type {(table: string, from: number) => Promise<{rows: Row[], next: number | null}>} */
export const rows = (table, from) => json("world", { rows: { table, from } });

/** @type {(entity: Entity) => Promise<{row: Row | null, names: Names, stats: Record<string, Stat> | null, position: [number, number] | null}>} */
export const row = (entity) => json("world", { row: entity });

/** @type {(table: string, search: Search) => Promise<Found | {mistake: string}>} */
export const search = (table, search) => json("world", { search: { table, search } });

/** @type {(entity: Entity) => Promise<{referrers: Referrers[]}>} */
export const referrers = (entity) => json("world", { referrers: entity });

/**
 * Runs a task again and again while the page is visible, never twice at once. After a failed call it waits
 * longer. The function that it returns makes the next run come now.
 * @param {number} intervalMs
 * @param {() => Promise<unknown>} task
 */
export function poll(intervalMs, task) {
  let isHurried = false;
  let wake = () => {};
  (async () => {
    // The caller's module may have yet to define what the task uses.
    await Promise.resolve();
    for (;;) {
      let due = performance.now() + intervalMs;
      isHurried = false;
      try {
        if (!document.hidden) await task();
      } catch (error) {
        if (!(error instanceof CallError)) reportError(error);
        due = performance.now() + 1000;
      }
      await new Promise((resolve) => {
        wake = () => resolve(null);
        setTimeout(wake, isHurried ? 0 : due - performance.now());
      });
    }
  })();
  return () => {
    isHurried = true;
    wake();
  };
}
