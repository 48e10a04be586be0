// Mods' windows, the panels of the selected entity, and the bar that opens windows and takes up tools.

/** @import {About, Action, News, Panel} from "./api.js" */
import * as api from "./api.js";
import { find, make, update } from "./dom.js";
import { onKey } from "./keys.js";
import { place, select } from "./place.js";
import { act, notePause, onScreen, screen } from "./screen.js";
import { arrange, showWidgets } from "./widgets.js";

const seatMenu = find("seat", HTMLSelectElement);

/** @type {Record<string, Map<string, ReturnType<typeof frame>>>} */
const frames = { windows: new Map(), attached: new Map() };
let isLocal = false;
/** @type {number | null} */
let seat = null;

/** @param {Panel} panel */
function frame({ name, entity }) {
  const title = make("h3", { dir: "auto" });
  const onclick = () => (entity ? select(null) : act({ kind: "close", name }));
  const close = make("button", { className: "close", ariaLabel: "Close", onclick }, "×");
  const body = make("div", { className: "w-column" });
  const element = make(
    "article",
    { className: "panel" },
    make("div", { className: "bar" }, title, close),
    body,
  );
  element.dataset.panel = name;
  /** @param {Panel} panel */
  const show = (panel) => {
    update(title, [new Text(panel.title)]);
    title.title = name;
    const widgets = panel.fault ? [{ kind: "text", style: "bad", text: panel.fault }] : panel.widgets;
    showWidgets(body, widgets, (widget, change) => act({ ...change, panel: name, widget }));
  };
  return { element, show };
}

/** @param {string} id @param {Panel[]} panels */
function showPanels(id, panels) {
  const keyed = panels.map(
    (panel) => /** @type {[string, Panel]} */ ([`${panel.name} ${panel.entity?.id}`, panel]),
  );
  arrange(find(id), frames[id], keyed, frame).forEach(({ show }, at) => show(panels[at]));
}

/** @param {Action} action */
function actionButton({ name, kind, title, keys, active }) {
  const properties = {
    className: kind,
    value: name,
    ariaPressed: kind === "hotkey" ? null : String(active ?? false),
    onclick: () => act({ kind: "activate", name }),
  };
  return make("button", properties, make("span", {}, title), ...(keys ? [make("kbd", {}, keys)] : []));
}

/** @param {number} seats */
function showSeats(seats) {
  if (document.activeElement === seatMenu) return;
  const options = Array.from({ length: seats }, (_, at) =>
    make("option", { value: String(at) }, `Seat ${at}`),
  );
  update(seatMenu, [...options, make("option", { value: "" }, "Spectator")]);
  seatMenu.value = seat !== null && seat < seats ? String(seat) : "";
}

onScreen(({ panels, actions }, seats) => {
  showPanels(
    "windows",
    panels.filter(({ entity }) => !entity),
  );
  showPanels(
    "attached",
    panels.filter(({ entity }) => entity),
  );
  update(find("actions"), actions.map(actionButton));
  find("toolbar").hidden = actions.length === 0;
  seatMenu.hidden = !isLocal || actions.length + panels.length === 0;
  if (!seatMenu.hidden) showSeats(seats);
});

onKey((keys, isRepeat) => {
  const isHotkey = screen.actions.some((action) => action.keys === keys);
  if (place.tab === "tables" || !(isHotkey || keys === "escape")) return false;
  // A key that is held must not open and close a window again and again.
  if (isRepeat) return true;
  if (isHotkey) act({ kind: "key", keys });
  else if (screen.tool) act({ kind: "close", name: screen.tool.name });
  else select(null);
  return true;
});

seatMenu.onchange = () => {
  seat = seatMenu.value === "" ? null : Number(seatMenu.value);
  api.takeSeat(seat).catch(() => {});
  seatMenu.blur();
};

/** @param {About} about @param {News} news */
export function show(about, news) {
  isLocal = about.is_local;
  seat = news.seat;
  notePause(news.activity.state !== "live");
}
