// Dialogs that scripts put together: one that sends a change, and one that shows a secret.

import { openDialog } from "./dialog.js";
import { $, h, icon, toast } from "./dom.js";
import { outcome } from "./fields.js";
import { copy } from "./share.js";
import { hasText, t } from "./text.js";

/** Tells the page that what it shows is out of date. */
export const changed = () => dispatchEvent(new Event("changed"));

/**
 * Asks about name, with the texts KIND.heading and KIND.submit, and KIND.text and KIND.done if they exist. KIND.CODE words a
 * refusal. A submit runs send(form.elements), and then done with its result.
 * The page is told of a change, also of one whose answer was lost.
 */
export function ask(kind, { name, fields = [], danger = false, send, done }) {
  const text = hasText(`${kind}.text`) && h("p", { class: "muted", id: "ask-text" }, t(`${kind}.text`, { name }));
  const dialog = h("dialog", { id: "ask-dialog", role: danger && "alertdialog", "aria-labelledby": "ask-heading", "aria-describedby": text && "ask-text" },
    h("form", { method: "dialog" },
      h("h2", { id: "ask-heading" }),
      text, fields, outcome(),
      h("div", { class: "buttons" },
        h("button", { class: "button", type: "button", "data-close": "" }, t("action.cancel")),
        h("button", { class: `button ${danger ? "danger" : "primary"}`, type: "submit" }, t(`${kind}.submit`)))));
  async function sendOnce(elements) {
    try {
      return await send(elements);
    } catch (problem) {
      if (problem.outcomeUnknown) changed();
      if (hasText(`${kind}.${problem.code}`)) Object.assign(problem, { message: t(`${kind}.${problem.code}`, { name }), detail: null });
      throw problem;
    }
  }
  openDialog(dialog, kind, name, sendOnce, (result) => {
    if (hasText(`${kind}.done`)) toast(t(`${kind}.done`, { name }));
    changed();
    done?.(result);
  });
  return dialog;
}

let secrets = 0;

/** Shows what the server tells only once, with the texts KIND.heading and KIND.text. */
export function showSecret(kind, name, secret) {
  const id = `secret-${++secrets}`;
  const copied = h("p", { class: "hint", role: "status" });
  async function copySecret({ currentTarget }) {
    await copy(secret, currentTarget);
    // The dialog covers the page's own message.
    copied.textContent = $("#toast").textContent;
  }
  // The page is redrawn behind the dialog, so the browser has lost the button that it would return the focus to.
  const opener = document.activeElement.id;
  function onclose() {
    dialog.remove();
    document.getElementById(opener)?.focus();
  }
  const dialog = h("dialog", { class: "stack", "aria-labelledby": id, onclose },
    h("h2", { id }, t(`${kind}.heading`, { name })),
    h("p", { class: "muted" }, t(`${kind}.text`, { name })),
    h("code", { class: "secret" }, secret),
    copied,
    h("div", { class: "buttons" },
      h("button", { class: "button", "data-close": "" }, t("action.close")),
      h("button", { class: "button primary", autofocus: "", onclick: copySecret }, icon("copy"), t("action.copy"))));
  $("#main").append(dialog);
  dialog.showModal();
}
