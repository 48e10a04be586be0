// Where the reader is: the tab, the selection and the page of a table. It is kept in the browser's history, so
// it outlasts a reload, and Back leads to the place before.

/** @import {Entity} from "./api.js" */

/**
 * @typedef {object} Place
 * @property {"play" | "world" | "tables" | null} tab It is `null` until the game says which suits it.
 * @property {Entity | null} selected
 * @property {"map" | "tables" | null} unseenIn The view that has yet to bring the selection into sight.
 * @property {string | null} table
 * @property {string} filter
 * @property {string | null} sort
 * @property {boolean} descending
 * @property {number} skip
 * @property {number} depth How many places lie behind it.
 */

/** A table as it is first shown. */
export const UNSORTED = { filter: "", sort: null, descending: false, skip: 0 };

/** @type {Place} */
const START = { tab: null, selected: null, unseenIn: null, table: null, depth: 0, ...UNSORTED };

/** @type {((before: Place) => void)[]} */
const listeners = [];

/** @type {Place} */
export let place = { ...START, ...history.state };

/** @param {Place} next */
function arrive(next) {
  const before = place;
  place = next;
  listeners.forEach((listener) => listener(before));
}

/** Moves on, so that Back returns here. @param {Partial<Place>} changes */
export function go(changes) {
  if (JSON.stringify({ ...place, ...changes }) === JSON.stringify(place)) return;
  const next = { ...place, ...changes, depth: place.depth + 1 };
  history.pushState(next, "");
  arrive(next);
}

/** Changes the place without a step in the history. @param {Partial<Place>} changes */
export function amend(changes) {
  history.replaceState({ ...place, ...changes }, "");
  arrive({ ...place, ...changes });
}

/** @param {(before: Place) => void} listener */
export function onMove(listener) {
  listeners.push(listener);
}

/** @param {Entity | null} left @param {Entity | null} right */
export function isSame(left, right) {
  return left?.table === right?.table && left?.id === right?.id;
}

/** @param {Entity | null} selected */
export function select(selected) {
  if (!isSame(selected, place.selected))
    go({ selected, unseenIn: place.tab === "tables" ? "map" : "tables" });
}

/** @param {() => void} listener */
export function onSelect(listener) {
  onMove((before) => isSame(before.selected, place.selected) || listener());
}

// A camera that is typed into the URL makes an entry without a state.
window.addEventListener("popstate", ({ state }) =>
  state ? arrive({ ...START, ...state }) : amend({ depth: place.depth + 1 }),
);
