// What the scripts share. TestRosbridgeServesRealRoslib runs them, and plays the robot.
import process from 'node:process';

export const url = process.env.BRIDGE_URL;

/** Bounds each test. A passing one never spends it. */
export const patience = { timeout: 30_000 };

/** Resolves with an emitter's next event. */
export const next = (emitter, event) => new Promise((resolve) => emitter.once(event, resolve));

/** Connects for the length of a test. */
export async function connect(t, roslib) {
  const ros = new roslib.Ros({ url });
  t.after(() => ros.close());
  await next(ros, 'connection');
  return ros;
}

/** Resolves with the first message on a topic that is wanted. */
export const hear = (topic, wanted = () => true) =>
  new Promise((resolve) => topic.subscribe((message) => wanted(message) && resolve(message)));

/** Turns a method that ends in a callback and a failure callback into a promise. */
export const ask = (target, method, ...args) =>
  new Promise((resolve, reject) => target[method](...args, resolve, (cause) => reject(new Error(cause))));

/** Resolves once the bridge has handled all that a client sent. */
export const sync = (ros) => ask(ros, 'getNodes');
