// A web app: it learns where the bridge is, and what /chatter is called there, from its own URL.

const KEPT = 20;
const TYPE = "std_msgs/msg/String";

const query = new URLSearchParams(location.search);
const data = JSON.parse(query.get("interaction_data") ?? "{}");
const topic = data.remappings?.["/chatter"] ?? "/chatter";
const address = data.parameters?.rosbridge_address ?? location.hostname;
const port = data.parameters?.rosbridge_port ?? location.port;

const bridge = new URL(`${location.protocol === "https:" ? "wss" : "ws"}://${address}:${port}/`);
for (const name of ["study", "token"]) {
  const value = query.get(name);
  if (value) bridge.searchParams.set(name, value);
}

const [heading, state, messages] = ["h1", "#status", "#messages"].map(
  (selector) => /** @type {HTMLElement} */ (document.querySelector(selector)),
);
document.title = heading.textContent = data.display_name ?? data.name ?? "Listener";

/** @param {{data: string}} message */
function show(message) {
  messages.prepend(Object.assign(document.createElement("li"), { textContent: message.data }));
  messages.children[KEPT]?.remove();
}

/** @param {string} client */
function showConnected(client) {
  state.textContent = `Listening to ${topic} on ${bridge.host} with ${client}.`;
}

function showClosed() {
  state.textContent = `Not connected to ${bridge.host}. If the bridge uses tokens, add &token=… to this page's address.`;
}

const { ROSLIB } = /** @type {any} */ (globalThis);
if (ROSLIB) {
  const ros = new ROSLIB.Ros({ url: bridge.href });
  ros.on("connection", () => showConnected("roslib"));
  ros.on("close", showClosed);
  new ROSLIB.Topic({ ros, name: topic, messageType: TYPE }).subscribe(show);
} else {
  // roslib.min.js is not beside the page. This is what it would send.
  const socket = new WebSocket(bridge);
  socket.onopen = () => {
    showConnected("a plain websocket");
    socket.send(JSON.stringify({ op: "subscribe", topic, type: TYPE }));
  };
  socket.onclose = showClosed;
  socket.onmessage = (event) => {
    const frame = JSON.parse(event.data);
    if (frame.op === "publish") show(frame.msg);
  };
}
