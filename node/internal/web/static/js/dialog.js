// A dialog that sends one change. Each opening has its own element, so a late answer cannot reach another link's dialog.

import { showAlert } from "./alerts.js";
import { $, toast } from "./dom.js";
import { onSubmit } from "./form.js";
import { messageOf } from "./problem.js";
import { hasText, t } from "./text.js";
import { slowMs } from "./waiting.js";

/** Returns a function that makes a blank copy of the page's dialog with this id. */
export function copier(id) {
  const blank = document.getElementById(id).cloneNode(true);
  return () => blank.cloneNode(true);
}

function show(dialog) {
  const earlier = document.getElementById(dialog.id);
  if (earlier) earlier.replaceWith(dialog);
  else $("#main").append(dialog);
  dialog.showModal();
}

// A request that was sent cannot be called back or changed, so the form offers neither.
async function whileLocked(form, work) {
  const cancel = $("[data-close]", form);
  const lock = (locked) => {
    for (const control of form.querySelectorAll("input, select, textarea")) {
      control[control.matches("select, [type=checkbox]") ? "disabled" : "readOnly"] = locked;
    }
    Object.assign(cancel, { disabled: locked, textContent: t("action.cancel") });
  };
  lock(true);
  const timer = setTimeout(() => Object.assign(cancel, { disabled: false, textContent: t("action.close") }), slowMs);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    lock(false);
  }
}

/**
 * Opens a dialog about name, with the text KIND.heading and perhaps KIND.pending and KIND.failed. A submit runs send(fields),
 * and then done with its result, even if the dialog was closed meanwhile. done is told whether it was.
 */
export function openDialog(dialog, kind, name, send, done) {
  const form = $("form", dialog);
  const heading = t(`${kind}.heading`, { name });
  const say = (outcome) => t(hasText(`${kind}.${outcome}`) ? `${kind}.${outcome}` : `dialog.${outcome}`, { name, heading });
  $("h2", dialog).textContent = heading;
  dialog.onclose = () => form.hasAttribute("aria-busy") && toast(say("pending"));
  onSubmit(form, async (fields) => {
    let result;
    try {
      result = await whileLocked(form, send(fields));
    } catch (problem) {
      if (!dialog.open) showAlert(`${say("failed")} ${messageOf(problem)}`, t("action.reopen"), () => show(dialog));
      throw problem;
    }
    const wasOpen = dialog.open;
    dialog.onclose = null;
    dialog.close();
    done(result, wasOpen);
  });
  show(dialog);
}
