import { messageOf } from "../dom.js";
import { pixelsOf } from "./pixels.js";
import { liveView } from "./view.js";

/** @import { Operator } from "../operator.js" */

const frameGapMs = 66;

/** @param {Operator} operator */
export function camera(operator) {
  const topic = operator.robot.topics.camera;
  const { canvas, context, element, markFresh, warn } = liveView("picture", topic?.name);
  let isDecoding = false;
  operator.session.sensors.subscribe(topic, frameGapMs, operator.until, async (image) => {
    if (isDecoding) return;
    isDecoding = true;
    try {
      const bitmap = await createImageBitmap("format" in image ? new Blob([image.data]) : pixelsOf(image));
      Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
      context.drawImage(bitmap, 0, 0);
      bitmap.close();
      markFresh();
    } catch (error) {
      warn(messageOf(error));
    }
    isDecoding = false;
  });

  if (operator.control("point")?.available) {
    /** @param {number} x @param {number} y */
    const point = (x, y) => operator.may("point") && Math.min(x, y) >= 0 && Math.max(x, y) <= 1 && operator.send("Point", "point", { x, y });
    Object.assign(canvas, { className: "pointable", tabIndex: 0 });
    canvas.addEventListener("keydown", (event) => event.key === "Enter" && point(0.5, 0.5));
    canvas.onclick = ({ offsetX, offsetY }) => {
      // The picture keeps its shape inside the canvas's box.
      const scale = Math.min(canvas.clientWidth / canvas.width, canvas.clientHeight / canvas.height);
      point(0.5 + (offsetX - canvas.clientWidth / 2) / (canvas.width * scale), 0.5 + (offsetY - canvas.clientHeight / 2) / (canvas.height * scale));
    };
  }
  return [element];
}
