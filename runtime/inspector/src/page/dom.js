// Building the page. Strings only ever become text nodes, and the page's policy forbids anything else.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} className @param {string} text */
export function span(className, text) {
  return make("span", { className }, text);
}

/** @param {string} colour */
export function swatch(colour) {
  const element = span("swatch", "");
  element.style.background = colour;
  return element;
}

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`the page lacks #${id}`);
  return /** @type {Kind} */ (element);
}

/**
 * Gives an element these children, but keeps each old one that looks the same. So live values disturb neither
 * a click nor a selection beside them. Handlers must therefore follow from what is shown.
 * @param {Node} parent
 * @param {Node[]} children
 */
export function update(parent, children) {
  children.forEach((child, at) => {
    const old = parent.childNodes[at];
    if (!old) parent.appendChild(child);
    else if (old.isEqualNode(child)) return;
    else if (old.hasChildNodes() && old.cloneNode().isEqualNode(child.cloneNode()))
      update(old, [...child.childNodes]);
    else old.replaceWith(child);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/** @param {string} id @param {string} text */
export function write(id, text) {
  update(find(id), [new Text(text)]);
}

/**
 * Makes a group of buttons a choice of one.
 * @param {string} id
 * @param {(button: HTMLButtonElement) => void} onChoice
 */
export function choice(id, onChoice) {
  const buttons = [...find(id).querySelectorAll("button")];
  for (const button of buttons) {
    button.onclick = () => {
      buttons.forEach((other) => (other.ariaPressed = String(other === button)));
      onChoice(button);
    };
  }
}

/**
 * A canvas's context, in the device's pixels, after fitting the canvas to its place.
 * @param {HTMLCanvasElement} canvas
 */
export function blankContext(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw");
  context.resetTransform();
  context.clearRect(0, 0, width, height);
  return context;
}

const WHOLE = new Intl.NumberFormat("en");

/** @param {number} number */
export function thousands(number) {
  return WHOLE.format(number);
}
