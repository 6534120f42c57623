// Trying a link as a given visitor, with the changes that are not saved yet.

import { choicesOf } from "./audience.js";
import { h } from "./dom.js";
import { labelled } from "./fields.js";
import { onSubmit } from "./form.js";
import { errorPlace, group, plainInput, readTime, select, timeInput } from "./inputs.js";
import { t } from "./text.js";

const lists = ["system", "device", "browser", "language", "country"];
const previewer = "Slackbot-LinkExpanding 1.0";

function reasonOf({ outcome, rule, variant }) {
  if (outcome !== "redirect") return t(`trial.outcome.${outcome}`);
  if (rule != null) return t("trial.byRule", { number: rule + 1 });
  return variant == null ? t("trial.outcome.redirect") : t("trial.byVariant", { number: variant + 1 });
}

const resultView = (result) => [
  h("strong", {}, reasonOf(result)),
  result.destination && h("code", {}, result.destination),
  result.needsPassword && h("span", {}, t("trial.password")),
].filter(Boolean);

/** Returns the form, and clear, which takes away its result. send(visitor) asks the API. */
export function trialForm(send) {
  const outcome = h("div", { class: "trial-result", role: "status" });
  const form = h("form", { class: "card", id: "trial" }, group("trial.group",
    h("div", { class: "field-grid" },
      lists.map((kind) => labelled(`condition.${kind}.name`, select(kind, [["", t("trial.unknown")], ...choicesOf(kind)]))),
      labelled("trial.query", plainInput("query", ""))),
    h("details", {}, h("summary", {}, t("trial.more")), h("div", { class: "stack" },
      labelled("trial.kind", select("userAgent", [["", t("trial.person")], [previewer, t("trial.previewer")]])),
      labelled("trial.time", timeInput("time")),
      labelled("trial.address", plainInput("address", "")))),
    h("button", { class: "button", type: "submit" }, t("trial.run")), errorPlace(""), outcome));

  let asked = 0;
  function clear() {
    asked++;
    outcome.replaceChildren();
  }
  form.addEventListener("input", clear);
  onSubmit(form, async (fields) => {
    clear();
    const ask = asked;
    const result = await send({ ...Object.fromEntries(new FormData(form)), time: readTime(fields.time) ?? "" });
    if (ask !== asked) return;
    outcome.replaceChildren(...resultView(result));
    outcome.scrollIntoView({ block: "nearest" });
  });
  return { form, clear };
}
