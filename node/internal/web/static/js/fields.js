// Form fields, each with its label KEY, its hint KEY.hint if there is one, and a place for its error, which KEY.CODE may word.

import { h } from "./dom.js";
import { refusal } from "./form.js";
import { hasText, t } from "./text.js";

let made = 0;

export function labelled(key, control) {
  const id = `field-${++made}`;
  control.id = id;
  control.dataset.key = key;
  if (hasText(`${key}.example`)) control.placeholder ||= t(`${key}.example`);
  control.setAttribute("aria-describedby", `${id}-error ${id}-hint`);
  return h("div", { class: "field" },
    h("label", { for: id }, t(key)),
    control,
    h("p", { class: "error", id: `${id}-error`, "data-error": control.name, role: "alert" }),
    h("p", { class: "hint", id: `${id}-hint` }, hasText(`${key}.hint`) && t(`${key}.hint`)));
}

const verbatim = { autocomplete: "off", autocapitalize: "none", spellcheck: "false" };

export const input = (name, key, attributes = {}) => labelled(key, h("input", { name, ...verbatim, ...attributes }));

export const textarea = (name, key, value = "") => labelled(key, h("textarea", { name, rows: 6, ...verbatim }, value));

/** options are [value, label] pairs; the label may be left out. */
export const select = (name, key, options, selected) =>
  labelled(key, h("select", { name }, options.map(([value, label = value]) => h("option", { value, selected: value === selected && "" }, label))));

export const checkbox = (name, key, checked = false) =>
  h("div", { class: "field" },
    h("label", { class: "check" }, h("input", { type: "checkbox", name, checked: checked && "" }), t(key)),
    hasText(`${key}.hint`) && h("p", { class: "hint" }, t(`${key}.hint`)));

/** Where a form says that the server is slow, and shows an error that belongs to no field. */
export const outcome = () => [h("p", { class: "notice", "data-waiting": "", role: "status" }), h("p", { class: "error", "data-error": "", role: "alert" })];

/** Returns what a field holds, and refuses a blank. */
export function required(control) {
  if (!control.value.trim()) throw refusal(control, "form.required");
  return control.value.trim();
}

/** Splits a list as people type or paste it: by lines, spaces, commas or semicolons. */
export const words = (text) => text.split(/[\s,;]+/).filter(Boolean);
