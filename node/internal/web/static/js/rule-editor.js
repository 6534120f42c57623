// The list of a link's rules. Each reads as a sentence: if these conditions hold, send the visitor there.

import { conditionEditor, conditionKinds } from "./conditions.js";
import { $, h } from "./dom.js";
import { labelled } from "./fields.js";
import { readDestination, refusal } from "./form.js";
import { changed, errorPlace, group, iconButton, rename, textButton, urlInput } from "./inputs.js";
import { t } from "./text.js";

const maxRules = 50;

function conditionList(given) {
  const editors = new Map();
  const rows = h("div", { class: "conditions" });
  const offer = (kind) => textButton(`+ ${t(`condition.${kind}.name`)}`, () => $("input, select", add(kind)).focus(), { "data-add": kind });
  const offers = h("fieldset", { class: "field offers", tabindex: -1 },
    h("legend", {}, t("rules.addCondition")), h("div", { class: "buttons" }, conditionKinds.map(offer)), errorPlace("if"));

  function add(kind, value) {
    const editor = conditionEditor(kind, value);
    const button = $(`[data-add="${kind}"]`, offers);
    const row = h("div", { class: "condition", "data-condition": kind, "data-and": t("rules.and") },
      editor.element, iconButton("close", t("rules.remove", { name: t(`condition.${kind}.name`) }), remove));
    function remove() {
      editors.delete(kind);
      row.remove();
      button.hidden = false;
      button.focus();
      changed(rows);
    }
    editors.set(kind, editor);
    button.hidden = true;
    rows.append(row);
    changed(offers);
    return row;
  }

  function read(path) {
    rename(offers, path);
    if (editors.size === 0) throw refusal(offers, "problem.rule_empty");
    return Object.fromEntries([...editors].map(([kind, editor]) => {
      rename(editor.control, `${path}.${kind}`);
      return [kind, editor.read()];
    }));
  }

  for (const kind of conditionKinds) if (given[kind]) add(kind, given[kind]);
  return { elements: [rows, offers], read };
}

/** Returns the editor's element, and read, which gives the API's rules or throws a Problem. */
export function ruleEditor(rules = []) {
  const readers = new WeakMap();
  const list = h("ol", { class: "stack rules" });
  const adder = textButton(t("rules.add"), () => $("[data-add]", add({ if: {}, destination: "" })).focus(), { "data-add": "rule" });

  function renumber() {
    for (const [i, item] of [...list.children].entries()) {
      const name = t("rules.rule", { number: i + 1 });
      $("h3", item).textContent = name;
      item.firstChild.setAttribute("aria-label", name);
      // Not disabled, which would drop the focus of one who moves a rule to the end by keyboard.
      $(".up", item).setAttribute("aria-disabled", !item.previousSibling);
      $(".down", item).setAttribute("aria-disabled", !item.nextSibling);
    }
    adder.hidden = list.children.length >= maxRules;
    changed(list);
  }

  function add(rule) {
    const conditions = conditionList(rule.if);
    const destination = urlInput("rule", rule.destination);
    const action = (symbol, kind, act) => iconButton(symbol, t(`rules.${kind}`), () => { act(); renumber(); }, kind);
    // The neighbour moves, so the button keeps the focus.
    const item = h("li", {}, h("div", { class: "rule", role: "group" },
      h("div", { class: "rule-head" }, h("h3"),
        action("arrow", "up", () => item.previousSibling && item.after(item.previousSibling)),
        action("arrow", "down", () => item.nextSibling && item.before(item.nextSibling)),
        action("delete", "drop", () => { item.remove(); adder.hidden = false; adder.focus(); })),
      conditions.elements, labelled("rules.destination", destination)));
    readers.set(item, (path) => {
      rename(destination, `${path}.destination`);
      return { if: conditions.read(`${path}.if`), destination: readDestination(destination) };
    });
    list.append(item);
    renumber();
    return item;
  }

  rules.forEach(add);
  return { element: group("rules.list", list, adder), read: () => [...list.children].map((item, i) => readers.get(item)(`rules[${i}]`)) };
}
