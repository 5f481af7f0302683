import { Refusal, every, get, post, socketURL } from "./api.js";
import { Cell, derived } from "./cell.js";
import { messageOf } from "./dom.js";
import { Link } from "./link.js";
import { showOutcome } from "./outcomes.js";
import { signIn } from "./signin.js";

/** @import { Me, Robot, RobotActions } from "./types.js" */

const pollMs = 1000;
const silenceMs = 4000;

/** What the console knows of its bridge, and whether it may command. */
export class Session {
  /** @type {Cell<Robot[]>} */
  robots = new Cell(/** @type {Robot[]} */ ([]));
  actions = new Cell(/** @type {RobotActions[]} */ ([]));
  studyName = new Cell("");
  chosen = new Cell("");
  /** Why the study cannot be shown, or "". */
  trouble = new Cell("");
  roundTripMs = new Cell(0);
  /** Fires "letgo" whenever every held control must be dropped. */
  events = new EventTarget();

  /** @param {Me} me */
  constructor(me) {
    this.me = new Cell(me);
    this.link = new Link(() => socketURL(this.me.value.socket_path));
    // Pictures have a connection of their own, so that no result or ping waits behind one.
    this.sensors = new Link(() => socketURL(this.me.value.socket_path));
    this.robot = derived([this.robots, this.chosen], () => this.robots.value.find(({ name }) => name === this.chosen.value) ?? this.robots.value.at(0));
    this.mayAct = derived([this.me, this.link.isOpen], () => this.me.value.role !== "observer" && this.link.isOpen.value);
    this.mayCommand = derived([this.mayAct, this.robot], () => this.mayAct.value && !this.robot.value?.estop);
    this.refresh = every(pollMs, () => this.#readPanels());
    const ping = every(pollMs, () => this.#ping());
    this.link.isOpen.watch((isOpen) => isOpen && ping());

    this.mayCommand.watch(() => this.letGo());
    for (const type of ["blur", "pagehide"]) addEventListener(type, () => this.letGo());
    document.addEventListener("visibilitychange", () => this.letGo());
  }

  async #readPanels() {
    try {
      if (!this.link.isOpen.value) this.me.set(await get("console"));
      const panels = await get("panels");
      this.studyName.set(panels.study);
      this.robots.set(panels.robots);
      this.trouble.set(panels.robots.length > 0 ? "" : "The bridge serves no robot. Start it with --plugins or --study.");
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.status !== 401) return this.trouble.set(error.message);
      this.letGo();
      this.me.set(await signIn());
      this.link.restart();
      this.sensors.restart();
    }
  }

  /** The action list doubles as the ping, and so follows a study that is reloaded. */
  async #ping() {
    if (!this.link.isOpen.value) return;
    const asked = performance.now();
    const silence = setTimeout(() => [this.link, this.sensors].forEach((link) => link.restart()), silenceMs);
    const answer = await this.link.ask("hri_list");
    clearTimeout(silence);
    this.roundTripMs.set(performance.now() - asked);
    if (answer.robots) this.actions.set(answer.robots);
  }

  letGo() {
    this.events.dispatchEvent(new Event("letgo"));
  }

  /**
   * Stops the whole study. If its websocket is down, or breaks before the answer, it tries HTTP: a stop is never a stray command.
   * @param {"halt" | "estop"} how
   */
  async stop(how) {
    const asked = this.link.ask(`hri_${how}`)
      .then((result) => (result.error?.code === "disconnected" ? post(how, {}, AbortSignal.timeout(silenceMs)) : result));
    this.letGo();
    const finish = showOutcome(how === "halt" ? "Stop" : "E-stop").finish;
    finish(await asked.then(({ status, error, warnings, duration_ms }) => ({ status, error, warnings, duration_ms }),
      (error) => ({ status: "failed", error: { code: "", message: `${messageOf(error)}. Use the robot's own stop.` } })));
    this.refresh();
  }
}
