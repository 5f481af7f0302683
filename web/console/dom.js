/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Makes an element. Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return parent;
}

/**
 * Finds an element that index.html is known to have.
 * @template {HTMLElement} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(selector, kind) {
  const found = document.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * Makes a button that submits no form.
 * @param {string} label
 * @param {() => unknown} onclick
 */
export const button = (label, onclick, className = "") => make("button", { type: "button", className, onclick }, label);

/**
 * Makes a form that is handled here, and never sent by the browser.
 * @param {string} className
 * @param {() => unknown} submit
 * @param {...Child} children
 */
export function form(className, submit, ...children) {
  const made = make("form", { className }, ...children);
  made.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  return made;
}

/** @param {string} name such as move_velocity */
export const titleOf = (name) => name.replace(/[_-]+/g, " ").replace(/^./, (first) => first.toUpperCase());

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Spells a value on one line, for a glance. Of an object, only the simple members are spelled, if it has any.
 * @param {unknown} value
 * @returns {string}
 */
export function brief(value) {
  if (typeof value === "number") return String(Number(value.toFixed(2)));
  if (typeof value !== "object" || value === null) return String(value ?? "").slice(0, 200);
  if (Array.isArray(value)) return value.slice(0, 8).map(brief).join(", ");
  const members = Object.entries(value).filter(([, member]) => JSON.stringify(member) !== "{}");
  const simple = members.filter(([, member]) => typeof member !== "object");
  return (simple.length > 0 ? simple : members).slice(0, 8).map(([name, member]) => `${name.replaceAll("_", " ")} ${brief(member)}`).join(" · ");
}

/**
 * Whether a key is free to command the robot: it is no shortcut, and no field is taking it.
 * @param {KeyboardEvent} event
 */
export function isForRobot(event) {
  const taken = event.target instanceof Element && event.target.closest("input, textarea, select");
  return !taken && !event.defaultPrevented && !event.ctrlKey && !event.metaKey && !event.altKey;
}
