import { make } from "../dom.js";

const staleMs = 3000;

/**
 * A canvas that says when it is out of date: a frozen picture looks like a robot standing still.
 * @param {string} what such as "picture"
 * @param {string | undefined} topic
 */
export function liveView(what, topic) {
  const canvas = make("canvas", { role: "img", ariaLabel: `The robot's ${what}` });
  const notice = make("p", { className: "notice" }, `No ${what} yet${topic ? ` on ${topic}` : ""}`);
  let timer = 0;
  /** @param {string} text */
  const warn = (text) => Object.assign(notice, { hidden: false, textContent: text });
  return {
    canvas, warn,
    context: /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")),
    element: make("div", { className: "view" }, canvas, notice),
    markFresh() {
      notice.hidden = true;
      clearTimeout(timer);
      timer = setTimeout(() => warn(`This ${what} is out of date`), staleMs);
    },
  };
}
