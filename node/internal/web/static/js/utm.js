// A builder for the UTM parameters of a destination. The destination is the only copy: each side shows the other's changes.

import { h } from "./dom.js";
import { labelled } from "./fields.js";
import { changed, plainInput } from "./inputs.js";
import { t } from "./text.js";

const names = ["source", "medium", "campaign", "term", "content"];

// URL would encode the other parameters anew, and refuse an address with no scheme.
function partsOf(url) {
  const [, base, query = "", fragment] = /^([^?#]*)(?:\?([^#]*))?(.*)$/s.exec(url.trim());
  return { base, query, fragment };
}

function withParameter(url, name, value) {
  const { base, query, fragment } = partsOf(url);
  const parameters = query.split("&").filter(Boolean);
  const isOther = (parameter) => !new URLSearchParams(parameter).has(name);
  const at = parameters.findIndex((parameter) => !isOther(parameter));
  const kept = parameters.filter(isOther);
  if (value) kept.splice(at < 0 ? kept.length : at, 0, `${name}=${encodeURIComponent(value.toWellFormed())}`);
  return base + (kept.length > 0 ? `?${kept.join("&")}` : "") + fragment;
}

/** Returns the builder for the URL in an input. Aborting signal, if given, ends its watch on that input. */
export function utmBuilder(destination, signal) {
  const inputs = names.map((name) => plainInput(`utm_${name}`, "", { oninput: write }));
  const shown = (name) => new URLSearchParams(partsOf(destination.value).query).get(name) ?? "";
  // What is typed before there is a destination waits for one.
  let waiting = false;

  function write() {
    waiting = destination.value.trim() === "";
    if (waiting) return;
    for (const { name, value } of inputs) {
      if (value.trim() !== shown(name)) destination.value = withParameter(destination.value, name, value.trim());
    }
    changed(destination);
  }

  function show() {
    for (const input of inputs) if (!waiting && input.value.trim() !== shown(input.name)) input.value = shown(input.name);
  }

  function addWaiting() {
    if (!waiting) return;
    for (const input of inputs) input.value ||= shown(input.name);
    write();
  }

  destination.addEventListener("input", show, { signal });
  destination.addEventListener("change", addWaiting, { signal });
  show();
  return h("details", { class: "utm", open: inputs.some((input) => input.value) && "" },
    h("summary", {}, t("utm.title")),
    h("p", { class: "hint" }, t("utm.text")),
    h("div", { class: "field-grid" }, inputs.map((input, i) => labelled(`utm.${names[i]}`, input))));
}
