import { every, get } from "./api.js";
import { Cell, derived } from "./cell.js";
import { button, fill, find, form, make, titleOf } from "./dom.js";
import { fieldsFor } from "./fields.js";
import { showOutcome } from "./outcomes.js";

/** @import { Session } from "./session.js" */
/** @import { Action, Problem } from "./types.js" */
/** @typedef {{name: string, actions: {id: string, problems: Problem[]}[]}[]} Readiness */

const readinessMs = 2000;

/** @param {Session} session */
export function showActions(session) {
  const readiness = new Cell(/** @type {Readiness} */ ([]));
  every(readinessMs, async () => readiness.set((await get("readiness")).robots));
  const list = make("div", { className: "scroll" });
  const filter = make("input", { type: "search", placeholder: "Find an action", ariaLabel: "Find an action" });
  const applyFilter = () => list.querySelectorAll("details").forEach((row) => {
    row.hidden = !row.textContent?.toLowerCase().includes(filter.value.trim().toLowerCase());
  });
  filter.oninput = applyFilter;
  fill(find("#actions", HTMLElement), filter, list);

  let shown = new AbortController();
  derived([session.actions, session.robot], () => session.actions.value.find(({ name }) => name === session.robot.value?.name)).watch((robot) => {
    shown.abort();
    shown = new AbortController();
    /** @type {Map<string, HTMLElement>} */
    const groups = new Map();
    for (const action of robot?.actions ?? []) {
      const category = titleOf(action.category || "other");
      const group = groups.get(category) ?? make("section", { className: "group" }, make("h3", {}, category));
      groups.set(category, group);
      group.append(actionRow(session, robot?.name ?? "", action, readiness, shown.signal));
    }
    fill(list, ...groups.values());
    applyFilter();
  });
}

/**
 * @param {Session} session
 * @param {string} robot
 * @param {Action} action
 * @param {Cell<Readiness>} readiness
 * @param {AbortSignal} until
 */
function actionRow(session, robot, action, readiness, until) {
  const fields = fieldsFor(action.parameterSchema);
  /** @param {boolean} dry */
  async function run(dry) {
    const request = { robot, action: action.id, parameters: fields.read(), dry_run: dry };
    const { answer, cancel } = session.link.begin("hri_execute", request, (values) => outcome.progress(values));
    const outcome = showOutcome(dry ? `${action.name} (dry run)` : action.name, cancel);
    const result = await answer;
    outcome.finish(dry && !result.error ? { ...result, values: { sent: result.sent } } : result);
  }
  const [start, rehearse] = [make("button", { className: "primary" }, "Run"), button("Dry run", () => body.reportValidity() && run(true))];
  const [state, problems] = [make("span", { className: "dot hint" }), make("div")];
  const body = form("fields", () => run(false), action.description && make("p", { className: "hint" }, action.description),
    problems, ...fields.labels, make("div", { className: "row" }, start, rehearse));

  session.mayCommand.watch((may) => (start.disabled = !may || !action.available), until);
  session.mayAct.watch((may) => (rehearse.disabled = !may || !action.available), until);
  readiness.watch((robots) => {
    const found = robots.find(({ name }) => name === robot)?.actions.find(({ id }) => id === action.id);
    const causes = action.available ? (found?.problems ?? []).map(({ cause, fix }) => `${cause}; ${fix}`) : [action.reason];
    const [text, tone] = !action.available ? ["Unavailable", "bad"] : causes.length > 0 ? ["Not ready", "caution"] : found ? ["Ready", "good"] : ["", ""];
    fill(state, text).dataset.tone = tone;
    fill(problems, ...causes.map((cause) => make("p", { className: "caution" }, cause)));
  }, until);
  return make("details", { className: "action" }, make("summary", {}, make("strong", {}, action.name), state), body);
}
