// Mods' widgets as elements. An element lasts as long as its widget does, so live values disturb no drag and no typing.

/** @import {Asset, Widget} from "./api.js" */
import { assetUrl } from "./api.js";
import { make } from "./dom.js";

/** @typedef {(change: Record<string, unknown>) => Promise<unknown>} Act It sends the input of one widget. */
/** @typedef {(widget: string, change: Record<string, unknown>) => Promise<unknown>} PanelAct */
/** @typedef {{element: HTMLElement, show: (widget: Widget) => void}} Part */

/** The parts within each container, by key. @type {WeakMap<HTMLElement, Map<string, Part>>} */
const partsOf = new WeakMap();

/**
 * Makes the children of `parent` those of `items`. It makes a part for each new key, and keeps the others.
 * @template Item
 * @template {{element: HTMLElement}} Kept
 * @param {HTMLElement} parent
 * @param {Map<string, Kept>} kept
 * @param {[key: string, item: Item][]} items
 * @param {(item: Item) => Kept} create
 */
export function arrange(parent, kept, items, create) {
  const wanted = new Map(items);
  for (const [key, { element }] of kept) if (!wanted.has(key) && kept.delete(key)) element.remove();
  let next = parent.firstChild;
  return items.map(([key, item]) => {
    const part = kept.get(key) ?? create(item);
    kept.set(key, part);
    if (part.element === next) next = next.nextSibling;
    else parent.insertBefore(part.element, next);
    return part;
  });
}

/** @param {HTMLElement} parent @param {Widget[]} widgets @param {PanelAct} act */
export function showWidgets(parent, widgets, act) {
  const kept = partsOf.get(parent) ?? new Map();
  partsOf.set(parent, kept);
  // A container goes by the first input in it, so that a line that appears above it does not rebuild it.
  const keyed = widgets.map((widget, at) => [`${widget.kind} ${firstId(widget) ?? ` ${at}`}`, widget]);
  const parts = arrange(parent, kept, /** @type {[string, Widget][]} */ (keyed), (widget) =>
    create(widget, act),
  );
  parts.forEach(({ element, show }, at) => {
    const widget = widgets[at];
    const refusal = widget.refusal === widget.tooltip ? undefined : widget.refusal;
    element.className = `w-${widget.kind} s-${widget.style ?? "normal"}`;
    element.title = [widget.tooltip, refusal].filter(Boolean).join("\n");
    show(widget);
  });
}

/** @param {Widget} widget @returns {string | undefined} */
function firstId(widget) {
  return widget.id ?? widget.children?.map(firstId).find(Boolean);
}

/** @param {Widget} widget @param {PanelAct} panelAct @returns {Part} */
function create({ kind, id }, panelAct) {
  const maker = Object.hasOwn(MAKERS, kind) ? MAKERS[kind] : undefined;
  const part = maker ? maker((change) => panelAct(id ?? "", change)) : container(panelAct);
  if (id) part.element.dataset.widget = id;
  return part;
}

/** An icon and a text. */
function caption() {
  const image = make("img", { alt: "", hidden: true, draggable: false });
  const words = make("span", { dir: "auto" });
  /** @param {{icon?: Asset, text?: string}} widget */
  const show = ({ icon, text = "" }) => {
    image.hidden = !icon;
    if (icon && image.getAttribute("src") !== assetUrl(icon)) image.src = assetUrl(icon);
    if (words.textContent !== text) words.textContent = text;
    // Most widgets never have an icon.
    if (icon && !image.isConnected) words.before(image);
  };
  return { image, words, show };
}

/** @returns {Part} */
function text() {
  const { words, show } = caption();
  return { element: make("div", {}, words), show };
}

/** A heading lines up as the numbers beneath it do. @param {Widget} row @param {Widget | undefined} last */
function alignHeadings(row, last) {
  if (row.style !== "heading") return row;
  const isOverNumber = (/** @type {number} */ at) => last?.children?.[at]?.kind === "number";
  const children = row.children?.map((cell, at) =>
    cell.kind === "text" && isOverNumber(at) ? { ...cell, kind: "number" } : cell,
  );
  return { ...row, children };
}

/** A row, a column, a table, or a kind that this page does not know. @param {PanelAct} act @returns {Part} */
function container(act) {
  const element = make("div");
  /** @param {Widget} widget */
  const show = ({ kind, text, icon, children: given = [] }) => {
    const children = kind === "table" ? given.map((row) => alignHeadings(row, given.at(-1))) : given;
    showWidgets(element, text || icon ? [{ kind: "text", text, icon }, ...children] : children, act);
    const columns = Math.max(1, ...children.map((row) => row.children?.length ?? 1));
    element.style.setProperty("--columns", String(columns));
  };
  return { element, show };
}

/**
 * A control with a label. While its own changes are under way, the game's older value must not overwrite it.
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {Act} act
 * @param {() => Record<string, unknown>} read
 * @param {(widget: Widget) => void} write
 * @returns {Part}
 */
function labelled(control, act, read, write) {
  const label = caption();
  let isSending = false;
  let isChanged = false;
  control.addEventListener("input", async () => {
    isChanged = true;
    if (isSending) return;
    isSending = true;
    while (isChanged) {
      isChanged = false;
      await act(read());
    }
    isSending = false;
  });
  /** @param {Widget} widget */
  const show = (widget) => {
    label.show(widget);
    control.disabled = widget.disabled ?? false;
    if (!isSending) write(widget);
  };
  return { element: make("label", {}, label.words, control), show };
}

/** @type {Record<string, (act: Act) => Part>} */
const MAKERS = {
  text,
  number: text,
  icon() {
    const { image, words, show } = caption();
    const element = make("div", {}, words);
    return {
      element,
      show(widget) {
        show(widget.icon ? { icon: widget.icon } : widget);
        image.alt = widget.text ?? "";
        element.title ||= image.alt;
      },
    };
  },
  progress() {
    const { words, show } = caption();
    const element = make("div", { role: "progressbar" }, words);
    return {
      element,
      show(widget) {
        show(widget);
        element.ariaValueNow = (Number(widget.value) * 100).toFixed(0);
        element.style.setProperty("--done", `${Number(widget.value) * 100}%`);
      },
    };
  },
  button(act) {
    const { words, show } = caption();
    // A button that would be refused still takes a click, whose answer is the reason. A phone has no tooltips.
    const element = make("button", { onclick: () => act({ kind: "press" }) }, words);
    return {
      element,
      show(widget) {
        show(widget);
        element.disabled = Boolean(widget.disabled && !widget.refusal);
        element.ariaDisabled = String(widget.disabled ?? false);
      },
    };
  },
  checkbox(act) {
    const box = make("input", { type: "checkbox" });
    const read = () => ({ kind: "check", checked: box.checked });
    return labelled(box, act, read, ({ checked }) => (box.checked = checked ?? false));
  },
  slider(act) {
    const range = make("input", { type: "range" });
    const figure = make("output");
    const showFigure = () => (figure.value = String(Number(range.valueAsNumber.toFixed(4))));
    const read = () => ({ kind: "slide", value: range.valueAsNumber });
    const part = labelled(range, act, read, ({ min, max, step, value }) => {
      // A step such as 0.01 is not exact in the game's numbers, and the last notch would be out of reach.
      for (const [name, number] of Object.entries({ min, max, step, value })) {
        const rounded = String(Number(Number(number).toFixed(8)) || number);
        if (Reflect.get(range, name) !== rounded) Reflect.set(range, name, rounded);
      }
      showFigure();
    });
    range.addEventListener("input", showFigure);
    part.element.append(figure);
    return part;
  },
  field(act) {
    const line = make("input", { type: "text", autocomplete: "off", dir: "auto" });
    const read = () => ({ kind: "type", text: line.value });
    return labelled(line, act, read, ({ value, max_bytes }) => {
      line.maxLength = Math.min(max_bytes ?? 0, 2 ** 31 - 1);
      if (line.value !== value) line.value = String(value);
    });
  },
  choice(act) {
    const menu = make("select");
    const read = () => ({ kind: "choose", option: menu.selectedIndex });
    let shown = "";
    return labelled(menu, act, read, ({ children = [], selected = -1 }) => {
      // A menu that is open must not be touched without need.
      if (shown !== JSON.stringify(children)) {
        shown = JSON.stringify(children);
        const options = children.map(({ text = "", tooltip = "", disabled = false }) =>
          make("option", { title: tooltip, disabled }, text),
        );
        menu.replaceChildren(...options);
      }
      if (menu.selectedIndex !== selected) menu.selectedIndex = selected;
    });
  },
  tabs(act) {
    const element = make("div", { role: "group" });
    const kept = new Map();
    /** @param {number} option */
    const tab = (option) => {
      const { words, show } = caption();
      return { element: make("button", { onclick: () => act({ kind: "choose", option }) }, words), show };
    };
    return {
      element,
      show({ children = [], selected, disabled = false }) {
        const options = children.map((_, at) => /** @type {[string, number]} */ ([String(at), at]));
        arrange(element, kept, options, tab).forEach(({ element, show }, at) => {
          show(children[at]);
          Object.assign(element, {
            ariaPressed: String(at === selected),
            title: children[at].tooltip ?? "",
            disabled,
          });
        });
      },
    };
  },
};
