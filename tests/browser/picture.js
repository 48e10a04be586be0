// Takes the README's picture: `node tests/browser/picture.js`, and then
// `pngquant --force --output docs/inspector.png target/screenshots/inspector.png`.

import { launch, onScreen, open, packOf, repository, screenshot, sees, view } from "./harness.js";

/** @type {(() => unknown)[]} */
const endings = [];
const run = { after: (/** @type {any} */ ending) => endings.unshift(ending) };
const browser = await launch();
try {
  const pack = packOf(run, ["factory", "factory-circuits", "rate-calculator"]);
  const commands = repository("example-mods/packs/factory/commands.jsonl");
  const { url } = await view(run, pack, "--commands", commands, "--speed", "240");
  const page = await open(run, browser, `${url}#-5,-3,17`);
  await page.setViewport({ width: 1500, height: 940 });
  await sees(page, "#messages", "factory.set_recipe");
  await page.select("#speed", "60");
  await page.click("#dim");
  await page.click("#actions [value='rate-calculator.measure']");
  await page.waitForSelector("#tool-hint:not([hidden])");
  const [from, to] = [await onScreen(page, 0, -7), await onScreen(page, -15, -16)];
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y);
  await page.mouse.up();
  await sees(page, "#windows", "at full speed");
  const { x, y } = await onScreen(page, -2, -9);
  await page.mouse.click(x, y);
  await sees(page, "#attached", "Each craft");
  await sees(page, "#referrers", "factory.inserter");
  await screenshot(page, "inspector");
} finally {
  for (const ending of endings) await ending();
  await browser.close();
}
