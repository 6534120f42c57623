// The create form's rules, limits and UTM parameters. Their code is loaded only for one who opens them.

import { $, h } from "./dom.js";
import { t, withTexts } from "./text.js";

const details = $("#extras");
const holder = $("div", details);
// The fields on show, and what ends their watch on the destination.
let fields, watch;

async function build() {
  const own = (watch = new AbortController());
  const destination = details.closest("form").elements.destination;
  const sheet = $('link[href$="/rules.css"]') ?? document.head.appendChild(h("link", { rel: "stylesheet", href: details.dataset.sheet }));
  const styled = sheet.sheet ?? new Promise((resolve) => (sheet.onload = sheet.onerror = resolve));
  try {
    const [{ behaviourFields }, { utmBuilder }] = await Promise.all([withTexts(() => import("./behaviour-fields.js")), withTexts(() => import("./utm.js")), styled]);
    if (own !== watch) return;
    fields = behaviourFields({}, destination);
    // The form's own button is far above by the end of these.
    const submit = h("button", { class: "button primary", type: "submit" }, t("home.shorten"));
    holder.replaceChildren(utmBuilder(destination, own.signal), ...fields.elements, submit);
  } catch {
    watch = null;
    holder.replaceChildren(h("p", { class: "error", role: "alert" }, t("home.extrasFailed")));
  }
}

/** Returns the fields to add to a create, or throws a Problem. */
export const readExtras = () => fields?.changes();

export function clearExtras() {
  watch?.abort();
  fields = watch = null;
  holder.replaceChildren();
  details.open = false;
}

details.hidden = false;
details.addEventListener("toggle", () => details.open && !watch && build());
