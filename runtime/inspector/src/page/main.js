// Follows the game's news, and hands each part of the page its share.

/** @import {About} from "./api.js" */
import * as api from "./api.js";
import * as chart from "./chart.js";
import * as command from "./command.js";
import * as controls from "./controls.js";
import { choice, find } from "./dom.js";
import * as entity from "./entity.js";
import * as messages from "./messages.js";
import * as roster from "./roster.js";
import * as tables from "./tables.js";
import * as world from "./world.js";

/** @type {About | undefined} */
let about;
let seen = 0;

async function follow() {
  const news = await api.news(seen);
  if (about?.epoch !== news.epoch) {
    const game = (about = await api.about());
    [chart, command, entity, tables, world].forEach((part) => part.begin(game));
    if (game.epoch !== news.epoch) return;
  }
  seen = news.serial;
  controls.show(about, news);
  roster.show(about, news);
  command.show(news);
  chart.add(news.samples);
  messages.add(news.messages);
}

const hurry = api.poll(200, () =>
  follow().catch((error) => {
    if (error instanceof api.CallError) controls.showPulse("bad", "offline", error.message);
    throw error;
  }),
);
controls.onOrder(hurry);

choice("tabs", ({ id }) => {
  find("world").hidden = id !== "show-world";
  find("tables").hidden = id !== "show-tables";
  tables.refresh();
});
