// What the console's scenes share. Each is run as: node SCENE.js CHROMIUM URL
// With CONSOLE_SHOTS set to a folder, they leave screenshots there.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const patienceMs = 30_000;
const sizes = { laptop: { width: 1366, height: 768 }, tablet: { width: 820, height: 1180 }, "tablet-wide": { width: 1024, height: 768 } };
const [executablePath, base] = process.argv.slice(2);
export { base };

export async function until(what, holds) {
  for (const deadline = Date.now() + patienceMs; !(await holds()); await sleep(50)) assert.ok(Date.now() < deadline, `never: ${what}`);
}

export async function step(name, work) {
  const began = Date.now();
  await work();
  console.log(`ok ${name} (${Date.now() - began} ms)`);
}

/** Runs a scene, and fails it for any script error, breach of the page's policy or request to another host. */
export async function inBrowser(scene) {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const faults = [];
  try {
    const context = await browser.newContext({ viewport: sizes.laptop });
    context.setDefaultTimeout(patienceMs);
    context.on("weberror", (fault) => faults.push(fault.error().stack));
    context.on("console", (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
    context.on("request", (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || faults.push(request.url()));
    await scene(context);
  } finally {
    await browser.close();
    faults.forEach((fault) => console.error(fault));
  }
  assert.deepEqual(faults, []);
}

/** Lists the hri_command and hri_halt messages that a page sends from now on. */
export function commandsOf(page) {
  const sent = [];
  page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => /"op":"hri_(command|halt)"/.test(payload) && sent.push(JSON.parse(payload))));
  return sent;
}

export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();

export const outcome = (page, title, status) => page.locator("#outcomes li").filter({ hasText: title }).filter({ has: page.locator(`.tag.${status}`) }).first().waitFor();

/** Wants the stop button in sight at each size, even when scrolled, and nothing wider than the page. */
export async function checkSizes(page, name) {
  for (const [size, viewport] of Object.entries(sizes).reverse()) {
    await page.setViewportSize(viewport);
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    assert.ok(await page.locator("#stop").evaluate((stop) => {
      const { x, y, width, height } = stop.getBoundingClientRect();
      return stop.contains(document.elementFromPoint(x + width / 2, y + height / 2)) && document.documentElement.scrollWidth <= innerWidth;
    }), `the stop button is hidden, or the page overflows, on a ${size}`);
    await page.evaluate(() => scrollTo(0, 0));
    if (process.env.CONSOLE_SHOTS) await page.screenshot({ path: `${process.env.CONSOLE_SHOTS}/${name}-${size}.png` });
  }
}
