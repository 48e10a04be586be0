// The inspector as its user meets it, in Chromium.

/** @import {Browser} from "puppeteer-core" */
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import {
  launch,
  onScreen,
  open,
  pixels,
  repository,
  runJson,
  scratch,
  screenshot,
  sees,
  start,
  view,
  WRONG_PEER,
} from "./harness.js";

const [FACTORY, REALM, REALM_SCALE] = ["factory", "realm", "realm-scale"].map((name) =>
  repository(`example-mods/packs/${name}`),
);
const MARKUP = "<img src=x onerror=alert(1)>";

/** @type {Browser} */
let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

test("the factory moves, dims its sleepers, and can be panned, zoomed and clicked", async (t) => {
  const save = join(scratch(t), "a.save");
  runJson("run", FACTORY, "--steps", "1500", "--save", save);
  const page = await open(t, browser, `${(await view(t, FACTORY, "--load", save, "--paused")).url}#0,0,14`);
  await sees(page, "#map-place", "at step 1,500");
  const dimmed = await pixels(page, "#map");
  await page.click("#dim");
  const bright = await pixels(page, "#map");
  assert(dimmed.colours > 8 && bright.light > dimmed.light * 1.05, JSON.stringify({ dimmed, bright }));

  await page.click("#step-once");
  await sees(page, "#map-place", "at step 1,501");
  assert.notEqual((await pixels(page, "#map")).light, bright.light);
  await sees(page, "#identity", runJson("run", FACTORY, "--steps", "1501").fingerprint);

  // The roboport at the origin follows a drag, and stays under the wheel.
  const from = await onScreen(page, 1.2, 1.2);
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(from.x - 140, from.y + 70, { steps: 3 });
  await page.mouse.up();
  await page.waitForFunction(() => location.hash === "#10.00,-5.00,14.00");
  await page.mouse.wheel({ deltaY: -400 });
  await page.waitForFunction(() => location.hash.endsWith(",28.00"));
  await page.mouse.click(from.x - 140, from.y + 70);
  await sees(page, "#entity-name", "factory.roboport 0:1");
  await sees(page, "#entity", "position(0, 0)");

  await page.click("#play");
  await page.select("#command-name", "factory.build");
  for (const [name, value] of Object.entries({
    blueprint: "chest",
    item: "stone",
    "at.x": "7",
    "at.y": "-14",
  })) {
    await page.type(`[name='${name}']`, value);
  }
  await page.click("#command .primary");
  await sees(page, "#command-outcome", "Carried out for seat 0");
  await page.select("#command-name", "set factory.wave");
  await page.waitForSelector("#command-send:enabled");
  await page.locator("[name=value]").fill("9");
  await page.click("#command-send");
  await sees(page, "#command-outcome", "Carried out for the host");
  await sees(page, "#legend", "factory.");
  await sees(page, "#pulse", "live");
  await screenshot(page, "factory");
});

test("the realm is a map, whose tables can be browsed and whose seats take commands", async (t) => {
  const page = await open(t, browser, (await view(t, REALM, "--paused")).url);
  const { hash, mods } = runJson("hash", REALM);
  await sees(page, "#identity", hash);
  const listed = await page.$$eval("#mods .name", (names) => names.map((name) => name.textContent));
  assert.deepEqual(
    listed,
    mods.map((/** @type {{name: string}} */ one) => one.name),
  );
  await sees(page, "#map-place", "at step 0");
  assert((await pixels(page, "#map")).colours >= 12);

  await page.select("#command-name", "realm.set_tax");
  for (const [rate, outcome] of [
    ["7", "A tax rate lies between 0 and 0.5."],
    ["0.25", "Carried out for seat 0"],
  ]) {
    await page.locator("[name=rate]").fill(rate);
    await page.click("#command .primary");
    await page.click("#step-once");
    await sees(page, "#command-outcome", outcome);
  }
  const { x, y } = await onScreen(page, 2, 2);
  await page.mouse.click(x, y);
  await sees(page, "#entity", "position(2, 2)");
  await page.select("#speed", "300");
  await page.click("#play");
  await sees(page, "#moment", "year 3");
  await page.click("#play");
  await page.click("#measure [value=nanos]");
  await page.click("#grouping [value=mod]");
  await sees(page, "#legend", "the runtime");
  assert((await pixels(page, "#chart")).colours >= 3);
  await screenshot(page, "realm");

  await page.click("#show-tables");
  await page.locator("#table-list [value='realm.pop']").click();
  await sees(page, "#table-name", "realm.pop");
  await page.click("#table-next");
  await sees(page, "#rows tbody td", "100:");
  await page.locator("#table-list [value='realm.country']").click();
  await sees(page, "#table-name", "realm.country");
  await page.click("#rows tbody .link");
  await sees(page, "#entity", "tax_rate0.25");
  await screenshot(page, "tables");
  await page.click("#entity [title^='realm.location']");
  await sees(page, "#entity-name", "realm.location");
});

test("watching two million pops leaves the fingerprint as it was", async (t) => {
  const { url, read } = await view(t, REALM_SCALE, "--paused", "--steps", "90");
  const page = await open(t, browser, url);
  await sees(page, "#map-place", "at step 0");
  await screenshot(page, "realm-scale");
  await page.click("#show-tables");
  await page.locator("#table-list [value='realm.pop']").click();
  await page.locator("#rows th [value=size]").click();
  await page.waitForSelector("#rows th[aria-sort=descending]");
  await sees(page, "#table-range", "1–100 of 2,000,000");
  await page.click("#show-world");
  await page.click("#play");
  await page.waitForFunction(() => !document.querySelector("#map-place")?.textContent?.endsWith("step 0"));
  assert.equal(await read(/(?<=Fingerprint: )\w+/), runJson("run", REALM_SCALE, "--steps", "90").fingerprint);
  await sees(page, "#pulse", "offline");
});

test("faults are shown, and what mods say stays text", async (t) => {
  const folder = scratch(t, {
    "rude/mod.toml": '[mod]\nname = "rude"\nversion = "1.0.0"\n[dependencies]\nrealm = "1"',
    "rude/locale/en.toml": `[realm.refusal]\ntax_range = "${MARKUP}"`,
    "pack.toml":
      `[pack]\nname = "${MARKUP}"\n[quotas.plague]\nunit_fuel = 1\n[faults]\nstrikes = 1\naction = "pause"\n[mods]\nrude = { path = "rude" }\n`.concat(
        ...["realm", "plague"].map(
          (name) => `${name} = { path = ${JSON.stringify(repository(`example-mods/${name}`))} }\n`,
        ),
      ),
  });
  const page = await open(t, browser, (await view(t, folder, "--speed", "300")).url);
  await sees(page, "#alert", "`plague` keeps faulting");
  await sees(page, "#messages .fault", "fuel");
  await screenshot(page, "fault");
  await page.select("#command-name", "realm.set_tax");
  await page.type("[name=rate]", "7\n");
  await page.locator("#mods [title^='suspend plague']").click();
  await sees(page, "#mods", "suspended");
  for (const selector of ["#pack", "#messages", "#command-outcome"]) await sees(page, selector, MARKUP);
  assert.equal(await page.$("img[src=x]"), null);
});

test("a server's page shows players and a real desync as text, and has no controls", async (t) => {
  const server = start(t, ["serve", REALM, "--listen", "0", "--view", "0", "--speed", "60"]);
  const page = await open(t, browser, await server.read(/^http:\S+/));
  const name = "<img src=x>";
  const player = start(t, [await server.address, REALM], WRONG_PEER);
  await sees(page, "#players", `${name}seat 0`);
  await sees(page, "#players", "behind");
  for (const part of ["#controls", "#command-panel"]) await page.waitForSelector(part, { hidden: true });

  await sees(page, "#desyncs", `${name} at step`);
  await sees(page, "#desyncs", "column: colour");
  await screenshot(page, "server");
  player.child.kill();
  await sees(page, "#players", "dropped");
  await sees(page, "#pulse", "waiting");
  await sees(page, "#cause", `Waiting for ${name} to reconnect.`);
  assert.equal(await page.$("img[src=x]"), null);
});

test("another site can neither read nor command it, even with its URL", async (t) => {
  const { url } = await view(t, REALM, "--paused");
  const site = createServer((_, response) =>
    response.setHeader("Content-Type", "text/html").end("<body>"),
  ).listen(0, "127.0.0.1");
  t.after(() => site.close().closeAllConnections());
  await once(site, "listening");
  const other = await browser.newPage();
  await other.goto(`http://127.0.0.1:${/** @type {{port: number}} */ (site.address()).port}/`);
  const outcomes = await other.evaluate(async (url) => {
    const order = { method: "POST", body: '"step"', headers: { "Content-Type": "application/json" } };
    /** @param {string} tag @param {string} src */
    const embed = (tag, src) =>
      new Promise((onload, onerror) =>
        document.body.append(Object.assign(document.createElement(tag), { src, onload, onerror })),
      );
    await embed("iframe", url);
    const attempts = [
      fetch(url),
      fetch(`${url}api/order`, order),
      fetch(`${url}api/order`, { ...order, mode: "no-cors" }),
      embed("img", `${url}icon.svg`),
    ];
    return (await Promise.allSettled(attempts)).map(({ status }) => status);
  }, url);
  assert.deepEqual(outcomes, Array(4).fill("rejected"));
  for (const frame of other.frames()) assert.equal(await frame.$("#map"), null);
  await other.close();

  // Orders are taken in turn, so a step that had got through would have come before this one.
  const page = await open(t, browser, url);
  await sees(page, "#map-place", "at step 0");
  await page.click("#step-once");
  await sees(page, "#identity", runJson("run", REALM, "--steps", "1").fingerprint);
});
