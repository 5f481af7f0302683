import { brief, fill, make, titleOf } from "./dom.js";
import { statusChip } from "./outcomes.js";

/**
 * @typedef {object} TrialEvent
 * @property {string} kind
 * @property {number} received_s
 * @property {string} [client]
 * @property {string} [op]
 * @property {string} [action]
 * @property {string} [label]
 * @property {string} [status]
 * @property {any} [parameters]
 */

const mostRows = 500;
/** Like commands with less than this between them are one gesture of the wizard's. */
const burstSeconds = 1;

/** @param {number} seconds */
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** @param {TrialEvent} event @returns {[string, string]} */
function describe({ kind, op = "", action = "", label = "", client = "", parameters }) {
  switch (kind) {
    case "mark": return [label, ""];
    case "command": {
      if (op !== "hri_command") return [titleOf(action || op.replace("hri_", "")), brief(parameters)];
      const { name, ...value } = parameters?.value ?? {};
      return [titleOf(String(name ?? action)), brief(value.text ?? value.value ?? value)];
    }
    case "connect":
    case "disconnect": return [titleOf(kind), client];
    default: return [titleOf(kind), action];
  }
}

/** A trial's events, newest first. It keeps those that the bridge's short memory has dropped. */
export class Timeline {
  element = make("ol", { className: "scroll timeline", tabIndex: 0, ariaLabel: "Timeline" });
  /** @type {Set<string>} */
  #seen = new Set();
  #burst = { key: "", at: 0, count: 0, counter: make("span") };

  clear() {
    this.#burst.key = "";
    fill(this.element);
  }

  /** @param {TrialEvent[]} latest */
  add(latest) {
    const keys = latest.map(({ kind, received_s: at, client }) => `${kind} ${at} ${client}`);
    latest.forEach((event, index) => this.#seen.has(keys[index]) || this.#show(event));
    this.#seen = new Set(keys);
    while (this.element.children.length > mostRows) this.element.lastChild?.remove();
  }

  /** @param {TrialEvent} event */
  #show(event) {
    const { kind, op, action, client, status, received_s: at } = event;
    const isHeld = op === "publish" || (op === "hri_command" && action !== "say" && action !== "display");
    const key = isHeld ? `${kind} ${client} ${action} ${status} ${action === "button" && event.parameters?.value?.name}` : "";
    if (key && key === this.#burst.key && at - this.#burst.at < burstSeconds) {
      this.#burst.at = at;
      this.#burst.counter.textContent = `×${++this.#burst.count}`;
      return;
    }
    this.#burst = { key, at, count: 1, counter: make("span", { className: "figure" }) };
    const [title, detail] = describe(event);
    this.element.prepend(make("li", { className: kind }, make("span", { className: "figure" }, clock(at)),
      make("span", { className: "what" }, make("strong", {}, title), " ", make("span", { className: "hint" }, detail)),
      this.#burst.counter, status && status !== "succeeded" && statusChip(status)));
  }
}
