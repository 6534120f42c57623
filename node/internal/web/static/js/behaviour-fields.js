// The part of a form that says what a link does besides leading everyone to one destination.

import { $, h } from "./dom.js";
import { labelled } from "./fields.js";
import { checkbox, checkLabel, group, plainInput, proseInput, readCount, readTime, select, timeInput, urlInput } from "./inputs.js";
import { ruleEditor } from "./rule-editor.js";
import { splitEditor } from "./split-editor.js";
import { number, t, timeZone } from "./text.js";

function accessFields(link) {
  const start = timeInput("startsAt", link.startsAt);
  const limit = plainInput("maxVisits", link.maxVisits, { inputmode: "numeric" });
  // It is shown, since it is there to be passed on, and a password manager must not fill in the user's own.
  const password = plainInput("password", "");
  const unlock = checkbox(false, { name: "unlock", oninput: () => Object.assign(password, { value: "", disabled: unlock.checked }) });
  const fallback = urlInput("fallbackUrl", link.fallbackUrl);
  const startField = labelled("access.start", start);
  const limitField = labelled("access.limit", limit);
  const passwordField = labelled(link.hasPassword ? "access.newPassword" : "access.password", password);
  $(".hint", startField).textContent = t("access.start.hint", { zone: timeZone.replaceAll("_", " ") });
  if (link.visitsLeft != null) $(".hint", limitField).textContent = t("access.left", { left: number(link.visitsLeft) });
  if (link.hasPassword) passwordField.append(checkLabel(unlock, t("access.unlock")));
  return {
    element: group("access.group", h("div", { class: "field-grid" }, startField, limitField, passwordField, labelled("access.fallback", fallback))),
    read: () => ({
      startsAt: readTime(start),
      maxVisits: readCount(limit, "problem.max_visits_invalid"),
      password: unlock.checked ? null : password.value || undefined,
      fallbackUrl: fallback.value.trim(),
    }),
  };
}

function cardFields(card = {}) {
  const inputs = Object.entries({ title: proseInput, description: proseInput, imageUrl: urlInput })
    .map(([part, input]) => [part, input(`card.${part}`, card[part])]);
  return {
    element: group("card.group", inputs.map(([part, input]) => labelled(`card.${part}`, input))),
    read: () => ({ card: Object.fromEntries(inputs.map(([part, input]) => [part, input.value.trim()])) }),
  };
}

function queryFields({ forwardQuery, queryMode = "append" }) {
  const mode = select("queryMode", ["drop", "append", "replace"].map((name) => [name, t(`forwarding.${name}`)]), forwardQuery ? queryMode : "drop");
  return {
    element: group("forwarding.group", labelled("forwarding.mode", mode)),
    read: () => ({ forwardQuery: mode.value !== "drop", queryMode: mode.value === "drop" ? queryMode : mode.value }),
  };
}

/** Returns the fields of after that are not as in before. */
export const differences = (before, after) =>
  Object.fromEntries(Object.entries(after).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name])));

/**
 * Returns the elements for a link, which is {} for a new one, and changes, which gives the API's fields
 * that the user has changed or throws a Problem. destination is the input of the link's own destination.
 */
export function behaviourFields(link, destination) {
  const rules = ruleEditor(link.rules);
  const split = splitEditor(link.split, () => destination.value);
  const others = [accessFields(link), cardFields(link.card), queryFields(link)];
  const read = () => Object.assign({ rules: rules.read(), split: split.read() }, ...others.map((part) => part.read()));
  const first = read();
  return { elements: [rules, split, ...others].map((part) => part.element), changes: () => differences(first, read()) };
}
