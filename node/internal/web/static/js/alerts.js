// Messages that stay at the top of the page until they are dealt with.

import { $, h, icon } from "./dom.js";
import { t } from "./text.js";

/** Shows text, in place of any alert with the same text, until it is closed or its button runs action. Returns the element. */
export function showAlert(text, label, action) {
  const dismiss = () => alert.remove();
  const act = () => {
    dismiss();
    action();
  };
  const alert = h("div", { class: "notice", role: "alert" },
    icon("alert"),
    h("p", {}, text),
    h("button", { class: "button", onclick: act }, label),
    h("button", { class: "button bare", "aria-label": t("action.close"), onclick: dismiss }, icon("close")));
  for (const earlier of [...$("#alerts").children]) if ($("p", earlier).textContent === text) earlier.remove();
  $("#alerts").append(alert);
  return alert;
}
