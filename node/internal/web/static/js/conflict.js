// Bringing another editor's changes into the edit form: a three-way merge.

import { $ } from "./dom.js";
import { dateTime, t } from "./text.js";

export const stateOf = (input) => (input.type === "checkbox" ? "checked" : "value");

const tagsIn = (text) => text.toLowerCase().split(/[,|]/).map((tag) => tag.trim()).filter(Boolean);

// Their tags, less those that this user removed, and with those that this user added.
function mergeTags(base, mine, theirs) {
  const kept = theirs.filter((tag) => mine.includes(tag) || !base.includes(tag));
  return [...new Set([...kept, ...mine.filter((tag) => !base.includes(tag))])].join(", ");
}

/** Reports whether the named inputs of a form have the values that theirs has. */
export const holds = (form, theirs, names) =>
  names.every((name) => {
    const mine = form.elements[name][stateOf(form.elements[name])];
    return name === "tags" ? String(tagsIn(mine).sort()) === String(tagsIn(theirs.tags).sort()) : String(mine).trim() === String(theirs[name]);
  });

function describe(name, value) {
  if (typeof value === "boolean") return t(value ? "edit.on" : "edit.off");
  if (!value) return t("edit.blank");
  return name === "expiresAt" ? dateTime(value) : value;
}

/**
 * Updates a form that was filled from base, now that the link is theirs; both are values by input name.
 * A field that only they changed takes their value. Each that they changed shows their value beside it.
 */
export function mergeInto(form, base, theirs) {
  for (const [name, value] of Object.entries(theirs)) {
    if (value === base[name]) continue;
    const input = form.elements[name];
    const mine = input[stateOf(input)];
    if (mine === base[name]) input[stateOf(input)] = value;
    else if (name === "tags") input.value = mergeTags(tagsIn(base.tags), tagsIn(mine), tagsIn(value));
    $(`[data-theirs="${name}"]`, form).textContent = t("edit.theirs", { value: describe(name, value) });
  }
}
