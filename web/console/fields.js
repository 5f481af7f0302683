import { make, titleOf } from "./dom.js";

/** @import { Schema } from "./types.js" */
/** @typedef {{input: HTMLElement & {type: string, required: boolean}, read: () => unknown}} Field */

/** @param {unknown} value */
const spell = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** @param {unknown[]} choices @param {unknown} preset @returns {Field} */
function choiceField(choices, preset) {
  const options = preset === undefined ? [undefined, ...choices] : choices;
  const input = make("select", {}, ...options.map((option) => make("option", { selected: spell(option) === spell(preset) }, spell(option))));
  return { input, read: () => options[input.selectedIndex] };
}

/** @param {Schema} schema @returns {Field} */
function numberField({ type, minimum, maximum, default: preset }) {
  const input = make("input", { type: "number", step: type === "integer" ? "1" : "any", min: spell(minimum), max: spell(maximum), value: spell(preset) });
  if (minimum !== undefined && maximum !== undefined) input.placeholder = `${minimum} to ${maximum}`;
  return { input, read: () => (input.value === "" ? undefined : input.valueAsNumber) };
}

/** @param {unknown} preset @returns {Field} */
function jsonField(preset) {
  const input = make("textarea", { rows: 3, spellcheck: false, placeholder: "JSON", value: JSON.stringify(preset) ?? "" });
  const read = () => (input.value.trim() === "" ? undefined : JSON.parse(input.value));
  input.oninput = () => {
    try {
      read();
      input.setCustomValidity("");
    } catch (error) {
      input.setCustomValidity(String(error));
    }
  };
  return { input, read };
}

/** @param {Schema} schema @returns {Field} */
function fieldFor(schema) {
  if (schema.enum) return choiceField(schema.enum, schema.default);
  switch (schema.type) {
    case "number":
    case "integer":
      return numberField(schema);
    case "boolean":
      return choiceField([true, false], schema.default);
    case "string": {
      const input = make("input", { value: spell(schema.default), autocomplete: "off" });
      return { input, read: () => input.value || undefined };
    }
    default:
      return jsonField(schema.default);
  }
}

/**
 * Makes the fields of an action's parameters. One that is left empty is not sent, so its default applies.
 * @param {Schema} schema
 */
export function fieldsFor({ properties, required }) {
  const fields = Object.entries(properties ?? {}).map(([name, property]) => {
    const { input, read } = fieldFor(property);
    input.required = Boolean(required?.includes(name)) && property.default === undefined;
    const label = make("label", { className: input.type === "number" ? "narrow" : "" },
      property.title ?? titleOf(name), input, property.description && make("small", {}, property.description));
    return { name, read, label };
  });
  return { labels: fields.map(({ label }) => label), read: () => Object.fromEntries(fields.map(({ name, read }) => [name, read()])) };
}
