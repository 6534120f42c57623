// Bare controls, for editors that keep hold of them. A control's name is its place in the API's JSON, so form.js finds it from a refusal.

import { $, h, icon } from "./dom.js";
import { localTime, refusal } from "./form.js";
import { t } from "./text.js";

let groups = 0;

export const errorPlace = (name) => h("p", { class: "error", "data-error": name, role: "alert" });

export const proseInput = (name, value) => h("input", { name, value, autocomplete: "off" });
export const plainInput = (name, value, more) => h("input", { name, value, autocomplete: "off", autocapitalize: "none", spellcheck: "false", ...more });
export const urlInput = (name, value) => plainInput(name, value, { inputmode: "url" });

/** Returns a select of [value, text] pairs. */
export const select = (name, options, chosen) =>
  h("select", { name }, options.map(([value, text]) => h("option", { value, selected: value === chosen && "" }, text)));

export const checkbox = (checked, more) => h("input", { type: "checkbox", checked: Boolean(checked) && "", ...more });
export const checkLabel = (box, text) => h("label", { class: "check" }, box, text);

export const timeInput = (name, instant) =>
  h("input", { name, type: "datetime-local", max: "9999-12-31T23:59", value: instant ? localTime(instant) : "", "data-instant": instant });

/** Returns the instant in a timeInput, or null. One that was left as it came keeps its seconds. */
export function readTime(input) {
  if (input.validity.badInput) throw refusal(input, "form.partialExpiry");
  if (!input.value) return null;
  return input.value === input.defaultValue ? input.dataset.instant : new Date(input.value).toISOString();
}

/** Returns the whole number from 1 in an input, or null if it is blank. key words the refusal of anything else. */
export function readCount(input, key) {
  const text = input.value.trim();
  if (text === "") return null;
  // A whole number is all that is asked for, so 1,000 and 1.000 both group digits.
  const count = /^(\d+|\d{1,3}([,.'\s]\d{3})+)$/.test(text) ? Number(text.replace(/\D/g, "")) : 0;
  if (count < 1 || !Number.isSafeInteger(count)) throw refusal(input, key);
  return count;
}

/** Gives a control the name by which a refusal will know it. */
export function rename(control, name) {
  control.name = name;
  $("[data-error]", control.closest(".field")).dataset.error = name;
}

export const textButton = (text, onclick, more) => h("button", { class: "button", type: "button", onclick, ...more }, text);

export const iconButton = (symbol, label, onclick, kind = "") =>
  h("button", { class: `button bare ${kind}`, type: "button", title: label, "aria-label": label, onclick }, icon(symbol));

/** Tells a form of a change that no input made, such as a removed rule. */
export const changed = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/** A group of fields under the heading KEY.title, explained by KEY.text. */
export function group(key, ...content) {
  const id = `group-${++groups}`;
  return h("section", { class: "group", "aria-labelledby": id },
    h("div", {}, h("h2", { id }, t(`${key}.title`)), h("p", { class: "hint" }, t(`${key}.text`))), content);
}
