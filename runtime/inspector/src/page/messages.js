// Faults, mods' logs, notices and the outcomes of commands, the newest first.

/** @import {Message} from "./api.js" */
import { choice, find, make, span, thousands } from "./dom.js";
import { link } from "./values.js";

/** Of each kind, so that a chatty mod cannot wash a fault away. */
const KEPT = 100;

const list = find("messages");

/** @type {Record<Message["kind"], HTMLElement[]>} */
const kept = { fault: [], log: [], notice: [], command: [] };
let showsAll = true;

/** @param {Message} message */
function entry({ step, kind, source, text, is_bad, entity, backtrace }) {
  const tone = kind === "fault" ? "bad" : is_bad ? "warn" : "faint";
  const head = [span(`badge ${tone}`, kind), span("faint name", source), span("faint push", thousands(step))];
  const item = make(
    "li",
    { className: kind },
    make("div", { className: "bar" }, ...head),
    make("span", {}, text),
  );
  if (entity) {
    const [table, id] = entity.split(" ");
    item.append(" ", link({ table, id }, entity));
  }
  if (backtrace.length > 0) {
    item.append(
      make(
        "details",
        {},
        make("summary", { className: "faint" }, "Backtrace"),
        make("pre", {}, backtrace.join("\n")),
      ),
    );
  }
  return item;
}

/** @param {Message[]} messages */
export function add(messages) {
  for (const message of messages) {
    const item = entry(message);
    item.hidden = !showsAll && message.kind !== "fault";
    list.prepend(item);
    if (kept[message.kind].push(item) > KEPT) kept[message.kind].shift()?.remove();
  }
  find("message-filter").lastElementChild?.classList.toggle("alarmed", kept.fault.length > 0);
}

choice("message-filter", ({ value }) => {
  showsAll = value === "all";
  [...kept.log, ...kept.notice, ...kept.command].forEach((item) => (item.hidden = !showsAll));
});
