// Fuel and time a step, by mod or by system, as stacked bars over the last minute or so.

/** @import {About, News, Sample} from "./api.js" */
import { blankContext, choice, find, make, span, swatch, thousands, update, write } from "./dom.js";

/** @typedef {{name: string, colour: string, values: number[]}} Series A value for each sample: the mean of its steps. */

const COLOURS = ["#5aa7ff", "#5fd3a6", "#ffc857", "#c58cff", "#ff9466", "#52d0e8", "#f78cc4", "#b3d465"];
const [OTHER, GRID, LABEL, FAULT] = ["#566275", "#283140", "#8c99ab", "#ff7b7b"];
const [BARS_MIN, BARS_MAX] = [40, 240];
const [AXIS_WIDTH, AXIS_HEIGHT, TOP] = [48, 18, 8];
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

const canvas = find("chart", HTMLCanvasElement);

/** @type {About | undefined} */
let about;
/** @type {Sample[]} */
let samples = [];
/** The mods that no longer run. @type {string[]} */
let suspended = [];
/** @type {"fuel" | "nanos"} */
let measure = "fuel";
/** @type {"mod" | "name"} */
let grouping = "name";
/** Each series keeps its colour for as long as it stays among the largest. @type {(string | undefined)[]} */
let coloured = [];
/** How far across the canvas the pointer is. @type {number | undefined} */
let pointer;

/** @param {number} position A mod's place in the load order. */
export function modColour(position) {
  return COLOURS[position % COLOURS.length];
}

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number} nanos */
function duration(nanos) {
  const [unit, size] = nanos >= 999.5e6 ? ["s", 1e9] : nanos >= 999.5e3 ? ["ms", 1e6] : ["µs", 1e3];
  return `${Number((nanos / Number(size)).toPrecision(3))} ${unit}`;
}

/** @param {number} value */
const amount = (value) => (value === 0 ? "0" : measure === "fuel" ? COMPACT.format(value) : duration(value));

/** The largest first, and for time the runtime's own share last. @param {About} game @returns {Series[]} */
function allSeries({ systems, mods }) {
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  const count = (/** @type {string} */ name, /** @type {number} */ bar, /** @type {number} */ cost) => {
    const values = groups.get(name) ?? samples.map(() => 0);
    values[bar] += cost / samples[bar].steps;
    groups.set(name, values);
  };
  const byName = new Map(systems.map((system) => [system.name, system]));
  samples.forEach((sample, bar) => {
    const own = new Map(systems.map((system, at) => [system, sample[measure][at]]));
    // A command counts for its sender, and not for the system that handles it.
    for (const command of sample.commands) {
      const system = byName.get(command.system);
      if (system) own.set(system, (own.get(system) ?? 0) - command[measure]);
      const name = grouping === "mod" ? command.sender : `${command.sender}: ${command.system}`;
      count(name, bar, command[measure]);
    }
    own.forEach((cost, system) => count(system[grouping], bar, cost));
  });
  const ranked = [...groups].filter(([, values]) => sum(values) > 0).sort((a, b) => sum(b[1]) - sum(a[1]));
  const largest = ranked.slice(0, COLOURS.length).map(([name]) => name);
  const newcomers = largest.filter((name) => !coloured.includes(name));
  coloured = COLOURS.map((_, at) => largest.find((name) => name === coloured[at]) ?? newcomers.shift());
  const series = ranked.map(([name, values]) => {
    const position = mods.findIndex((one) => one.name === name);
    return {
      name,
      values,
      colour: position >= 0 ? modColour(position) : (COLOURS[coloured.indexOf(name)] ?? OTHER),
    };
  });
  const own = samples.map((sample) => Math.max(sample.total_nanos - sum(sample.nanos), 0) / sample.steps);
  return measure === "fuel" ? series : [...series, { name: "the runtime", colour: "#3a4557", values: own }];
}

function render() {
  if (!about) return;
  const series = allSeries(about);
  const barWidth = (canvas.clientWidth - AXIS_WIDTH) / Math.max(samples.length, BARS_MIN);
  const pointed = pointer === undefined ? -1 : Math.floor((pointer - AXIS_WIDTH) / barWidth);
  paint(series, barWidth, pointed);

  // The legend tells of the bar under the pointer, or else of them all.
  const weights = samples.map(({ steps }, bar) => (!samples[pointed] || bar === pointed ? steps : 0));
  const [told, steps] = [samples.filter((_, bar) => weights[bar] > 0), sum(weights)];
  const entries = series.map(({ name, colour, values }) => ({
    name,
    colour,
    mean: sum(values.map((value, bar) => value * weights[bar])) / steps,
    isSuspended: !samples[pointed] && suspended.includes(name.split(/[.:]/)[0]),
  }));
  entries.sort((a, b) => Number(a.isSuspended) - Number(b.isSuspended) || b.mean - a.mean);
  const lines = entries.map(({ name, colour, mean, isSuspended }) => {
    const figure = span("faint push", isSuspended ? "suspended" : amount(mean));
    return make("li", { title: name }, swatch(colour), span("name", name), figure);
  });
  update(find("legend"), steps > 0 ? lines : []);
  const mean = duration(sum(told.map((sample) => sample.total_nanos)) / steps);
  const longest = duration(Math.max(...told.map((sample) => sample.longest_nanos)));
  const which = samples[pointed] ? `, in the ${thousands(steps)} before step ${thousands(told[0].step)}` : "";
  write("cost-summary", steps > 0 ? `${mean} on average, ${longest} at most${which}` : "");
}

/** @param {Series[]} series @param {number} barWidth @param {number} pointed */
function paint(series, barWidth, pointed) {
  const context = blankContext(canvas);
  const [right, floor] = [canvas.clientWidth, canvas.clientHeight - AXIS_HEIGHT];
  if (samples.length === 0) return;
  const peak = Math.max(1, ...samples.map((_, bar) => sum(series.map(({ values }) => values[bar]))));
  const power = 10 ** Math.floor(Math.log10(peak));
  const ceiling = power * ([1, 1.5, 2, 3, 4, 6, 8].find((round) => round * power >= peak) ?? 10);
  const snap = (/** @type {number} */ place) => Math.round(place * devicePixelRatio) / devicePixelRatio;
  const level = (/** @type {number} */ value) => snap(floor - (value / ceiling) * (floor - TOP));

  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, {
    font: "11px Inter, system-ui, sans-serif",
    textAlign: "right",
    textBaseline: "middle",
  });
  for (const value of [0, ceiling / 2, ceiling]) {
    Object.assign(context, { fillStyle: GRID }).fillRect(AXIS_WIDTH, level(value), right, 1);
    Object.assign(context, { fillStyle: LABEL }).fillText(amount(value), AXIS_WIDTH - 6, level(value));
  }
  const end = AXIS_WIDTH + samples.length * barWidth;
  if (end > AXIS_WIDTH + 160) context.fillText(thousands(samples[samples.length - 1].step), end, floor + 12);
  context.textAlign = "left";
  context.fillText(`step ${thousands(samples[0].step - samples[0].steps)}`, AXIS_WIDTH, floor + 12);

  samples.forEach(({ faults }, bar) => {
    const x = snap(AXIS_WIDTH + bar * barWidth);
    const width = snap(AXIS_WIDTH + (bar + 1) * barWidth) - x - (barWidth >= 4 ? 1 : 0);
    let base = 0;
    context.globalAlpha = samples[pointed] && bar !== pointed ? 0.5 : 1;
    for (const { colour, values } of series) {
      context.fillStyle = colour;
      context.fillRect(x, level(base), width, level(base + values[bar]) - level(base));
      base += values[bar];
    }
    if (faults > 0) Object.assign(context, { fillStyle: FAULT }).fillRect(x, 0, Math.max(width, 3), TOP - 2);
  });
  context.globalAlpha = 1;
}

choice("measure", ({ value }) => {
  measure = value === "fuel" ? "fuel" : "nanos";
  render();
});
choice("grouping", ({ value }) => {
  grouping = value === "mod" ? "mod" : "name";
  render();
});
canvas.addEventListener("pointermove", ({ offsetX }) => {
  pointer = offsetX;
  render();
});
canvas.addEventListener("pointerleave", () => {
  pointer = undefined;
  render();
});
new ResizeObserver(render).observe(canvas);

/** @param {About} game */
export function begin(game) {
  [about, samples] = [game, []];
  render();
}

/** @param {News} news */
export function add({ samples: fresh, standings }) {
  const before = suspended;
  suspended = (about?.mods ?? []).filter((_, at) => standings[at] === "suspended").map(({ name }) => name);
  samples = [...samples, ...fresh].slice(-BARS_MAX);
  if (fresh.length > 0 || String(before) !== String(suspended)) render();
}
