import { decode } from "./cbor.js";
import { Cell } from "./cell.js";

/** @import { Result, Topic } from "./types.js" */

const retryMs = 1000;
const connectingMs = 5000;

/** @param {string} status @param {string} message @returns {Result} */
const unanswered = (status, message) => ({ status, error: { code: "disconnected", message } });

/** A websocket that reconnects by itself. What cannot be sent at once is refused, and never sent later. */
export class Link {
  isOpen = new Cell(false);
  /** @type {WebSocket | null} */
  #socket = null;
  #lastId = 0;
  #timer = 0;
  #url;
  /** @type {Map<string, {resolve: (answer: any) => void, onFeedback?: (values: unknown) => void}>} */
  #waiting = new Map();
  /** @type {Map<string, {topic: Topic, throttleMs: number, onMessage: (message: any) => void}>} */
  #subscriptions = new Map();

  /** @param {() => URL} url */
  constructor(url) {
    this.#url = url;
    this.#connect();
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(this.#url()));
    socket.binaryType = "arraybuffer";
    this.#timer = setTimeout(() => this.restart(), connectingMs);
    socket.onopen = () => {
      clearTimeout(this.#timer);
      for (const id of this.#subscriptions.keys()) this.#sendSubscribe(id);
      this.isOpen.set(true);
    };
    socket.onmessage = ({ data }) => this.#receive(typeof data === "string" ? JSON.parse(data) : decode(data));
    socket.onclose = () => this.restart();
  }

  /** Gives the connection up without waiting for a goodbye, which a dead link never brings. */
  restart() {
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#socket = null;
    this.isOpen.set(false);
    for (const { resolve } of this.#waiting.values()) resolve(unanswered("failed", "the connection was lost before the outcome came"));
    this.#waiting.clear();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#connect(), retryMs);
  }

  /** @param {any} message */
  #receive(message) {
    const waiter = this.#waiting.get(message.id);
    if (message.op === "fragment") {
      this.#receiveFragment(message);
    } else if (message.op === "publish") {
      for (const { topic, onMessage } of this.#subscriptions.values()) {
        if (topic.name === message.topic) onMessage(message.msg);
      }
    } else if (message.op === "hri_feedback") {
      waiter?.onFeedback?.(message.values);
    } else if (message.op !== "status") {
      this.#waiting.delete(message.id);
      waiter?.resolve(message);
    }
  }

  /** @type {string[]} */
  #fragments = [];

  /**
   * A bridge with --max-message-size splits long answers. The parts of one come together, in order.
   * @param {{num: number, total: number, data: string}} fragment
   */
  #receiveFragment({ num, total, data }) {
    this.#fragments.length = num;
    if (this.#fragments.push(data) === total) this.#receive(JSON.parse(this.#fragments.join("")));
  }

  /** Whether earlier messages are still waiting to leave. */
  get isCongested() {
    return (this.#socket?.bufferedAmount ?? 0) > 1024;
  }

  /** @param {object} message */
  #send(message) {
    const isOpen = this.#socket?.readyState === WebSocket.OPEN;
    if (isOpen) this.#socket?.send(JSON.stringify(message));
    return isOpen;
  }

  /**
   * Sends an op. Its answer always comes, as a failed result if need be.
   * @param {string} op
   * @param {object} [fields]
   * @param {(values: unknown) => void} [onFeedback]
   * @returns {{answer: Promise<any>, cancel: () => void}}
   */
  begin(op, fields, onFeedback) {
    const id = String(++this.#lastId);
    const answer = new Promise((resolve) => {
      if (this.#send({ op, id, ...fields })) this.#waiting.set(id, { resolve, onFeedback });
      else resolve(unanswered("rejected", "it was not sent, because there is no connection to the bridge"));
    });
    return { answer, cancel: () => this.#send({ op: "hri_cancel", id }) };
  }

  /** @param {string} op @param {object} [fields] */
  ask(op, fields) {
    return this.begin(op, fields).answer;
  }

  /**
   * Follows a topic's newest messages, across reconnections.
   * @param {Topic | undefined} topic
   * @param {number} throttleMs
   * @param {AbortSignal} until
   * @param {(message: any) => void} onMessage
   */
  subscribe(topic, throttleMs, until, onMessage) {
    if (!topic) return;
    const id = String(++this.#lastId);
    this.#subscriptions.set(id, { topic, throttleMs, onMessage });
    this.#sendSubscribe(id);
    until.addEventListener("abort", () => {
      this.#subscriptions.delete(id);
      this.#send({ op: "unsubscribe", id, topic: topic.name });
    });
  }

  /** @param {string} id */
  #sendSubscribe(id) {
    const { topic, throttleMs } = this.#subscriptions.get(id) ?? {};
    this.#send({ op: "subscribe", id, topic: topic?.name, type: topic?.type, compression: "cbor", queue_length: 1, throttle_rate: throttleMs });
  }
}
