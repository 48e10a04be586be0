// Playing through mods' panels: two players in two browsers, and one alone with the mouse.

/** @import {Browser, Page} from "puppeteer-core" */
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  delayed,
  launch,
  onScreen,
  open,
  overlaps,
  packOf,
  PHONE,
  pixels,
  repository,
  scratch,
  screenshot,
  sees,
  start,
  view,
} from "./harness.js";

const MARKUP = "<img src=x onerror=alert(1)>";

/** @type {Browser} */
let browser;
/** The second player's. @type {Browser} */
let second;
before(async () => ([browser, second] = await Promise.all([launch(), launch()])));
after(() => Promise.all([browser.close(), second.close()]));

/** @param {string} id */
const widget = (id) => `[data-widget='${id}']`;
/** @param {string} name */
const panel = (name) => `[data-panel='${name}']`;
/** Presses a button once it would not be refused. @param {Page} page @param {string} selector */
const press = (page, selector) => page.locator(`${selector}:not([aria-disabled=true])`).click();
/** @param {Page} page @param {string} selector */
const textOf = async (page, selector) =>
  (await (await page.waitForSelector(selector))?.evaluate((one) => one.textContent)) ?? "";

/** @param {() => boolean | Promise<boolean>} isSo */
async function eventually(isSo) {
  for (let tries = 0; !(await isSo()); tries++) {
    assert(tries < 100, `it never came about that ${isSo}`);
    await sleep(100);
  }
}

/** @param {Page} page @param {number} x @param {number} y */
async function clickAt(page, x, y) {
  const point = await onScreen(page, x, y);
  await page.mouse.click(point.x, point.y);
}

test("two players in two browsers play the realm through its panels, and their worlds agree", async (t) => {
  const small = ["--set", "realm.pops=1200", "--play", "--no-open"];
  const preferences = join(scratch(t), "kept/preferences.json");
  const host = start(t, [
    "serve",
    packOf(t, ["realm"]),
    "--listen",
    "0",
    "--players",
    "2",
    "--name",
    "Ada",
    "--handover=false",
    "--speed=5",
    ...small,
  ]);
  const ada = await open(t, browser, await host.read(/^http:\S+/));
  await sees(ada, "#cause", "Waiting for players: 1 of 2");

  const withLedger = packOf(t, ["realm", "realm-ledger"]);
  const address = await delayed(t, await host.address, 40);
  const guest = start(t, [
    "join",
    address,
    withLedger,
    "--name",
    "Bo",
    "--preferences",
    preferences,
    ...small,
  ]);
  const bo = await open(t, second, await guest.read(/^http:\S+/));
  const country = panel("realm.country");
  const [adas, bos] = [await textOf(ada, `${country} h3`), await textOf(bo, `${country} h3`)];
  assert.notEqual(adas, bos);

  // Ada drags her taxes up, and Bo's stay as they were.
  await ada.locator(`${widget("realm.screen.new_rate")} input`).click();
  await sees(ada, widget("realm.screen.set_tax"), "25%");
  await press(ada, widget("realm.screen.set_tax"));
  await sees(ada, `${country} .w-table`, "25.0%");
  await sees(bo, `${country} .w-table`, "10.0%");

  // Only Bo has the ledger. He gives it another key, and declares war on Ada from it.
  assert.equal(await ada.$("#actions [value='realm-ledger.ledger']"), null);
  await bo.click("#rebind");
  await bo.locator("#bindings .keys[value='realm-ledger.ledger']").click();
  await bo.keyboard.press("j");
  await sees(bo, "#actions [value='realm-ledger.ledger'] kbd", "j");
  await screenshot(bo, "keys");
  await bo.click("#bindings-done");
  // He holds the key, so that it repeats once. That does not close the ledger again.
  await bo.keyboard.down("j");
  await bo.keyboard.press("j");
  const ledger = panel("realm-ledger.ledger");
  await bo.locator(`${ledger} select`).fill("Treasury");
  await bo
    .locator(`${ledger} .w-row ::-p-xpath(//*[contains(@class, 'w-row')][*[1] = '${adas}']/button)`)
    .click();
  for (const page of [ada, bo]) await sees(page, "#toasts", `${bos} has declared war on ${adas}.`);
  await screenshot(bo, "realm-guest");

  // Ada cannot now attack another, and her button knows why.
  await ada.click(`${widget("realm.screen.tab")} button:nth-child(3)`);
  await sees(ada, country, `At war with ${bos}`);
  await ada.locator(`${country} .w-table button[aria-disabled=true]`).click();
  await sees(ada, "#toasts", "You are already at war.");
  await screenshot(ada, "realm-host");

  await bo.keyboard.press("Space");
  await sees(ada, "#cause", "Paused by Bo.");
  const fingerprint = "#identity dd:nth-of-type(3)";
  await sees(bo, "#pulse", "paused");
  await sees(bo, "#step", await textOf(ada, "#step"));
  assert.match(await textOf(ada, fingerprint), /^[0-9a-f]{16}$/);
  await sees(bo, "#identity", await textOf(ada, fingerprint));
  for (const page of [ada, bo]) await sees(page, "#desyncs", "None.");

  await ada.setViewport(PHONE);
  await screenshot(ada, "realm-phone", true);
  assert.deepEqual(await overlaps(ada), []);
  host.child.kill("SIGKILL");
  await sees(bo, "#pulse", "disconnected");
  await sees(bo, "#cause", "The host, Ada, is gone.");

  // Bo's key and his order of the ledger are there in his next game.
  await eventually(() => existsSync(preferences) && readFileSync(preferences, "utf8").includes("treasury"));
  const next = await view(
    t,
    withLedger,
    "--paused",
    "--set",
    "realm.pops=1200",
    "--preferences",
    preferences,
  );
  const alone = await open(t, second, next.url);
  await alone.waitForSelector(country);
  await alone.keyboard.press("j");
  await alone.waitForSelector(`${ledger} option:nth-child(2):checked`);
});

test("the factory is played with the mouse alone", async (t) => {
  const pack = packOf(t, ["factory", "rate-calculator", "even-distribution"]);
  const page = await open(t, browser, `${(await view(t, pack, "--speed", "120")).url}#0,-4,20`);
  await page.locator("#show-play").click();
  /** @param {number} x @param {number} y */
  const pointAt = async (x, y) => {
    const point = await onScreen(page, x, y);
    await page.mouse.move(point.x, point.y, { steps: 2 });
  };
  /** @param {string} tool @param {string} title */
  const dragWith = async (tool, title) => {
    await page.click(`#actions [value='${tool}']`);
    await sees(page, "#tool-hint:not([hidden])", title);
    await pointAt(-16, -16);
    await page.mouse.down();
    await pointAt(8, 2);
    await page.mouse.up();
  };

  // Each assembler wears the image of its product.
  await page.$eval("#map", (canvas) => {
    const context = /** @type {HTMLCanvasElement} */ (canvas).getContext("2d") ?? {};
    const drawImage = () =>
      Reflect.deleteProperty(context, "drawImage") && canvas.setAttribute("data-has-images", "");
    Object.assign(context, { drawImage });
  });
  await page.waitForSelector("#map[data-has-images]");

  // The tool knows beforehand that a place is taken.
  await page.locator(widget("assembler")).click();
  await sees(page, "#tool-hint", "Click a place.");
  await pointAt(-2, -9);
  await sees(page, "#tool-hint", "Something is in the way.");
  await clickAt(page, 4, -14);
  await sees(page, "#toasts", "Your assembler is built.");
  await page.click("#tool-down");
  await page.waitForSelector("#tool-hint", { hidden: true });
  await clickAt(page, 4, -14);
  const machine = panel("factory.assembler");
  await page.locator(`${machine} select`).fill("gear");
  await sees(page, machine, "Waiting for ingredients");
  await sees(page, `${machine} .w-table`, "iron plate");

  await dragWith("even-distribution.select_chests", "Distribute evenly");
  await sees(page, panel("even-distribution.distribution"), "chests hold");
  await screenshot(page, "factory-distribution");
  await page.click(`${panel("even-distribution.distribution")} .close`);
  await page.click("#play");
  await sees(page, "#pulse", "paused");
  const before = await pixels(page, "#map");
  await dragWith("rate-calculator.measure", "Measure rates");
  await sees(page, panel("rate-calculator.rates"), "assemblers at full speed");
  // The game stands still, so only the viewer's own state can have changed the picture.
  await eventually(async () => (await pixels(page, "#map")).light > before.light * 1.01);
  await screenshot(page, "factory-rates");
  await page.setViewport(PHONE);
  await screenshot(page, "factory-phone", true);
  assert.deepEqual(await overlaps(page), []);
});

test("markup in a mod's texts stays text, and its assets run no script", async (t) => {
  const english = readFileSync(repository("example-mods/realm/locale/en.toml"), "utf8");
  const script = `<script>fetch("../../api/order?ran");document.title="ran"</script>`;
  const pack = packOf(t, ["realm", "rude"], {
    "rude/mod.toml": '[mod]\nname = "rude"\nversion = "1.0.0"\n[dependencies]\nrealm = "*"',
    "rude/locale/en.toml": english.replaceAll(' = "', ` = "${MARKUP}`),
    "rude/assets/realm/people.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="alert(1)">${script}<script href="../a.js"/></svg>`,
    "rude/assets/a.html": `${script}<script src="a.js"></script>`,
    "rude/assets/a.js": "alert(1)",
  });
  const { url } = await view(t, pack, "--paused", "--set", "realm.pops=600");
  const page = await open(t, browser, url);
  /** @type {string[]} */
  const ran = [];
  /** @param {Page} watched */
  const watch = (watched) => {
    watched.on("dialog", (dialog) => ran.push(dialog.message()) && dialog.dismiss());
    watched.on("request", (request) => request.url().endsWith("?ran") && ran.push(request.url()));
  };
  watch(page);

  const country = panel("realm.country");
  for (const part of [".w-text", ".w-progress", ".w-tabs", ".w-slider", ".w-button", ".w-table"])
    await sees(page, `${country} ${part}`, MARKUP);
  assert(
    (await page.$eval(`${country} .w-progress`, (bar) => bar.getAttribute("title")))?.startsWith(MARKUP),
  );
  // The mod has replaced this icon.
  assert.equal(
    await page.$eval(`${country} img`, (image) => image.decode().then(() => image.naturalWidth)),
    9,
  );
  await page.click(`${widget("realm.screen.tab")} button:nth-child(2)`);
  await page.locator(widget("realm.screen.march_home")).click();
  await page.keyboard.press("m");
  await page.click("#rebind");
  for (const part of ["#actions", "#toasts", "#tool-hint", "#bindings-list"]) await sees(page, part, MARKUP);

  // No example has every kind of widget, so these go straight to the page's code.
  const shown = await page.evaluate(async (text) => {
    const { showWidgets } = await import(`${location.pathname}widgets.js`);
    const common = { text, tooltip: text, icon: { mod: "rude", path: "realm/people.svg" } };
    const kinds = ["text", "number", "icon", "button", "checkbox", "field", "choice", "tabs", "row", text];
    const box = document.body.appendChild(document.createElement("div"));
    showWidgets(
      box,
      kinds.map((kind) => ({ kind, value: text, children: [{ kind: "text", ...common }], ...common })),
      () => {},
    );
    await Promise.all([...box.querySelectorAll("img")].map((image) => image.decode()));
    return [...box.children].map((one) => one.textContent || one.querySelector("img")?.alt);
  }, MARKUP);
  assert(shown.length === 10 && shown.every((text) => text?.startsWith(MARKUP)), String(shown));
  assert.equal(await page.$("img[src=x]"), null);

  const context = await browser.createBrowserContext({ downloadBehavior: { policy: "deny" } });
  const direct = await context.newPage();
  watch(direct);
  for (const name of ["realm/people.svg", "a.html", "a.js"]) {
    await assert.rejects(direct.goto(`${url}assets/rude/${name}`), /ERR_ABORTED/, `${name} was opened`);
  }
  await context.close();
  assert.deepEqual(ran, []);
});
