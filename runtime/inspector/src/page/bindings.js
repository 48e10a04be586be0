// The dialog in which a player rebinds the mods' hotkeys.

/** @import {Action} from "./api.js" */
import { find, make, update, write } from "./dom.js";
import { spell } from "./keys.js";
import { act, onScreen, screen } from "./screen.js";

/** The page itself uses these. */
const RESERVED = ["space", "period", "tab", "shift+tab", "enter"];

const dialog = find("bindings", HTMLDialogElement);

/** The action that the next key is for. @type {string | undefined} */
let listening;

/** @param {string | undefined} name @param {string} note */
function listen(name, note = "") {
  listening = name;
  write("bindings-note", note);
  showList();
}

/** @param {string} name @param {string | null} keys */
function bind(name, keys) {
  const other = screen.actions.find((action) => keys && action.keys === keys && action.name !== name);
  listen(undefined, other ? `${other.title} no longer has ${keys}.` : "");
  act({ kind: "bind", name, keys });
}

/** @param {Action} action */
function line({ name, title, keys }) {
  /** @param {string} className @param {string} text @param {() => void} onclick */
  const button = (className, text, onclick) => make("button", { className, value: name, onclick }, text);
  return make(
    "li",
    {},
    make("span", { className: "name", title: name }, title),
    button("keys", name === listening ? "Press a key…" : keys || "none", () => listen(name)),
    button("small unbind", "Clear", () => bind(name, "")),
    button("small restore", "Default", () => bind(name, null)),
  );
}

function showList() {
  if (dialog.open) update(find("bindings-list"), screen.actions.map(line));
}

document.addEventListener("keydown", (event) => {
  const keys = listening && spell(event);
  if (!listening || !keys) return;
  event.preventDefault();
  if (keys === "escape") listen(undefined);
  else if (RESERVED.includes(keys)) listen(listening, `The page needs ${keys}. Press another key.`);
  else bind(listening, keys);
});

find("rebind").onclick = () => {
  dialog.showModal();
  listen(undefined);
};
find("bindings-done").onclick = () => dialog.close();
dialog.onclose = () => listen(undefined);
onScreen(showList);
