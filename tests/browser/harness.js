// Starts the command and Chromium, on loopback, and stops both. Set PAGE_FROM_DISK=1 to try changes to the page
// without rebuilding.

/** @import {TestContext} from "node:test" */
/** @import {Browser, Page} from "puppeteer-core" */
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import puppeteer from "puppeteer-core";

const LIFETIME_MS = 600_000;

/** @param {string} path */
export const repository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const MODSTEP = process.env.MODSTEP ?? repository("target/release/modstep");

export const WRONG_PEER = join(dirname(MODSTEP), "examples/wrong-peer");
export const PHONE = { width: 375, height: 720, deviceScaleFactor: 2 };

export function launch() {
  return puppeteer.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    pipe: true,
    defaultViewport: { width: 1360, height: 850 },
    args: [
      // No name resolves, so neither the page nor Chromium itself can reach another computer.
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      "--no-proxy-server",
      // Chromium's own sandbox does not start as root.
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  });
}

/**
 * Starts the command, which ends with the test at the latest.
 * @param {Pick<TestContext, "after">} test @param {string[]} words
 */
export function start(test, words, program = MODSTEP) {
  const env = { ...process.env, XDG_CONFIG_HOME: scratch(test) };
  const child = spawn(program, words, { env, stdio: ["ignore", "pipe", "pipe"], timeout: LIFETIME_MS });
  test.after(() => child.kill());
  let diagnostics = "";
  child.stderr.on("data", (text) => (diagnostics = (diagnostics + text).slice(-4000)));
  /** Where a server listens for players. @type {Promise<string>} */
  const address = new Promise((resolve) => {
    createInterface({ input: child.stderr }).on(
      "line",
      (line) => line.includes("Listening on ") && resolve(line.split("Listening on ")[1]),
    );
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  /** The next match on stdout. @param {RegExp} pattern */
  const read = async (pattern) => {
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const found = line.value.match(pattern);
      if (found) return found[0];
    }
    throw new Error(`modstep never printed ${pattern}:\n${diagnostics}`);
  };
  return { child, read, address };
}

/** Starts `view`, or `dev` if that is the first word. @param {Pick<TestContext, "after">} test @param {string[]} words */
export async function view(test, ...words) {
  const fromDisk = process.env.PAGE_FROM_DISK
    ? ["--page-folder", repository("runtime/inspector/src/page")]
    : [];
  const started = start(test, [...(words[0] === "dev" ? [] : ["view"]), ...words, ...fromDisk]);
  return { ...started, url: await started.read(/^http:\S+/) };
}

/** @param {string[]} words */
export function runJson(...words) {
  return JSON.parse(
    execFileSync(MODSTEP, [...words, "--json"], { stdio: "pipe", timeout: LIFETIME_MS }).toString(),
  );
}

/** A folder of these files, which is removed when the test ends. @param {Pick<TestContext, "after">} test @param {Record<string, string>} files */
export function scratch(test, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "modstep-browser-"));
  test.after(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/**
 * Opens the page. The test fails if a script throws, the page breaks its own policy, or it asks for anything elsewhere.
 * @param {Pick<TestContext, "after">} test @param {Browser} browser @param {string} url
 */
export async function open(test, browser, url) {
  const page = await browser.newPage();
  /** @type {string[]} */
  const wrongs = [];
  page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 60_000));
  page.on("pageerror", (error) => wrongs.push(String(error)));
  page.on(
    "console",
    (line) => /Content Security Policy|Trusted/.test(line.text()) && wrongs.push(line.text()),
  );
  page.on("request", (request) => request.url().startsWith(url.split("#")[0]) || wrongs.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(wrongs, []);
  });
  await page.goto(url);
  return page;
}

/** Waits until an element's text has this in it. @param {Page} page @param {string} selector @param {string} text */
export async function sees(page, selector, text) {
  const has = (/** @type {string} */ selector, /** @type {string} */ text) =>
    document.querySelector(selector)?.textContent?.includes(text);
  await page.waitForFunction(has, { polling: 50 }, selector, text).catch(async () => {
    assert.fail(
      `${selector} never showed "${text}", but: ${await page.$eval(selector, (element) => element.textContent)}`,
    );
  });
}

/** @param {Page} page @param {string} name */
export async function screenshot(page, name, fullPage = false) {
  mkdirSync(repository("target/screenshots"), { recursive: true });
  writeFileSync(repository(`target/screenshots/${name}.png`), await page.screenshot({ fullPage }));
}

/** Where a point of the world is on the screen, by the camera in the URL. @param {Page} page @param {number} x @param {number} y */
export async function onScreen(page, x, y) {
  await page.waitForFunction(() => location.hash);
  const [centreX, centreY, scale] = (await page.evaluate(() => location.hash))
    .slice(1)
    .split(",")
    .map(Number);
  const box = await (await page.$("#map"))?.boundingBox();
  assert(box);
  return {
    x: box.x + box.width / 2 + (x - centreX) * scale,
    y: box.y + box.height / 2 + (y - centreY) * scale,
  };
}

/** How bright a canvas is in all, and how many colours fill much of it. @param {Page} page @param {string} selector */
export function pixels(page, selector) {
  return page.$eval(selector, async (element) => {
    await new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted)));
    const canvas = /** @type {HTMLCanvasElement} */ (element);
    const data =
      canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? new Uint8Array();
    const counts = new Map();
    let light = 0;
    for (const colour of new Uint32Array(data.buffer)) {
      counts.set(colour, (counts.get(colour) ?? 0) + 1);
      light += (colour & 0xff) + ((colour >>> 8) & 0xff) + ((colour >>> 16) & 0xff);
    }
    return { light, colours: [...counts.values()].filter((count) => count > 100).length };
  });
}

/** The controls and headings that cover each other, or that reach past the screen's edge. @param {Page} page */
export function overlaps(page) {
  return page.$$eval("button, input, select, h1, h2, #clock, #pulse, #map-note, #map-facts span", (all) => {
    const shown = all.flatMap((element) => {
      let { left, top, right, bottom } = element.getBoundingClientRect();
      // What has been scrolled out of sight covers nothing.
      for (let box = element.parentElement; box && box !== document.body; box = box.parentElement) {
        if (getComputedStyle(box).overflow === "visible") continue;
        const edge = box.getBoundingClientRect();
        [left, top] = [Math.max(left, edge.left), Math.max(top, edge.top)];
        [right, bottom] = [Math.min(right, edge.right), Math.min(bottom, edge.bottom)];
      }
      // Rows pass beneath a table's heading.
      const isSeen = right > left && bottom > top && !element.closest("#rows tbody");
      return isSeen ? [{ name: element.id || element.textContent, left, top, right, bottom }] : [];
    });
    return shown.flatMap((one, at) => [
      ...(one.right > innerWidth || one.left < 0 ? [`${one.name} is off the screen`] : []),
      ...shown
        .slice(at + 1)
        .filter((other) => Math.min(one.right, other.right) - Math.max(one.left, other.left) > 1)
        .filter((other) => Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top) > 1)
        .map((other) => `${one.name} covers ${other.name}`),
    ]);
  });
}

/** A pack of example mods, by name, and of the mods in these files. @param {Pick<TestContext, "after">} test @param {string[]} mods @param {Record<string, string>} files */
export function packOf(test, mods, files = {}) {
  const folder = (/** @type {string} */ name) =>
    `${name}/mod.toml` in files ? name : repository(`example-mods/${name}`);
  const pace = mods[0] === "factory" ? "steps_per_second = 60" : "";
  const lines = mods.map((name) => `${name} = { path = ${JSON.stringify(folder(name))} }`);
  return scratch(test, {
    ...files,
    "pack.toml": ["[pack]", `name = "${mods[0]}"`, pace, "[mods]", ...lines].join("\n"),
  });
}

/**
 * Gives an address on loopback that leads to `address`, and delays all that passes in either direction.
 * @param {Pick<TestContext, "after">} test @param {string} address @param {number} delayMs
 */
export async function delayed(test, address, delayMs) {
  const relay = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: "127.0.0.1", port: Number(address.split(":")[1]), noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("data", (bytes) => setTimeout(() => to.write(bytes), delayMs));
      from.on("close", () => setTimeout(() => to.destroy(), delayMs));
      // The end of either program resets its socket, which then closes.
      from.on("error", () => {});
    }
  }).listen(0, "127.0.0.1");
  test.after(() => relay.close());
  await once(relay, "listening");
  return `127.0.0.1:${/** @type {{port: number}} */ (relay.address()).port}`;
}
