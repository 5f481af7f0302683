// A study whose every text is markup, with every kind of widget, behind tokens and a link that breaks.

import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { isDeepStrictEqual } from "node:util";
import { base, checkSizes, commandsOf, inBrowser, outcome, press, step, until } from "./console_kit.js";

const markup = "<img src=x onerror=alert(1)>";

// The page reaches the bridge through this relay, so that the link can be cut.
const sockets = new Set();
let isCut = false;
const relay = net.createServer((page) => {
  if (isCut) return page.destroy();
  const bridge = net.connect(new URL(base).port, "127.0.0.1");
  for (const [from, to] of [[page, bridge], [bridge, page]]) {
    sockets.add(from);
    from.on("error", () => {}).on("close", () => to.destroy()).pipe(to);
  }
}).listen(0, "127.0.0.1").unref();
await once(relay, "listening");
const address = `http://127.0.0.1:${relay.address().port}/`;

await inBrowser(async (context) => {
  const page = await context.newPage();
  const sent = commandsOf(page);
  let acknowledged = false;
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => (acknowledged ||= /"status":"succeeded".*"kind":"drive"/.test(payload))));
  const sends = (kind, value) => until(`${kind} ${JSON.stringify(value)} is sent`,
    () => sent.some((command) => command.kind === kind && isDeepStrictEqual(command.value, value)));

  await step("shows an observer a console that is read only, and hides the token", async () => {
    await page.goto(`${address}?study=lab&token=observer-token-for-the-test`);
    await page.getByText("Read only").waitFor();
    assert.equal(page.url(), `${address}?study=lab`);
    await page.locator(".pad.round").click({ position: { x: 30, y: 60 }, force: true });
    await page.keyboard.press("w");
    assert.ok(await page.locator("#stop").isDisabled());
    assert.deepEqual(sent, []);
  });

  await step("asks for a token until it is given a good one", async () => {
    await page.evaluate(() => sessionStorage.clear());
    await page.reload();
    await page.getByLabel("Token").fill("wrong");
    await press(page, "Connect");
    await page.locator("#sign-in .problem", { hasText: "token" }).waitFor();
    await page.getByLabel("Token").fill("wizard-token-for-the-test");
    await press(page, "Connect");
    await page.locator("#who", { hasText: "wizard" }).waitFor();
  });

  await step("shows markup as text, and sends a form's values with their types", async () => {
    const row = page.locator(".action", { hasText: markup });
    await row.locator("summary").click();
    await row.getByLabel("Count").fill("3");
    await row.getByLabel("Loud").selectOption("true");
    await row.getByLabel("Words").fill(JSON.stringify([markup]));
    await press(row, "Dry run");
    await outcome(page, `4 false ${markup}`, "succeeded");
    await page.getByRole("heading", { name: markup }).nth(1).waitFor();
    assert.equal(await page.locator("main img").count(), 0);
  });

  await step("has a control for each kind of command", async () => {
    await press(page, "Red");
    await sends("actuator", { name: "lights", value: { r: 255, g: 0, b: 0 } });
    await page.getByRole("button", { name: "Hold to sound" }).press("Space");
    await sends("actuator", { name: "horn", value: null });
    await page.getByLabel("Zoom").press("End");
    await sends("ptz", { zoom: 4 });
    await press(page, "Happy");
    await sends("display", { face: "happy" });
    await page.getByRole("img", { name: "picture" }).press("Enter");
    await sends("point", { x: 0.5, y: 0.5 });
    await page.keyboard.down("g");
    await until("a held button is repeated", () => sent.filter(({ value }) => value?.state === "down").length > 2);
    await page.keyboard.up("g");
    await sends("button", { name: "grip", state: "up" });
    await page.getByText("Lamp: no action is bound to it").waitFor();
    await checkSizes(page, "study");
  });

  await step("sends nothing that was held or pressed while the link was down", async () => {
    await page.keyboard.down("q");
    await sends("drive", { x: 0, y: 0.3, rotation: 0 });
    await until("the robot has it", () => acknowledged);
    isCut = true;
    // It goes silent, as Wi-Fi does, and closes only after the page has noticed.
    sockets.forEach((socket) => socket.unpipe());
    await page.getByText("No connection", { exact: true }).waitFor();
    sockets.forEach((socket) => socket.destroy());
    sent.length = 0;
    await page.keyboard.down("w");
    await page.keyboard.press("g");
    isCut = false;
    await page.locator("#link", { hasText: /\d+ ms/ }).waitFor();
    await page.keyboard.down("q");
    await press(page, "Happy");
    await sends("display", { face: "happy" });
    assert.equal(sent.length, 1);
  });

  await step("stops by gamepad a robot that has no drive, over HTTP when the websocket breaks under it", async () => {
    await page.goto(`${address}?study=other`);
    await page.locator("#link", { hasText: /\d+ ms/ }).waitFor();
    await page.evaluate(() => {
      const { send } = WebSocket.prototype;
      WebSocket.prototype.send = function (text) { text.includes("hri_halt") ? this.close() : send.call(this, text); };
      navigator.getGamepads = () => [{ connected: true, axes: [], buttons: [{}, { pressed: true }] }];
    });
    await outcome(page, "Stop", "succeeded");
  });

  await step("converts the encodings that cameras use", async () => {
    const converted = await page.evaluate(async () => {
      const { pixelsOf } = await import("/console/widgets/pixels.js");
      return Object.entries({ bgr8: [3, 2, 1, 0, 0, 0], mono8: [9, 0], mono16: [0, 7, 0, 0], yuv422_yuy2: [76, 85, 76, 255], yuv422: [128, 50, 128, 60] })
        .map(([encoding, data]) => [...pixelsOf({ width: 2, height: 1, step: data.length, encoding, is_bigendian: 0, data }).data.slice(0, 3)]);
    });
    assert.deepEqual(converted, [[1, 2, 3], [9, 9, 9], [7, 7, 7], [254, 0, 0], [50, 50, 50]]);
  });
});
