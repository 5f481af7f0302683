import { every, get } from "./api.js";
import { button, fill, find, form, make } from "./dom.js";
import { Timeline, clock } from "./timeline.js";

/** @import { Session } from "./session.js" */

const pollMs = 1000;

/** @param {Session} session */
export function showTrial(session) {
  const [name, participant, condition] = [make("input", { required: true }), make("input"), make("input")];
  const label = make("input", { placeholder: "What just happened?", ariaLabel: "Mark", autocomplete: "off" });
  const [state, about, problem] = [make("span", { className: "figure" }), make("p", { className: "hint" }), make("p", { className: "problem", role: "alert" })];
  const fault = make("p", { className: "problem" });
  const timeline = new Timeline();

  /** @param {string} verb @param {object} [fields] */
  async function ask(verb, fields) {
    const { error, values } = await session.link.ask(`hri_trial_${verb}`, fields);
    problem.textContent = error?.message ?? values.warnings?.join(" ") ?? "";
    refresh();
    return !error;
  }
  const starting = form("fields", () => ask("start", { trial: name.value.trim(), participant: participant.value.trim(), condition: condition.value.trim() }),
    make("label", { className: "narrow" }, "Name", name), make("label", { className: "narrow" }, "Participant", participant),
    make("label", { className: "narrow" }, "Condition", condition), make("button", { className: "primary narrow" }, "Start trial"));
  const marking = form("row", async () => {
    const text = label.value;
    if ((await ask("mark", { label: text.trim() || "mark" })) && label.value === text) label.value = "";
  }, label, make("button", {}, "Mark"));
  const end = button("End trial", () => ask("stop"), "small");
  const controls = make("fieldset", {}, starting, marking);
  session.mayAct.watch((may) => (controls.disabled = end.disabled = !may));

  let running = "";
  marking.hidden = end.hidden = true;
  const refresh = every(pollMs, async () => {
    const { trial, events } = await get("trial");
    const key = trial ? `${trial.trial} ${trial.started}` : "";
    if (key !== running && trial) timeline.clear();
    if (running && !trial) about.textContent = `Ended: ${about.textContent}`;
    running = key;
    [starting.hidden, marking.hidden, end.hidden] = [Boolean(trial), !trial, !trial];
    fill(state, trial && clock(trial.duration_s)).className = trial ? "figure recording" : "figure";
    fill(fault, trial?.problem);
    if (trial) about.textContent = [trial.trial, trial.participant, trial.condition].filter(Boolean).join(" · ");
    timeline.add(events);
  });
  fill(find("#trial", HTMLElement), make("div", { className: "row" }, make("h2", {}, "Trial"), state, end), about, controls, problem, fault, timeline.element);
}
