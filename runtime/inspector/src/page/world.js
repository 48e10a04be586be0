// The live picture, and the camera. The camera is kept in the URL's fragment, as `#x,y,scale`.

/** @import {About, Area} from "./api.js" */
import * as api from "./api.js";
import { blankContext, find, thousands, write } from "./dom.js";
import { amend, onMove, onSelect, place, select } from "./place.js";
import { Frame } from "./shapes.js";

const FRAME_MS = 1000 / 30;
const [SCALE_MIN, SCALE_MAX] = [1e-6, 1000];
const EDGE = 2 ** 31 - 1;
/** An entity is drawn if its position is this near the screen, since its shapes may reach in. */
const MARGIN = 32;
/** A larger world is first shown in part. */
const FITTED_ENTITIES_MAX = 40_000;
const DRAG_PIXELS = 4;

const canvas = find("map", HTMLCanvasElement);
const dim = find("dim", HTMLInputElement);

/** The world at the canvas's centre, and CSS pixels a unit. @type {{x: number, y: number, scale: number} | undefined} */
let camera = cameraInUrl();
/** @type {About | undefined} */
let about;
/** @type {Frame | undefined} */
let frame;
/** Where on the canvas the pointer is. @type {[number, number] | undefined} */
let pointer;
/** @type {{x: number, y: number, isDrag: boolean} | undefined} */
let press;
let isPaintDue = false;
let urlTimer = 0;

api.poll(FRAME_MS, async () => {
  if (!about || canvas.clientWidth === 0) return;
  if (!camera) await fit();
  const area = wantedArea();
  const bytes = await api.frame(area, frame && String(frame.area) === String(area) ? frame.version : null);
  if (bytes.byteLength === 0) return;
  frame = new Frame(bytes, area);
  repaint();
  // A browser that paints slowly asks less often.
  await new Promise(requestAnimationFrame);
});

function cameraInUrl() {
  const [x, y, scale] = location.hash.slice(1).split(",").map(Number);
  return Math.abs(x) <= EDGE && Math.abs(y) <= EDGE && scale >= SCALE_MIN && scale <= SCALE_MAX
    ? { x, y, scale }
    : undefined;
}

async function fit() {
  const { area, count } = await api.bounds();
  const [left, top, right, bottom] = area ?? [-20, -20, 20, 20];
  const whole =
    0.92 * Math.min(canvas.clientWidth / (right - left + 2), canvas.clientHeight / (bottom - top + 2));
  look(
    (left + right) / 2,
    (top + bottom) / 2,
    Math.min(whole * Math.max(Math.sqrt(count / FITTED_ENTITIES_MAX), 1), 60),
  );
}

/** @param {number} x @param {number} y @param {number} scale */
function look(x, y, scale) {
  camera = { x: clamp(x, -EDGE, EDGE), y: clamp(y, -EDGE, EDGE), scale: clamp(scale, SCALE_MIN, SCALE_MAX) };
  const fragment = `#${camera.x.toFixed(2)},${camera.y.toFixed(2)},${camera.scale.toPrecision(4)}`;
  clearTimeout(urlTimer);
  urlTimer = window.setTimeout(() => history.replaceState(place, "", fragment), 200);
  repaint();
}

/** Moves the camera to the selected entity, if that has a position. @param {boolean} evenIfSeen */
export async function bringIntoView(evenIfSeen) {
  const answer = place.selected && (await api.row(place.selected).catch(() => null));
  if (!answer?.position) return;
  if (!camera) await fit();
  const [x, y] = answer.position;
  const [[left, top], [right, bottom]] = [worldAt(0, 0), worldAt(canvas.clientWidth, canvas.clientHeight)];
  const isSeen = x > left && x < right && y > top && y < bottom;
  if (camera && (evenIfSeen || !isSeen)) look(x, y, camera.scale);
}

/** @param {number} value @param {number} min @param {number} max */
function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

/** The world at a point of the canvas. @param {number} across @param {number} down */
function worldAt(across, down) {
  const { x, y, scale } = camera ?? { x: 0, y: 0, scale: 1 };
  return [x + (across - canvas.clientWidth / 2) / scale, y + (down - canvas.clientHeight / 2) / scale];
}

function wantedArea() {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const low = worldAt(-0.1 * width, -0.1 * height).map((edge) => Math.floor(edge - MARGIN));
  const high = worldAt(1.1 * width, 1.1 * height).map((edge) => Math.ceil(edge + MARGIN));
  return /** @type {Area} */ ([...low, ...high].map((edge) => clamp(edge, -EDGE, EDGE)));
}

function repaint() {
  if (!isPaintDue) requestAnimationFrame(paint);
  isPaintDue = true;
}

function paint() {
  isPaintDue = false;
  const context = blankContext(canvas);
  if (!frame || !camera) return;
  const [left, top] = worldAt(0, 0);
  const scale = camera.scale * devicePixelRatio;
  frame.paint(context, { left, top, scale }, dim.checked);

  const { selected } = place;
  const table = about?.tables.findIndex(({ name }) => name === selected?.table) ?? -1;
  const [slot, generation] = selected?.id.split(":").map(Number) ?? [];
  const outline = selected && frame.outline({ table, slot, generation });
  if (outline) {
    const [x0, y0, x1, y1] = outline.map((edge, at) => (edge - (at % 2 ? top : left)) * scale);
    const gap = 4 * devicePixelRatio;
    context.beginPath();
    context.roundRect(x0 - gap, y0 - gap, x1 - x0 + 2 * gap, y1 - y0 + 2 * gap, gap);
    for (const [strokeStyle, lineWidth] of [
      ["#0d1117", gap],
      ["#fff", gap / 2],
    ]) {
      Object.assign(context, { strokeStyle, lineWidth }).stroke();
    }
  }

  showPointer();
  write("map-place", `${thousands(frame.count)} shapes at step ${thousands(frame.step)}`);
  find("map-note").hidden = frame.count > 0 && frame.leftOut === 0;
  const tooMany = `${thousands(frame.leftOut)} more shapes are left out. Zoom in to see them.`;
  write("map-note", frame.leftOut > 0 ? tooMany : "No view system draws anything here.");
}

function showPointer() {
  const decimals = clamp(Math.floor(Math.log10(camera?.scale ?? 1)), 0, 3);
  const coordinates = pointer ? worldAt(...pointer) : [];
  write("map-pointer", coordinates.map((value) => Number(value.toFixed(decimals)) + 0).join(", "));
}

/** Zooms, and keeps one point of the canvas in place. @param {number} factor @param {number} across @param {number} down */
function zoom(factor, across, down) {
  if (!camera) return;
  const [x, y] = worldAt(across, down);
  const scale = clamp(camera.scale * factor, SCALE_MIN, SCALE_MAX);
  look(x + ((camera.x - x) * camera.scale) / scale, y + ((camera.y - y) * camera.scale) / scale, scale);
}

/** @param {number} across @param {number} down */
function pan(across, down) {
  if (camera) look(camera.x + across / camera.scale, camera.y + down / camera.scale, camera.scale);
}

canvas.addEventListener("pointerdown", ({ button, pointerId, offsetX, offsetY }) => {
  if (button !== 0) return;
  canvas.setPointerCapture(pointerId);
  press = { x: offsetX, y: offsetY, isDrag: false };
});

canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y }) => {
  pointer = [x, y];
  showPointer();
  if (!press || (!press.isDrag && Math.hypot(x - press.x, y - press.y) < DRAG_PIXELS)) return;
  pan(press.x - x, press.y - y);
  press = { x, y, isDrag: true };
  canvas.classList.add("dragged");
});

canvas.addEventListener("pointerup", ({ offsetX, offsetY }) => {
  if (!press || press.isDrag || !camera) return;
  const [x, y] = worldAt(offsetX, offsetY);
  const owner = frame?.pick(x, y, DRAG_PIXELS / camera.scale);
  const table = owner && about?.tables[owner.table];
  select(table ? { table: table.name, id: `${owner.slot}:${owner.generation}` } : null);
});

canvas.addEventListener("pointerleave", () => {
  pointer = undefined;
  showPointer();
});

canvas.addEventListener("lostpointercapture", () => {
  press = undefined;
  canvas.classList.remove("dragged");
});

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * 30;
  zoom(2 ** (-pixels / 400), event.offsetX, event.offsetY);
});

canvas.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (ctrlKey || metaKey) return;
  const way = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] }[key];
  const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[key];
  if (way) pan(way[0], way[1]);
  if (factor) zoom(factor, canvas.clientWidth / 2, canvas.clientHeight / 2);
});

dim.onchange = repaint;
find("fit").onclick = () => (camera = undefined);
find("zoom-in").onclick = () => zoom(1.5, canvas.clientWidth / 2, canvas.clientHeight / 2);
find("zoom-out").onclick = () => zoom(1 / 1.5, canvas.clientWidth / 2, canvas.clientHeight / 2);
new ResizeObserver(repaint).observe(canvas);
window.onhashchange = () => {
  camera = cameraInUrl();
  repaint();
};
onSelect(repaint);
onMove(() => {
  if (place.tab === "tables" || place.unseenIn !== "map") return;
  amend({ unseenIn: null });
  bringIntoView(false);
});

/** @param {About} game */
export function begin(game) {
  about = game;
}
