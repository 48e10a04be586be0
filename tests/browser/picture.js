// Takes the README's picture: `node tests/browser/picture.js`, and then
// `pngquant --force --output docs/inspector.png target/screenshots/inspector.png`.

import { launch, onScreen, open, repository, screenshot, sees, view } from "./harness.js";

/** @type {(() => unknown)[]} */
const endings = [];
const run = { after: (/** @type {any} */ ending) => endings.unshift(ending) };
const browser = await launch();
try {
  const pack = repository("example-mods/packs/factory");
  const { url } = await view(run, pack, "--commands", `${pack}/commands.jsonl`, "--speed", "240");
  const page = await open(run, browser, `${url}#7,-1.5,18.5`);
  await sees(page, "#messages", "factory.set_mode");
  await page.select("#speed", "60");
  const { x, y } = await onScreen(page, -2, -9);
  await page.mouse.click(x, y);
  await page.click("#dim");
  await sees(page, "#moment", process.argv[2] ?? "0:00:51");
  await screenshot(page, "inspector");
} finally {
  for (const ending of endings) await ending();
  await browser.close();
}
