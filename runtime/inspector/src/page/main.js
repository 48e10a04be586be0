// Follows the game's news, and hands each part of the page its share.

/** @import {About} from "./api.js" */
import * as api from "./api.js";
import "./bindings.js";
import * as chart from "./chart.js";
import * as command from "./command.js";
import * as controls from "./controls.js";
import { find } from "./dom.js";
import * as entity from "./entity.js";
import * as messages from "./messages.js";
import * as panels from "./panels.js";
import { amend, go, onMove, place } from "./place.js";
import * as roster from "./roster.js";
import * as tables from "./tables.js";
import { toast } from "./toasts.js";
import * as world from "./world.js";

const TABS = /** @type {const} */ (["play", "world", "tables"]);

/** @type {About | undefined} */
let about;
/** The serial number of the last news. @type {number | undefined} */
let seen;

async function follow() {
  const news = await api.news(seen ?? 0);
  if (about?.epoch !== news.epoch) {
    const game = (about = await api.about());
    [api, chart, command, entity, tables, world].forEach((part) => part.begin(game));
    find("show-play").hidden = !game.is_local && !game.is_player;
    amend({ tab: place.tab ?? (game.is_player ? "play" : "world") });
    if (game.epoch !== news.epoch) return;
  }
  // What was said before the page opened is only listed.
  for (const { kind, for_player } of seen === undefined ? [] : news.messages) {
    if (for_player && kind === "command") toast(for_player, "bad");
    else if (for_player && place.tab === "play") toast(for_player);
  }
  seen = news.serial;
  controls.show(about, news);
  roster.show(about, news);
  panels.show(about, news);
  command.show(news);
  chart.add(news);
  messages.add(news.messages);
}

const hurry = api.poll(200, () =>
  follow().catch((error) => {
    if (error instanceof api.CallError) controls.showPulse("offline", "", error.message);
    throw error;
  }),
);
controls.onOrder(hurry);

for (const tab of TABS) find(`show-${tab}`).onclick = () => go({ tab });
onMove(() => {
  for (const tab of TABS) find(`show-${tab}`).ariaPressed = String(tab === place.tab);
  document.body.classList.toggle("playing", place.tab === "play");
  find("world").hidden = place.tab === "tables";
  find("tables").hidden = place.tab !== "tables";
});
