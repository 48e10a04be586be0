// The keyboard. A key goes to the control that has the focus only if that control needs it.

/** @typedef {(keys: string, isRepeat: boolean) => boolean} KeyHandler */

/** @type {KeyHandler[]} */
const handlers = [];
/** Whoever moves the focus with Tab expects Space to press a button. Whoever has just clicked one does not. */
let isFocusByKeyboard = false;

/** @type {Record<string, string>} */
const NAMES = {
  " ": "space",
  ArrowUp: "up",
  ArrowDown: "down",
  ArrowLeft: "left",
  ArrowRight: "right",
  ",": "comma",
  ".": "period",
  "-": "minus",
  "+": "plus",
  "=": "equals",
  "/": "slash",
  "\\": "backslash",
  ";": "semicolon",
  "'": "quote",
  "`": "backquote",
  "[": "bracketleft",
  "]": "bracketright",
};

/** A key as hotkeys are written, such as `ctrl+d`, or nothing for a modifier alone. @param {KeyboardEvent} event */
export function spell({ key, code, ctrlKey, altKey, shiftKey, metaKey }) {
  if (["Control", "Alt", "Shift", "Meta", "AltGraph"].includes(key)) return undefined;
  // With Shift or Alt, or on a keyboard of another script, a letter or a digit is known by its place.
  const byPlace = code.match(/^(?:Key|Digit)(.)$/)?.[1];
  const name = NAMES[key] ?? (/^\w+$/.test(key) ? key : (byPlace ?? code));
  const held = { ctrl: ctrlKey, alt: altKey, shift: shiftKey, meta: metaKey };
  const modifiers = Object.entries(held).flatMap(([modifier, isHeld]) => (isHeld ? [modifier] : []));
  return [...modifiers, name.toLowerCase()].join("+");
}

/** Offers keys to `handler`, which says whether it has used them. @param {KeyHandler} handler */
export function onKey(handler) {
  handlers.push(handler);
}

/** @param {EventTarget | null} target @param {string} keys */
function needs(target, keys) {
  if (!(target instanceof Element)) return false;
  if (target.matches("input:not([type=checkbox], [type=range]), dialog, dialog *")) return true;
  if (!target.matches("button, input, select, summary")) return false;
  const isWorkingKey = /^(space|enter|up|down|left|right|home|end)$/.test(keys);
  return isFocusByKeyboard && (isWorkingKey || target.matches("select"));
}

document.addEventListener("pointerdown", () => (isFocusByKeyboard = false), true);
document.addEventListener("keydown", (event) => {
  // A browser that fills in a form sends this event without a key.
  const keys = event.key && spell(event);
  if (event.key === "Tab") isFocusByKeyboard = true;
  if (!keys || needs(event.target, keys) || !handlers.some((handler) => handler(keys, event.repeat))) return;
  event.preventDefault();
  // Some browsers press a button when Space is let go, whatever became of its going down.
  if (keys === "space" && event.target instanceof HTMLButtonElement) event.target.blur();
});
