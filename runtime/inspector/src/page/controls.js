// The header: the clock, and for a local run pause, step and speed.

/** @import {About, News} from "./api.js" */
import * as api from "./api.js";
import { find, make, span, thousands, update, write } from "./dom.js";

const SPEEDS = ["1", "10", "30", "60", "300", "1000"];
const DAY_MS = 86_400_000;
const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "long", timeZone: "UTC" });
const COMPLAINT_MS = 4000;

const speed = find("speed", HTMLSelectElement);

let isPaused = false;
/** Why the last order failed, and until when to say so. */
let complaint = { text: "", until: 0 };
let afterOrder = () => {};
/** Orders go one at a time, so that they arrive in the order given. */
let lastOrder = Promise.resolve(true);

/** Says whether the order was taken. @param {Parameters<typeof api.order>[0]} order */
export function send(order) {
  return (lastOrder = lastOrder.then(async () => {
    try {
      await api.order(order);
      return true;
    } catch (error) {
      complaint = {
        text: error instanceof Error ? error.message : "",
        until: performance.now() + COMPLAINT_MS,
      };
      return false;
    } finally {
      afterOrder();
    }
  }));
}

/** @param {() => void} listener */
export function onOrder(listener) {
  afterOrder = listener;
}

/** The time of play, or the date where a step is a day. @param {number} step @param {number | null} pace */
function moment(step, pace) {
  // The game's years all have 365 days, as 1970 had.
  if (!pace) return `${DAY.format((step % 365) * DAY_MS)}, year ${Math.floor(step / 365) + 1}`;
  const seconds = Math.floor(step / pace);
  const pair = (/** @type {number} */ count) => String(Math.floor(count) % 60).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${pair(seconds / 60)}:${pair(seconds)}`;
}

/** @param {string} tone @param {string} word @param {string} alert */
export function showPulse(tone, word, alert) {
  update(find("pulse"), [span(`badge ${tone}`, word)]);
  find("alert").hidden = !alert;
  write("alert", alert);
}

/** @param {About} about @param {News} news */
export function show(about, { step, status }) {
  isPaused = status.is_paused;
  document.title = `${about.pack} · modstep`;
  write("pack", about.pack);
  write("step", thousands(step));
  write("moment", moment(step, about.steps_per_second));
  const alert = performance.now() < complaint.until ? complaint.text : (status.alert ?? "");
  showPulse(isPaused ? "warn" : "good", isPaused ? "paused" : "live", alert);

  find("controls").hidden = !about.is_local;
  write("play", isPaused ? "Run" : "Pause");
  if (!status.speed || (document.activeElement === speed && speed.length > 0)) return;
  const known = new Set([...SPEEDS, String(about.steps_per_second ?? 10), status.speed]);
  const numbers = [...known].filter((value) => value !== "max").sort((a, b) => Number(a) - Number(b));
  const options = numbers.map((value) => make("option", { value }, `${value} a second`));
  update(speed, [...options, make("option", { value: "max" }, "Flat out")]);
  speed.value = status.speed;
}

find("play").onclick = () => send(isPaused ? "resume" : "pause");
find("step-once").onclick = () => send("step");
speed.onchange = () => send({ speed: speed.value });

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, select, summary");
  const presses = event.target instanceof HTMLButtonElement && event.key === " ";
  const id = { " ": "play", ".": "step-once" }[event.key];
  if (!id || isTyping || presses || find("controls").hidden) return;
  event.preventDefault();
  find(id).click();
});
