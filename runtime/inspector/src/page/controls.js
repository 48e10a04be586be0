// The header: the clock, what the game is doing, and pause, step and speed.

/** @import {About, News, Order} from "./api.js" */
import * as api from "./api.js";
import { find, make, span, thousands, update, write } from "./dom.js";
import { onKey } from "./keys.js";

const SPEEDS = ["1", "10", "30", "60", "300", "1000"];
const DAY_MS = 86_400_000;
const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "long", timeZone: "UTC" });
const COMPLAINT_MS = 4000;
/** @type {Record<string, string>} */
const TONES = { live: "good", paused: "warn", waiting: "warn", busy: "warn" };

const speed = find("speed", HTMLSelectElement);

let isPaused = false;
/** Why the last order failed, and until when to say so. */
let complaint = { text: "", until: 0 };
let afterOrder = () => {};
/** Orders go one at a time, so that they arrive in the order given. @type {Promise<number | undefined>} */
let lastOrder = Promise.resolve(undefined);

/** Gives the order's ticket, if it was taken. @param {Order} order */
export function send(order) {
  return (lastOrder = lastOrder.then(async () => {
    try {
      return (await api.order(order)).ticket;
    } catch (error) {
      complaint = {
        text: error instanceof Error ? error.message : "",
        until: performance.now() + COMPLAINT_MS,
      };
      return undefined;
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

/** @param {string} state @param {string} cause @param {string} alert */
export function showPulse(state, cause, alert) {
  update(find("pulse"), [span(`badge ${TONES[state] ?? "bad"}`, state)]);
  write("cause", cause);
  find("cause").title = cause;
  find("alert").hidden = !alert;
  write("alert", alert);
}

/** @param {About} about @param {News} news */
export function show(about, { step, status, activity }) {
  isPaused = status.is_paused;
  document.title = `${about.pack} · modstep`;
  write("pack", about.pack);
  write("step", thousands(step));
  write("moment", moment(step, about.steps_per_second));
  const alert = performance.now() < complaint.until ? complaint.text : (status.alert ?? "");
  showPulse(activity.state, activity.cause, alert);

  const isInLobby = isPaused && activity.state === "waiting";
  const isGuest = status.remote_host !== null;
  find("controls").hidden = !about.is_local && !about.is_player;
  find("play").hidden = isInLobby && isGuest;
  find("step-once").hidden = !about.is_local;
  speed.hidden = isGuest;
  write("play", isInLobby ? "Start" : isPaused ? "Run" : "Pause");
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

onKey((keys, isRepeat) => {
  const button = keys === "space" ? find("play") : keys === "period" ? find("step-once") : undefined;
  if (!button?.offsetParent) return false;
  // Holding the key for one step makes many.
  if (!isRepeat || keys === "period") button.click();
  return true;
});
