/** @import { Operator } from "../operator.js" */

const pollMs = 40;
const deadZone = 0.15;
/** In the standard layout: B on an Xbox pad, the circle on a PlayStation's. */
const stopButton = 1;

/** @param {number | undefined} axis */
const beyondDeadZone = (axis = 0) => (Math.sign(axis) * Math.max(0, Math.abs(axis) - deadZone)) / (1 - deadZone);

/** Browsers offer gamepads only to pages on localhost or HTTPS. */
const connected = () => navigator.getGamepads?.().find((one) => one?.connected);

/** @param {() => void} stop is called at each press of the stop button */
export function followStopButton(stop) {
  let wasPressed = false;
  setInterval(() => {
    const isPressed = Boolean(connected()?.buttons[stopButton]?.pressed);
    if (isPressed && !wasPressed) stop();
    wasPressed = isPressed;
  }, pollMs);
}

/**
 * Reports a gamepad's sticks. One must be seen at rest before it drives: when it is plugged in, and after every stop.
 * @param {Operator} operator
 * @param {(forward: number, right: number, sideways: number) => void} onSticks
 */
export function followGamepad(operator, onSticks) {
  let isArmed = false;
  operator.onLetGo(() => (isArmed = false));
  const timer = setInterval(() => {
    const gamepad = connected();
    // In other layouts the third axis is often a trigger, which rests at -1.
    const [right, back, sideways] = [gamepad?.axes[0], gamepad?.axes[1], gamepad?.mapping === "standard" ? gamepad.axes[2] : 0].map(beyondDeadZone);
    isArmed = Boolean(gamepad) && document.hasFocus() && (isArmed || (!right && !back && !sideways));
    if (isArmed) onSticks(-back, right, sideways);
    else onSticks(0, 0, 0);
  }, pollMs);
  operator.until.addEventListener("abort", () => clearInterval(timer));
}
