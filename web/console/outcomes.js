import { brief, button, fill, find, make, titleOf } from "./dom.js";

/** @import { Result } from "./types.js" */

const list = find("#outcomes ol", HTMLOListElement);
const mostKept = 50;

/** @param {string} status */
export const statusChip = (status) => make("span", { className: `tag ${status}` }, titleOf(status));

/**
 * Shows a command that is under way.
 * @param {string} title
 * @param {() => void} [cancel]
 */
export function showOutcome(title, cancel) {
  const name = make("strong", {}, title);
  const head = make("div", { className: "row" }, name, cancel && button("Cancel", cancel, "small"), statusChip("running"));
  const detail = make("p", { className: "hint", ariaLive: "off" });
  const entry = make("li", { className: "running" }, head, detail);
  list.prepend(entry);
  [...list.querySelectorAll(":scope > :not(.running)")].slice(mostKept).forEach((old) => old.remove());
  return {
    /** @param {unknown} values */
    progress(values) {
      detail.textContent = brief(values);
    },
    /** @param {Result} result */
    finish({ status, error, warnings = [], values, duration_ms: ms }) {
      entry.className = "";
      const took = ms !== undefined && make("span", { className: "figure" }, ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
      fill(head, name, took, statusChip(status));
      fill(entry, head, error && make("p", { className: status === "canceled" ? "hint" : "problem" }, error.message),
        ...warnings.map((warning) => make("p", { className: "caution" }, warning)),
        brief(values) && make("details", {}, make("summary", { className: "hint" }, brief(values)), make("pre", {}, JSON.stringify(values, null, 1))));
    },
  };
}

/** @type {{text: string, entry: Element | null}} */
let lastComplaint = { text: "", entry: null };

/**
 * Shows a failure, unless it is already on top: a held control fails many times a second.
 * @param {string} title
 * @param {Result} result
 */
export function complain(title, { status, error }) {
  const text = `${title} ${error?.code || error?.message}`;
  if (text === lastComplaint.text && list.firstElementChild === lastComplaint.entry) return;
  showOutcome(title).finish({ status, error });
  lastComplaint = { text, entry: list.firstElementChild };
}

/** @param {string} title @param {string} message */
export const refuse = (title, message) => complain(title, { status: "rejected", error: { code: "", message } });
