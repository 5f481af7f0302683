// Speech and the display.

import { button, form, make, titleOf } from "../dom.js";
import { refuse } from "../outcomes.js";

/** @import { Operator } from "../operator.js" */

const mostRemembered = 3;
const mostImageBytes = (49152 / 4) * 3;

/**
 * A line of text to send. It is not cut to length: the bridge refuses one that is too long, and it stays to be edited.
 * @param {string} verb
 * @param {string} prompt
 * @param {boolean} available
 * @param {(text: string) => Promise<boolean>} send
 */
function textForm(verb, prompt, available, send) {
  const input = make("input", { required: true, placeholder: prompt, ariaLabel: prompt, autocomplete: "off", disabled: !available });
  return form("row", async () => {
    const text = input.value;
    if ((await send(text)) && input.value === text) input.value = "";
  }, input, make("button", { className: "primary", disabled: !available }, verb));
}

/** @param {Operator} operator */
export function speech(operator) {
  const recent = make("div", { className: "recent" });
  /** @param {string} text */
  async function say(text) {
    const wasSaid = await operator.send(`Say “${text}”`, "say", { text });
    if (wasSaid && ![...recent.children].some((again) => again.textContent === text)) {
      recent.prepend(Object.assign(button(text, () => say(text), "small"), { title: "Say it again" }));
      recent.children[mostRemembered]?.remove();
    }
    return wasSaid;
  }
  return [textForm("Say", "What the robot says", Boolean(operator.control("say")?.available), say), recent];
}

/** @param {Operator} operator */
export function display(operator) {
  const { modes = [], faces = [] } = operator.robot.profile.commands.display ?? {};
  /** @param {string} mode */
  const has = (mode) => Boolean(operator.control("display", mode)?.available);
  const file = make("input", { type: "file", accept: "image/png", disabled: !has("image_png_b64") });
  file.onchange = async () => {
    const chosen = file.files?.[0];
    if (chosen && chosen.size > mostImageBytes) {
      refuse(`Show ${chosen.name}`, `the picture has ${chosen.size} bytes, and the limit is ${mostImageBytes}`);
    } else if (chosen) {
      operator.send(`Show ${chosen.name}`, "display", { image_png_b64: btoa(String.fromCharCode(...new Uint8Array(await chosen.arrayBuffer()))) });
    }
    file.value = "";
  };
  /** @type {Record<string, HTMLElement>} */
  const parts = {
    text: textForm("Show", "What the display shows", has("text"), (text) => operator.send(`Show “${text}”`, "display", { text })),
    face: make("fieldset", { className: "buttons", disabled: !has("face") },
      ...faces.map((face) => button(titleOf(face), () => operator.send(`Face: ${face}`, "display", { face })))),
    image_png_b64: make("label", {}, "Picture", file),
  };
  return modes.map((mode) => parts[mode]);
}
