// The tool in hand: what a click or a drag on the map gives it, and whether that would be refused.

/** @import {Area, Entity, Input} from "./api.js" */
import * as api from "./api.js";
import { find, make, span, update } from "./dom.js";
import { act, onScreen, screen } from "./screen.js";

/** @typedef {{area: Area, entity: Entity | null}} Aim A point is an area without size. */

const HINTS = { point: "Click a place.", area: "Drag over an area.", entity: "Click what it is for." };

/** @type {Aim | undefined} */
let aim;
/** Why a pick of the aim would be refused. @type {string | null} */
let refusal = null;

/** @param {Aim} aim @returns {Input | undefined} */
function inputOf({ area: [x0, y0, x, y], entity }) {
  const picks = screen.tool?.picks;
  if (picks === "point") return { kind: "pick_point", x, y };
  if (picks === "entity") return entity ? { kind: "pick_entity", ...entity } : undefined;
  const [left, top, right, bottom] = [Math.min(x0, x), Math.min(y0, y), Math.max(x0, x), Math.max(y0, y)];
  return picks && { kind: "pick_area", left, top, right, bottom };
}

const foresee = api.poll(150, async () => {
  // An area has nothing to foresee until the drag has begun.
  const isAimed = aim && (screen.tool?.picks !== "area" || aim.area[0] !== aim.area[2]);
  const input = aim && isAimed ? inputOf(aim) : undefined;
  refusal = input ? (await api.preview(input)).refusal : null;
  showHint();
});

function showHint() {
  const { tool } = screen;
  const canvas = find("map");
  find("tool-hint").hidden = !tool;
  canvas.classList.toggle("tooled", Boolean(tool));
  canvas.classList.toggle("refused", Boolean(tool && refusal));
  if (!tool) return;
  const advice = refusal ? span("bad", refusal) : span("faint", HINTS[tool.picks]);
  update(find("tool-words"), [make("b", {}, tool.title), new Text(" "), advice]);
}

/** @param {Aim | undefined} next */
export function aimAt(next) {
  aim = next;
}

/** @param {Aim} picked */
export async function pick(picked) {
  const input = inputOf(picked);
  if (input) await act(input);
  foresee();
}

find("tool-down").onclick = () => screen.tool && act({ kind: "close", name: screen.tool.name });
onScreen(showHint);
