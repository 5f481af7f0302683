/** @import { Operator } from "../operator.js" */

const pollMs = 40;
const deadZone = 0.15;
/** In the standard layout: B on an Xbox pad, the circle on a PlayStation's. */
const stopButton = 1;

/** @param {number | undefined} axis */
const beyondDeadZone = (axis = 0) => (Math.sign(axis) * Math.max(0, Math.abs(axis) - deadZone)) / (1 - deadZone);

/**
 * Reports a gamepad's sticks. One must be seen at rest before it drives: when it is plugged in, and after every stop.
 * @param {Operator} operator
 * @param {(forward: number, right: number, sideways: number) => void} onSticks
 */
export function followGamepad(operator, onSticks) {
  let [isArmed, wasStopping] = [false, false];
  operator.onLetGo(() => (isArmed = false));
  const timer = setInterval(() => {
    // Browsers offer gamepads only to pages on localhost or HTTPS.
    const gamepad = navigator.getGamepads?.().find((one) => one?.connected);
    const isStopping = Boolean(gamepad?.buttons[stopButton]?.pressed);
    if (isStopping && !wasStopping) operator.session.stop("halt");
    wasStopping = isStopping;
    // In other layouts the third axis is often a trigger, which rests at -1.
    const [right, back, sideways] = [gamepad?.axes[0], gamepad?.axes[1], gamepad?.mapping === "standard" ? gamepad.axes[2] : 0].map(beyondDeadZone);
    isArmed = Boolean(gamepad) && document.hasFocus() && (isArmed || (!right && !back && !sideways));
    if (isArmed) onSticks(-back, right, sideways);
    else onSticks(0, 0, 0);
  }, pollMs);
  operator.until.addEventListener("abort", () => clearInterval(timer));
}
