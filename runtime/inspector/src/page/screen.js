// Asks what the mods show this viewer, and sends what the viewer does.

/** @import {Input, Screen} from "./api.js" */
import * as api from "./api.js";
import { onSelect, place } from "./place.js";
import { toast } from "./toasts.js";

/** @type {((screen: Screen, seats: number) => void)[]} */
const listeners = [];
/** Questions go one at a time, so that no older screen replaces a newer one. @type {Promise<unknown>} */
let lastQuestion = Promise.resolve();
let isStill = false;

/** @type {Screen} */
export let screen = { panels: [], actions: [] };

/** @param {Input} [input] */
function ask(input) {
  const question = lastQuestion.then(async () => {
    const answer = await api.screen(place.selected, input);
    screen = answer.screen;
    listeners.forEach((listener) => listener(screen, answer.seats));
    return answer;
  });
  lastQuestion = question.catch(() => {});
  return question;
}

/** Sends an input, and tells the player if it fails. @param {Input} input */
export async function act(input) {
  try {
    const { refusal, sent } = await ask(input);
    if (refusal) toast(refusal, "bad");
    else if (sent > 0 && isStill) toast("It will be done when the game goes on.", "warn");
  } catch (error) {
    if (!(error instanceof api.CallError)) throw error;
    toast(error.message, "bad");
  }
}

/** @param {(screen: Screen, seats: number) => void} listener */
export function onScreen(listener) {
  listeners.push(listener);
}

/** @param {boolean} isPaused */
export function notePause(isPaused) {
  isStill = isPaused;
}

onSelect(api.poll(150, async () => place.tab !== "tables" && (await ask())));
