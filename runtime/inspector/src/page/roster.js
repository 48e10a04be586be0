// The mod set, the players and the desync reports.

/** @import {About, Mod, News, Status} from "./api.js" */
import { modColour } from "./chart.js";
import { send } from "./controls.js";
import { find, make, span, swatch, thousands, update, write } from "./dom.js";

/** @param {About} about @param {News} news */
export function show(about, { standings, status }) {
  const mods = about.mods.map((one, at) => {
    const item = modEntry(one, modColour(at));
    const standing = standings[at] ?? "running";
    const buttons = about.is_local ? decisions(one.name, standing, status) : [];
    item.append(...buttons, ...(standing === "running" ? [] : [span("badge bad", standing)]));
    return item;
  });
  const clients = about.client_mods.map((one) => modEntry(one, "#566275"));
  clients.forEach((item) => item.append(span("badge faint", "client")));
  update(find("mods"), [...mods, ...clients]);

  const facts = [
    ["Hash", about.hash],
    ["Seed", about.seed],
    ["Fingerprint", status.fingerprint],
  ];
  const lines = facts.flatMap(([name, value]) =>
    name && value ? [make("dt", {}, name), make("dd", {}, value)] : [],
  );
  update(find("identity"), lines);

  find("players-panel").hidden = find("desyncs-panel").hidden = about.is_local;
  const players = status.players.map((player) => playerEntry(player, about.steps_per_second ?? 10));
  update(
    find("players"),
    players.length > 0 ? players : [make("li", { className: "faint" }, "Nobody has joined.")],
  );
  showDesyncs(status);
}

/** @param {Mod} one @param {string} colour */
function modEntry({ name, version, digest }, colour) {
  const parts = [swatch(colour), span("name", name), span("faint", version), span("push", "")];
  return make("li", { title: `${name} ${version}\n${digest}` }, ...parts);
}

/** @param {string} mod @param {string} standing @param {Status} status */
function decisions(mod, standing, { is_paused }) {
  const verbs = { running: ["suspend"], suspended: ["resume"] }[standing] ?? ["suspend", "resume"];
  return verbs.map((verb) => {
    // A paused game would not carry the command out.
    const onclick = async () =>
      (await send({ command: { command: `modstep.${verb}`, args: { mod } } })) && is_paused && send("step");
    const title = `${verb} ${mod}${is_paused ? ", and run one step" : ""}`;
    return make("button", { value: verb, title, onclick }, verb);
  });
}

/** @param {Status["players"][number]} player @param {number} pace */
function playerEntry({ name, seat, state, lag_steps }, pace) {
  const item = make("li", { title: name }, span("name", name));
  if (seat !== null || !state) item.append(span("badge faint", seat === null ? "observer" : `seat ${seat}`));
  if (state) item.append(span(`badge ${state === "host" ? "good" : "warn"}`, state));
  if (lag_steps === null) return item;
  const lag = `${thousands(lag_steps)} ${lag_steps === 1 ? "step" : "steps"} behind`;
  item.append(span(`${lag_steps > pace ? "warn" : "faint"} push`, lag));
  return item;
}

/** @param {Status} status */
function showDesyncs({ desyncs, agreed_step }) {
  find("show-world").classList.toggle("alarmed", desyncs.length > 0);
  write("agreed", agreed_step === null ? "" : `agreed at step ${thousands(agreed_step)}`);
  const reports = [...desyncs].reverse().map(({ step, player, report }) => {
    const heading = make("p", { className: "bad" }, make("span", {}, player), ` at step ${thousands(step)}`);
    return make("div", {}, heading, make("pre", {}, report));
  });
  update(find("desyncs"), reports.length > 0 ? reports : [make("p", { className: "faint" }, "None.")]);
}
