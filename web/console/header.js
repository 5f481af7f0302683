import { get, study } from "./api.js";
import { derived } from "./cell.js";
import { button, fill, find, make } from "./dom.js";
import { showOutcome } from "./outcomes.js";
import { followStopButton } from "./widgets/gamepad.js";

/** @import { Session } from "./session.js" */

const slowMs = 250;

/** @param {Session} session */
export function showHeader(session) {
  wireStops(session);
  showLink(session);
  showPickers(session);
  showBanners(session);
}

/** @param {Session} session */
function wireStops(session) {
  const [stop, estop] = [find("#stop", HTMLButtonElement), find("#estop", HTMLButtonElement)];
  // On the way down, and for a second finger too, which makes no click. A click with no pointer is a key's.
  stop.onpointerdown = () => stop.disabled || session.stop("halt");
  stop.onclick = (event) => event.detail === 0 && session.stop("halt");
  estop.onclick = () => session.stop("estop");
  addEventListener("keydown", (event) => {
    // Not Space, which would press whichever button has the focus.
    if (event.key === "Escape" && !event.repeat && !stop.disabled) session.stop("halt");
  }, { capture: true });
  followStopButton(() => stop.disabled || session.stop("halt"));
  session.me.watch(({ role }) => {
    stop.disabled = estop.disabled = role === "observer";
    Object.assign(find("#who", HTMLElement), { hidden: false, textContent: role });
  });
}

/** @param {Session} session */
function showLink({ link, roundTripMs }) {
  const chip = find("#link", HTMLElement);
  const state = derived([link.isOpen, roundTripMs], () => (!link.isOpen.value ? "Reconnecting" : roundTripMs.value > slowMs ? "Slow" : "Connected"));
  state.watch((text) => {
    chip.children[0].textContent = text;
    chip.dataset.tone = { Connected: "good", Slow: "caution", Reconnecting: "bad" }[text];
  });
  derived([link.isOpen, roundTripMs], () => (link.isOpen.value && roundTripMs.value ? `${Math.ceil(roundTripMs.value)} ms` : ""))
    .watch((text) => fill(chip.children[1], text));
}

/**
 * @param {string} id
 * @param {string[]} names
 * @param {string} current
 * @param {(name: string) => void} choose
 */
function showPicker(id, names, current, choose) {
  const select = find(`#${id} select`, HTMLSelectElement);
  fill(select, ...names.map((value) => make("option", { value }, value || "(none)")));
  select.value = current;
  select.onchange = () => {
    // The driving keys must not go on choosing.
    select.blur();
    choose(select.value);
  };
  find(`#${id}`, HTMLElement).hidden = !names.some(Boolean);
}

/** @param {Session} session */
async function showPickers(session) {
  derived([session.robots, session.robot], () => ({ names: session.robots.value.map(({ name }) => name), current: session.robot.value?.name ?? "" }))
    .watch(({ names, current }) => showPicker("robot", names, current, (name) => session.chosen.set(name)));
  /** @type {{studies: {name: string}[]}} */
  const { studies } = await get("studies");
  const named = studies.map(({ name }) => name).filter(Boolean);
  // With one named study, the bridge picks it for a client that names none.
  const names = named.length > 1 && named.length < studies.length ? ["", ...named] : named;
  session.studyName.watch((current) => showPicker("study", names, current || study, (name) => {
    location.search = new URLSearchParams({ study: name }).toString();
  }));
}

/** @param {Session} session */
function showBanners(session) {
  const { link, me, robot, trouble } = session;
  /** @param {string} tone @param {string} title @param {string} text @param {HTMLElement | false} [remedy] */
  const banner = (tone, title, text, remedy) => make("div", { className: `banner ${tone}` }, make("strong", {}, title), make("span", {}, text), remedy);
  const clear = async () => {
    const scope = { robot: robot.value?.estop?.robot };
    showOutcome("Clear the e-stop").finish(await link.ask("hri_estop_clear", scope));
    session.refresh();
  };
  let wasOpen = false;
  derived([link.isOpen, me, robot, trouble], () => ({
    isCut: (wasOpen ||= link.isOpen.value) && !link.isOpen.value,
    role: me.value.role, estop: robot.value?.estop, isOffline: Boolean(robot.value?.offline), text: trouble.value,
  })).watch(({ isCut, role, estop, isOffline, text }) => fill(find("#banners", HTMLElement),
    isCut && banner("bad", "No connection", "The bridge stops what this console set moving. Nothing you press now will be sent later."),
    estop && banner("bad", "E-stop latched", `By ${estop.by}, at ${new Date(estop.at).toLocaleString()}. Commands are refused until an admin clears it.`,
      role === "admin" && button("Clear the e-stop", clear, "small")),
    isOffline && banner("caution", "Robot offline", "Its heartbeat has stopped, so its panel's commands are refused."),
    text && banner("caution", "Nothing to show", text),
    role === "observer" && banner("calm", "Read only", "An observer can watch, but cannot command or stop the robot.")));
}
