// Transforms for the plugins in this folder: an action's parameters go in, and its message comes out.

/**
 * Head angles that face a point given in metres from the head: ahead, to the left and upwards.
 * @param {{ahead: number, left: number, up: number, speed: number}} parameters
 */
function lookAtPoint({ ahead, left, up, speed }) {
  /** @type {(limit: number, angle: number) => number} */
  const within = (limit, angle) => Math.max(-limit, Math.min(limit, angle));
  const yaw = Math.atan2(left, ahead);
  // A positive pitch looks down.
  const pitch = Math.atan2(-up, Math.hypot(ahead, left));
  return { joint_names: ["HeadYaw", "HeadPitch"], joint_angles: [within(2, yaw), within(0.5, pitch)], speed };
}
