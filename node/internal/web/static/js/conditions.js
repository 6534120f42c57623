// The editors of a rule's conditions. Each has a control, which a refusal names, and read, which gives the API's value.

import { choicesOf, nameOf } from "./audience.js";
import { h } from "./dom.js";
import { labelled, words } from "./fields.js";
import { refusal } from "./form.js";
import { changed, checkbox, checkLabel, errorPlace, iconButton, plainInput, readTime, select, textButton, timeInput } from "./inputs.js";
import { t } from "./text.js";

function boxes(kind, values = []) {
  const offered = new Set([...choicesOf(kind).map(([value]) => value), ...values]);
  const control = h("fieldset", { class: "field", tabindex: -1 },
    h("legend", {}, t(`condition.${kind}`)),
    h("div", { class: "choices" }, [...offered].map((value) => checkLabel(checkbox(values.includes(value), { value }), nameOf(kind, value)))),
    errorPlace(kind));
  return { element: control, control, read: () => [...control.querySelectorAll(":checked")].map((box) => box.value) };
}

function picker(kind, values = []) {
  const control = select(kind, [["", t("condition.choose")], ...choicesOf(kind)]);
  const chips = h("ul", { class: "chips" });
  const chosen = new Set(values);
  function remove(value) {
    chosen.delete(value);
    draw();
    control.focus();
    changed(control);
  }
  function draw() {
    chips.replaceChildren(...[...chosen].map((value) => {
      const name = nameOf(kind, value);
      return h("li", {}, name, iconButton("close", t("rules.remove", { name }), () => remove(value)));
    }));
  }
  // Choosing alone adds nothing, since on some systems each arrow key makes a choice.
  function another() {
    if (control.value) chosen.add(control.value);
    control.value = "";
    draw();
    control.focus();
  }
  const element = labelled(`condition.${kind}`, control);
  const row = h("div", { class: "picker" });
  control.replaceWith(chips, row);
  row.append(control, textButton(t("condition.another"), another));
  draw();
  return { element, control, read: () => [...new Set([...chosen, control.value])].filter(Boolean) };
}

const single = (kind, control, read) => ({ element: labelled(`condition.${kind}`, control), control, read: () => read(control) });

const networks = (kind, values = []) => single(kind, plainInput(kind, values.join(", ")), ({ value }) => words(value));

const escaped = (text) => text.replace(/[%&=+?]/g, encodeURIComponent);

// A name with no equals sign asks only that the parameter is there.
function readQuery({ value }) {
  const parts = value.trim().replace(/^\?/, "").split("&").map((part) => part.trim()).filter(Boolean);
  return parts.length > 0 && Object.fromEntries(new URLSearchParams(parts.map((part) => (part.includes("=") ? part : `${part}=*`)).join("&")));
}

const query = (kind, values = {}) => single(kind, plainInput(kind, Object.entries(values).map((pair) => pair.map(escaped).join("=")).join("&")), readQuery);

const time = (kind, instant) => single(kind, timeInput(kind, instant), readTime);

const editors = { system: boxes, device: boxes, browser: boxes, language: picker, country: picker, query, network: networks, after: time, before: time };

export const conditionKinds = Object.keys(editors);

/** Returns the editor of a condition, whose value may be undefined. Its read refuses a blank one. */
export function conditionEditor(kind, value) {
  const { element, control, read } = editors[kind](kind, value);
  function readFilled() {
    const given = read();
    if (!given || given.length === 0) throw refusal(control, "condition.blank");
    return given;
  }
  return { element, control, read: readFilled };
}
