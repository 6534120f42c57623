// A table whose rows become blocks on a phone.

import { $, h, icon } from "./dom.js";
import { date, dateTime, t } from "./text.js";

/** columns are the keys of the headings. A row's first cell names it, and a cell after the last column holds its buttons. */
export function table(columns, rows) {
  const hasActions = rows.some((cells) => cells.length > columns.length);
  const row = ([first, ...rest]) =>
    h("tr", {},
      h("th", { scope: "row" }, first),
      columns.slice(1).map((key, index) => h("td", { "data-label": t(key) }, rest[index])),
      hasActions && h("td", { class: "actions" }, rest[columns.length - 1]));
  return h("table", { class: "table" },
    h("thead", {}, h("tr", {},
      columns.map((key) => h("th", { scope: "col" }, t(key))),
      hasActions && h("th", { scope: "col" }, h("span", { class: "unseen" }, t("list.actions"))))),
    h("tbody", {}, rows.map(row)));
}

/** A row's button, with the text KEY.action. With a symbol it shows only that. Its id lets it keep the focus over a redraw. */
export function rowButton(key, name, onclick, symbol) {
  const label = t(`${key}.action`);
  return h("button", {
    class: `button ${symbol ? "bare" : "small"}`, type: "button", id: `${key}:${encodeURIComponent(name)}`, "data-do": key, "data-name": name,
    title: symbol && label, "aria-label": `${label}: ${name}`, onclick,
  }, symbol ? icon(symbol) : label);
}

/** A row's one button, where it has too many to show. It opens a dialog of them. */
export function rowMenu(name, buttons) {
  function open() {
    const dialog = h("dialog", { class: "stack menu", "aria-label": name, onclose: () => dialog.remove() },
      h("h2", {}, name), buttons,
      h("button", { class: "button bare corner", "data-close": "", "aria-label": t("action.close") }, icon("close")));
    // It closes first, so that the next dialog returns the focus to the row.
    dialog.addEventListener("click", ({ target }) => target.closest("[data-do]") && dialog.close(), { capture: true });
    $("#main").append(dialog);
    dialog.showModal();
  }
  return rowButton("list.manage", name, open);
}

/** Words who did something: admin, anonymous, key:NAME or user:EMAIL. */
export function principal(by) {
  if (by.startsWith("user:")) return by.slice("user:".length);
  return by.startsWith("key:") ? t("by.key", { name: by.slice("key:".length) }) : t(by === "admin" ? "by.admin" : "by.anonymous");
}

export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

export const day = (moment) => moment && h("time", { datetime: moment, title: dateTime(moment) }, date(moment));
export const minute = (moment) => moment && h("time", { datetime: moment }, dateTime(moment));
