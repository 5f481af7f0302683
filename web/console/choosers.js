// The choosers for interactions, by role, and for apps.

import { every, get, picture, post } from "./api.js";
import { Cell, derived } from "./cell.js";
import { button, fill, find, make, messageOf } from "./dom.js";
import { refuse, showOutcome } from "./outcomes.js";

/** @import { Session } from "./session.js" */
/** @import { Child } from "./dom.js" */
/** @typedef {{display_name: string, description: string, icon_url: string}} Choice */
/** @typedef {Choice & {hash: number, role: string, url: string, command: string, paired_with: string, running: number, available: boolean, reason: string}} Interaction */
/** @typedef {Choice & {name: string, running: boolean}} App */

const pollMs = 2000;

/**
 * Keeps a route's answer fresh while its tab is shown.
 * @template T
 * @param {string} name the route and the tab
 * @param {Cell<string>} tab
 * @param {T} empty
 */
function follow(name, tab, empty) {
  const listing = new Cell(empty);
  const refresh = every(pollMs, async () => tab.value === name && listing.set(await get(name)));
  tab.watch(refresh);
  return { listing, refresh };
}

/** @param {Choice} choice @param {Child} control @param {...Child} notes */
function choiceRow({ display_name: name, description, icon_url: iconURL }, control, ...notes) {
  const icon = make("span", { className: "icon", ariaHidden: "true" }, [...name][0]);
  if (iconURL) picture(iconURL).then((src) => fill(icon, make("img", { src, alt: "" })), () => {}); // Its initial will do.
  return make("li", { className: "choice" }, make("div", { className: "row" }, icon, make("strong", {}, name), control),
    make("p", { className: "hint" }, description), ...notes);
}

/**
 * Replaces a list's rows, and keeps the keyboard's place among them.
 * @param {HTMLElement} list
 * @param {HTMLElement[]} rows
 */
function refill(list, rows) {
  const focused = [...list.children].findIndex((row) => row.contains(document.activeElement));
  fill(list, ...rows);
  rows[focused]?.querySelector("button")?.focus();
}

/** @param {Session} session @param {Cell<string>} tab */
export function showInteractions({ link }, tab) {
  const { listing, refresh } = follow("interactions", tab, { roles: /** @type {string[]} */ ([]), interactions: /** @type {Interaction[]} */ ([]) });
  // Grants belong to the connection.
  const granted = new Cell(/** @type {number[]} */ ([]));
  link.isOpen.watch(() => granted.set([]));
  const role = new Cell("");

  /** @param {"request" | "release"} verb @param {Interaction} interaction */
  async function ask(verb, { hash, display_name: name }) {
    const answer = await link.ask("call_service", { service: `~/interactions/${verb}_interaction`, args: { remocon: "console", hash } });
    const isGranted = verb === "request" && answer.result && answer.values.result;
    if (verb === "request" && !isGranted) refuse(name, answer.error?.message ?? answer.values.message ?? answer.values);
    granted.set([...granted.value.filter((other) => other !== hash), ...(isGranted ? [hash] : [])]);
    refresh();
    return isGranted;
  }

  /** @param {Interaction} interaction */
  function row(interaction) {
    const { hash, url, command, running, available, reason, paired_with: app } = interaction;
    // A file's javascript: address must not run with this page's token.
    const page = /^https?:/i.test(url) ? url : "";
    // A grant also ends with its paired app.
    const isMine = running > 0 && granted.value.includes(hash);
    const control = isMine ? button("End", () => ask("release", interaction), "small")
      : available && !command && button(page ? "Open" : "Start", async () => (await ask("request", interaction)) && page && open(page, "_blank", "noopener"), "small");
    return choiceRow(interaction, control, app && make("p", { className: "hint" }, `Runs with ${app}.`),
      !available && make("p", { className: "caution" }, reason),
      isMine && page && make("a", { href: page, target: "_blank", rel: "noopener" }, "Open its page"),
      command && make("p", { className: "hint" }, "On a desktop: ", make("code", {}, `hri_bridge interactions start -- ${hash}`)));
  }

  const select = make("select", { onchange: () => role.set(select.value) });
  const picker = make("label", { className: "picker" }, "Role", select);
  const list = make("ul", { className: "scroll" });
  list.dataset.empty = "No interactions are loaded. Give the bridge some with --interactions.";
  derived([listing], () => listing.value.roles).watch((roles) => {
    fill(select, ...roles.map((value) => make("option", { value, selected: value === role.value }, value)));
    picker.hidden = roles.length === 0;
    role.set(select.value);
  });
  derived([listing, role, granted], () => ({ offered: listing.value.interactions.filter((one) => one.role === role.value), mine: granted.value }))
    .watch(({ offered }) => refill(list, offered.map(row)));
  fill(find("#interactions", HTMLElement), picker, list);
}

/** @param {Session} session @param {Cell<string>} tab */
export function showApps({ me, link }, tab) {
  const { listing, refresh } = follow("apps", tab, { apps: /** @type {App[]} */ ([]) });

  /** @param {App} app */
  async function toggle({ name, display_name: title, running }) {
    const { finish } = showOutcome(`${running ? "Stop" : "Start"} ${title}`);
    finish(await post(running ? "apps/stop" : "apps/start", { name })
      .then(() => ({ status: "succeeded" }), (error) => ({ status: "failed", error: { code: "", message: messageOf(error) } })));
    refresh();
  }

  const [note, list] = [make("p", { className: "hint" }, "Only an admin can start and stop apps."), make("ul", { className: "scroll" })];
  list.dataset.empty = "No apps are listed. Give the bridge some with --applist.";
  derived([listing, me, link.isOpen], () => ({ apps: listing.value.apps, isAdmin: me.value.role === "admin", isOpen: link.isOpen.value }))
    .watch(({ apps, isAdmin, isOpen }) => {
      note.hidden = isAdmin;
      refill(list, apps.map((app) => choiceRow(app, isAdmin && isOpen && button(app.running ? "Stop app" : "Start", () => toggle(app), "small"),
        app.running && make("span", { className: "tag running" }, "Running"))));
    });
  fill(find("#apps", HTMLElement), note, list);
}
