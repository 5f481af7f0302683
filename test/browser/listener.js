// Opens the example listener, and prints what it shows once it has heard two messages.
// Usage: node listener.js CHROMIUM URL [ROSLIB_SCRIPT]

import { chromium } from "playwright-core";

const [executablePath, url, roslib] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
try {
  const page = await browser.newPage();
  /** @type {string[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  const hosts = new Set();
  page.on("request", (request) => hosts.add(new URL(request.url()).host));
  // Whether the bridge has roslib depends on how it was built.
  await page.route("**/roslib.min.js", (route) => route.fulfill(roslib ? { path: roslib } : { status: 404 }));

  await page.goto(url);
  await page.locator("#messages li").nth(1).waitFor();
  console.log(JSON.stringify({
    title: await page.title(),
    status: await page.locator("#status").textContent(),
    messages: await page.locator("#messages li").allTextContents(),
    hosts: [...hosts],
    errors,
  }));
} finally {
  await browser.close();
}
