// Takes the README's picture: `node tests/browser/picture.js`, and then
// `pngquant --force --output docs/inspector.png target/screenshots/inspector.png`.

import { launch, onScreen, open, repository, screenshot, sees, view } from "./harness.js";

/** @type {(() => unknown)[]} */
const endings = [];
const run = { after: (/** @type {any} */ ending) => endings.unshift(ending) };
const browser = await launch();
try {
  const pack = repository("example-mods/packs/factory");
  const { url } = await view(
    run,
    pack,
    "--commands",
    `${pack}/commands.jsonl`,
    "--speed",
    "240",
    "--set",
    "factory.wave=12",
  );
  const page = await open(run, browser, `${url}#7,0.4,20`);
  await page.setViewport({ width: 1360, height: 940 });
  await sees(page, "#messages", "factory.set_mode");
  await page.select("#speed", "60");
  const { x, y } = await onScreen(page, -2, -9);
  await page.mouse.click(x, y);
  await page.click("#dim");
  const isUnderAttack = async () => {
    const api = await import(`${location.pathname}api.js`);
    const { rows } = await api.rows("factory.bug", 0);
    const positions = rows.map((/** @type {{values: {x: number, y: number}[]}} */ row) => row.values[0]);
    const near = positions.filter((/** @type {{x: number, y: number}} */ { x, y }) => x < 27 && y < 9);
    return near.length >= 4 && api.order("pause");
  };
  await page.waitForFunction(isUnderAttack, { polling: 30 });
  await sees(page, "#pulse", "paused");
  await screenshot(page, "inspector");
} finally {
  for (const ending of endings) await ending();
  await browser.close();
}
