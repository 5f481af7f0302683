// Holding things down, by pointer and by key.

import { clamp, make } from "../dom.js";

/** @import { Operator } from "../operator.js" */

/**
 * Follows one pointer from its press on an element until it ends, however that happens.
 * @param {Operator} operator
 * @param {HTMLElement} element
 * @param {{may: () => boolean, move: (event: PointerEvent) => void, end: () => void}} handlers
 */
function followPointer(operator, element, { may, move, end }) {
  /** @type {number | null} */
  let pointer = null;
  const drop = () => {
    if (pointer === null) return;
    pointer = null;
    end();
  };
  element.onpointerdown = (event) => {
    if (event.button !== 0 || pointer !== null || !may()) return;
    element.setPointerCapture((pointer = event.pointerId));
    move(event);
  };
  element.onpointermove = (event) => event.pointerId === pointer && move(event);
  element.onpointerup = element.onpointercancel = (event) => event.pointerId === pointer && drop();
  element.addEventListener("lostpointercapture", (event) => event.pointerId === pointer && drop());
  element.oncontextmenu = (event) => event.preventDefault();
  operator.onLetGo(drop);
}

/**
 * Makes a square that gives a pointer's place in it, from -1 to 1 rightwards and upwards.
 * @param {Operator} operator
 * @param {string} className
 * @param {{may: () => boolean, move: (x: number, y: number) => void, end: () => void}} handlers
 */
export function pad(operator, className, { may, move, end }) {
  const knob = make("span", { className: "knob" });
  const element = make("div", { className: `pad ${className}` }, knob);
  // The knob's centre travels this share of the pad.
  const travel = 0.72;
  /** @param {number} offset @param {number} size */
  const share = (offset, size) => clamp(((offset / size) * 2 - 1) / travel, -1, 1);
  followPointer(operator, element, {
    may, end,
    move({ clientX, clientY }) {
      const box = element.getBoundingClientRect();
      move(share(clientX - box.left, box.width), -share(clientY - box.top, box.height));
    },
  });
  /** @param {number} x @param {number} y */
  const show = (x, y) => Object.assign(knob.style, { left: `${50 + x * 50 * travel}%`, top: `${50 - y * 50 * travel}%` });
  return { element, show };
}

/**
 * Makes a button that acts for as long as a pointer, Space or Enter holds it.
 * @param {Operator} operator
 * @param {string} label
 * @param {() => void} down
 * @param {() => void} up
 */
export function holdButton(operator, label, down, up) {
  const element = make("button", { type: "button", className: "hold" }, label);
  followPointer(operator, element, { may: () => !element.matches(":disabled"), move: down, end: up });
  element.onkeydown = (event) => {
    if ((event.key === " " || event.key === "Enter") && !event.repeat) down();
  };
  element.onkeyup = element.onblur = up;
  return element;
}
