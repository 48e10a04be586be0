// Finding things in a large world, and a page that keeps its place and tells the truth.

/** @import {Browser, Page} from "puppeteer-core" */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import {
  launch,
  onScreen,
  open,
  overlaps,
  PHONE,
  repository,
  scratch,
  screenshot,
  sees,
  view,
} from "./harness.js";

const [FACTORY, REALM] = ["factory", "realm"].map((name) => repository(`example-mods/packs/${name}`));

/** @type {Browser} */
let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

/** @param {Page} page @param {string} selector */
const texts = (page, selector) => page.$$eval(selector, (all) => all.map((one) => one.textContent ?? ""));
/** @param {Page} page @param {string} selector */
const valueOf = (page, selector) =>
  page.$eval(selector, (one) => /** @type {HTMLInputElement} */ (one).value);

test("the largest pop is one click away, and its references lead there and back", async (t) => {
  const page = await open(t, browser, `${(await view(t, REALM, "--paused")).url}#2,2,200`);
  await page.locator("#show-tables").click();
  await page.locator("#table-list [value='realm.pop']").click();
  await page.locator("#rows th [value=size]").click();
  await page.waitForSelector("#rows th[aria-sort=descending]");
  const sizes = (await texts(page, "#rows tbody td:nth-child(3)")).map(Number);
  assert.deepEqual(
    sizes,
    sizes.toSorted((a, b) => b - a),
  );
  await page.type("#table-filter", `size > ${sizes[0] + 0.001}`);
  await sees(page, "#table-range", "No rows");
  await page.locator("#table-filter").fill("sise>1");
  await sees(page, "#table-mistake", "did you mean `size`?");

  // A reference shows a name, and its target lists what refers to it.
  await page.locator("#table-filter").fill(`size>=${sizes[5]}`);
  await sees(page, "#table-range", "1–");
  await page.click("#rows tbody td:nth-child(3)");
  await sees(page, "#entity-name", "realm.pop");
  const [home] = await texts(page, "#entity .link");
  assert.match(home, /^\D+$/);
  await page.click("#entity .link");
  await sees(page, "#entity-name h3", home);
  await page.locator("#referrers [title^='realm.pop: home=']").click();
  await page.waitForFunction(
    (home) =>
      [...document.querySelectorAll("#rows tbody td:nth-child(2)")].every(
        (cell) => cell.textContent === home,
      ) && document.querySelector("#rows th[aria-sort] [value='']"),
    {},
    home,
  );
  await screenshot(page, "referrers");
  await page.click("#back");
  await page.waitForSelector("#rows th[aria-sort=descending]");
  await page.click("#back");
  await sees(page, "#entity-name", "realm.pop");

  // The map goes to a row that a table has selected, and the table to one that the map has.
  await page.locator("#table-list [value='realm.location']").click();
  await sees(page, "#table-name", "realm.location");
  await page.click("#table-next");
  await page.locator("#rows [title='realm.location 160:1'] td").click();
  await page.waitForSelector("#rows .selected");
  const [x, y] = (await texts(page, "#rows .selected td:nth-child(3)"))[0]
    .slice(1, -1)
    .split(",")
    .map(Number);
  await page.click("#show-world");
  await page.waitForFunction((start) => location.hash.startsWith(start), {}, `#${x}.00,${y}.00,`);
  const beside = await onScreen(page, x + 1.25, y + 1);
  await page.mouse.move(beside.x, beside.y);
  await sees(page, "#map-pointer", `${x + 1.25}, ${y + 1}`);
  await page.mouse.click(beside.x, beside.y);
  await sees(page, "#entity", `position(${x + 1}, ${y + 1})`);
  await page.click("#show-tables");
  await sees(page, "#rows .selected", `(${x + 1}, ${y + 1})`);
});

test("the form shows its own outcome and a setting's value, and outlasts a reload and an edit", async (t) => {
  const folder = scratch(t, {
    "words/mod.toml": '[mod]\nname = "words"\nversion = "1.0.0"',
    "pack.toml": `[pack]\nname = "p"\n[mods]\nwords = { path = "words" }\nrealm = { path = ${JSON.stringify(repository("example-mods/realm"))} }`,
  });
  const { url } = await view(t, "dev", folder, "--paused", "--set", "realm.pops=600");
  const page = await open(t, browser, url);
  await sees(page, "#map-place", "at step 0");

  // Another tab's command of the same name succeeds in the same step.
  await page.select("#command-name", "realm.set_tax");
  await page.type("[name=rate]", "7\n");
  await sees(page, "#command-outcome", "next step");
  const body = JSON.stringify({ command: { seat: 0, command: "realm.set_tax", args: { rate: "0.2" } } });
  await fetch(`${url}api/order`, { method: "POST", body, headers: { "Content-Type": "application/json" } });
  await page.click("#step-once");
  await sees(page, "#messages", "Carried out");
  await sees(page, "#command-outcome", "Refused for seat 0");

  await page.locator("#command-seat").fill("99999999999999999999");
  await page.click("#command-send");
  await sees(page, "#command-outcome", "There is no seat 99999999999999999999.");
  await page.locator("#command-seat").fill("3");
  await page.select("#command-name", "set realm.yearly_report");
  await page.waitForSelector("[name=value]:checked");
  await page.select("#command-name", "set realm.fertility");
  await page.waitForSelector("#command-send:enabled");
  assert.equal(await valueOf(page, "[name=value]"), "1");

  // Space pauses and resumes, although a button has just been clicked.
  await page.click("#step-once");
  await page.keyboard.press("Space");
  await sees(page, "#pulse", "live");
  await page.click("#fit");
  await page.keyboard.press("Space");
  await sees(page, "#pulse", "paused");

  await page.click("#show-tables");
  await page.locator("#table-list [value='realm.pop']").click();
  await page.locator("#rows [title='realm.pop 4:1'] td").click();
  await page.select("#command-name", "realm.set_tax");
  await page.type("[name=rate]", "0.1");
  const isAsItWas = async () => {
    await sees(page, "#rows .selected", "4:1");
    await sees(page, "#entity-name", "realm.pop 4:1");
    assert.equal(await valueOf(page, "[name=rate]"), "0.1");
  };
  await page.reload();
  await isAsItWas();
  writeFileSync(join(folder, "words/mod.toml"), '[mod]\nname = "words"\nversion = "1.0.1"');
  await sees(page, "#mods", "1.0.1");
  await isAsItWas();
});

test("the legend is in the order of its figures, and a suspended mod comes last", async (t) => {
  const page = await open(
    t,
    browser,
    (await view(t, REALM, "--speed", "60", "--set", "realm.pops=2000")).url,
  );
  await sees(page, "#moment", "March");
  await page.click("#play");
  await sees(page, "#pulse", "paused");
  const figures = (await texts(page, "#legend .push")).map(
    (text) => parseFloat(text) * ({ K: 1e3, M: 1e6 }[text.slice(-1)] ?? 1),
  );
  assert(figures.length > 5);
  assert.deepEqual(
    figures,
    figures.toSorted((a, b) => b - a),
  );

  await page.click("#grouping [value=mod]");
  const [first] = await texts(page, "#legend .name");
  const suspend = `#mods [title^='suspend ${first}']`;
  assert(await page.$eval(suspend, (button) => button.checkVisibility({ opacityProperty: true })));
  await page.click(suspend);
  await sees(page, "#legend li:last-child", `${first}suspended`);
});

test("sleeping rows are readable, and on a phone no control covers another", async (t) => {
  const page = await open(t, browser, (await view(t, FACTORY, "--speed", "300")).url);
  await page.locator("#show-tables").click();
  await page.locator("#table-list [value='factory.assembler']").click();
  await page.waitForSelector("#rows .asleep .link");
  await page.click("#play");
  await sees(page, "#pulse", "paused");
  // The rows are found and measured in one go, because a redraw replaces them.
  const contrasts = await page.evaluate(() => {
    const parts = [...document.querySelectorAll("#rows .asleep :is(td, .link)")];
    const channels = (/** @type {string} */ colour) => (colour.match(/\d+/g) ?? []).slice(0, 3).map(Number);
    const light = (/** @type {number[]} */ rgb) =>
      rgb.reduce(
        (sum, one, at) => sum + [0.2126, 0.7152, 0.0722][at] * ((one / 255 + 0.055) / 1.055) ** 2.4,
        0.05,
      );
    const ground = channels(
      getComputedStyle(document.querySelector("main") ?? document.body).backgroundColor,
    );
    return parts.map((part) => {
      const opacity = Number(getComputedStyle(part.closest("td") ?? part).opacity);
      const shown = channels(getComputedStyle(part).color).map(
        (one, at) => one * opacity + ground[at] * (1 - opacity),
      );
      return light(shown) / light(ground);
    });
  });
  assert(contrasts.length > 0 && Math.min(...contrasts) >= 4.5, String(Math.min(...contrasts)));

  await page.click("#rows .asleep td");
  await page.setViewport(PHONE);
  for (const tab of ["tables", "world", "play"]) {
    await page.click(`#show-${tab}`);
    await screenshot(page, `phone-${tab}`, true);
    assert.deepEqual(await overlaps(page), [], tab);
  }
});
