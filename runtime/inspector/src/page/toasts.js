// What the player is told, over the map, for a few seconds.

import { find, make } from "./dom.js";

const SHOWN_MAX = 4;
const SHOWN_MS = 7000;

const list = find("toasts");

/** @param {string} text @param {"" | "warn" | "bad"} tone */
export function toast(text, tone = "") {
  [...list.children].find((old) => old.textContent === text)?.remove();
  const item = make("li", { className: tone, dir: "auto" }, text);
  list.append(item);
  setTimeout(() => item.remove(), SHOWN_MS);
  if (list.children.length > SHOWN_MAX) list.firstElementChild?.remove();
}
