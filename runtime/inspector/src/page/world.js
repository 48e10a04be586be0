// The live picture, and the camera. The camera is kept in the URL's fragment, as `#x,y,scale`.

/** @import {About, Area, Entity} from "./api.js" */
/** @import {Lens} from "./shapes.js" */
import * as api from "./api.js";
import { blankContext, find, thousands, write } from "./dom.js";
import { amend, onMove, place, select } from "./place.js";
import { screen } from "./screen.js";
import { Frame } from "./shapes.js";
import { sprite } from "./sprites.js";
import * as tool from "./tool.js";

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
/** `from` is the world's point at which the drag of an area began. @type {{x: number, y: number, isDrag: boolean, from?: number[]} | undefined} */
let press;
let isPaintDue = false;
let urlTimer = 0;

api.poll(FRAME_MS, async () => {
  if (!about || canvas.clientWidth === 0) return;
  if (!camera) await fit();
  const area = wantedArea();
  const bytes = await api.picture(area, frame && String(frame.area) === String(area) ? frame.version : null);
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
  frame.paint(
    context,
    { left, top, scale },
    dim.checked && place.tab !== "play",
    frame.assets.map((asset) => sprite(asset, repaint)),
  );

  const lens = { left, top, scale };
  const aimed = screen.tool && pointer ? aim(...pointer) : undefined;
  outline(context, lens, areaOf(place.selected), "#fff");
  outline(context, lens, press?.from ? aimed?.area : areaOf(aimed?.entity ?? null), "#5aa7ff");

  showPointer();
  write("map-place", `${thousands(frame.count)} shapes at step ${thousands(frame.step)}`);
  find("map-note").hidden = frame.count + frame.labels.length > 0 && frame.leftOut === 0;
  const tooMany = `${thousands(frame.leftOut)} more shapes are left out. Zoom in to see them.`;
  write("map-note", frame.leftOut > 0 ? tooMany : "No view system draws anything here.");
}

/** @param {Entity | null} entity */
function areaOf(entity) {
  const table = about?.tables.findIndex(({ name }) => name === entity?.table) ?? -1;
  const [slot, generation] = entity?.id.split(":").map(Number) ?? [];
  return entity ? frame?.outline({ table, slot, generation }) : undefined;
}

/** @param {CanvasRenderingContext2D} context @param {Lens} lens @param {Area | undefined} area @param {string} colour */
function outline(context, { left, top, scale }, area, colour) {
  if (!area) return;
  const [x0, y0, x1, y1] = area.map((edge, at) => (edge - (at % 2 ? top : left)) * scale);
  const gap = 4 * devicePixelRatio;
  context.beginPath();
  context.roundRect(
    Math.min(x0, x1) - gap,
    Math.min(y0, y1) - gap,
    Math.abs(x1 - x0) + 2 * gap,
    Math.abs(y1 - y0) + 2 * gap,
    gap,
  );
  Object.assign(context, { strokeStyle: "#0d1117", lineWidth: gap }).stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth: gap / 2 }).stroke();
}

/** The entity at a point of the canvas. @param {number} across @param {number} down @param {string} [ofTable] */
function entityAt(across, down, ofTable) {
  const [x, y] = worldAt(across, down);
  const wanted = ofTable === undefined ? undefined : about?.tables.findIndex(({ name }) => name === ofTable);
  const owner = frame?.pick(x, y, DRAG_PIXELS / (camera?.scale ?? 1), wanted);
  const table = owner && about?.tables[owner.table];
  return table ? { table: table.name, id: `${owner.slot}:${owner.generation}` } : null;
}

/** What the tool in hand would get at a point of the canvas. @param {number} across @param {number} down */
function aim(across, down) {
  const point = worldAt(across, down);
  const area = /** @type {Area} */ ([...(press?.from ?? point), ...point]);
  return { area, entity: screen.tool?.picks === "entity" ? entityAt(across, down, screen.tool.table) : null };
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

// The first button drags the area of a tool that wants one. Otherwise any button pans.
canvas.addEventListener("pointerdown", ({ button, pointerId, offsetX: x, offsetY: y }) => {
  canvas.setPointerCapture(pointerId);
  press = {
    x,
    y,
    isDrag: false,
    from: button === 0 && screen.tool?.picks === "area" ? worldAt(x, y) : undefined,
  };
});

canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y }) => {
  pointer = [x, y];
  showPointer();
  if (screen.tool) tool.aimAt(aim(x, y));
  if (screen.tool && screen.tool.picks !== "point") repaint();
  if (!press || press.from || (!press.isDrag && Math.hypot(x - press.x, y - press.y) < DRAG_PIXELS)) return;
  pan(press.x - x, press.y - y);
  press = { x, y, isDrag: true };
  canvas.classList.add("dragged");
});

canvas.addEventListener("pointerup", ({ button, offsetX: x, offsetY: y }) => {
  if (!press || press.isDrag || !camera || button !== 0) return;
  if (screen.tool) tool.pick(aim(x, y));
  else select(entityAt(x, y));
});

canvas.addEventListener("pointerleave", () => {
  pointer = undefined;
  tool.aimAt(undefined);
  showPointer();
});

canvas.addEventListener("lostpointercapture", () => {
  press = undefined;
  tool.aimAt(pointer && aim(...pointer));
  canvas.classList.remove("dragged");
  repaint();
});

canvas.addEventListener("contextmenu", (event) => event.preventDefault());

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
onMove(() => {
  repaint();
  if (place.tab === "tables" || place.unseenIn !== "map") return;
  amend({ unseenIn: null });
  bringIntoView(false);
});

/** @param {About} game */
export function begin(game) {
  about = game;
}
