// Editing and deleting a link.

import { labelOf } from "./address.js";
import { showAlert } from "./alerts.js";
import { deleteLink, editLink, readLink } from "./api.js";
import { holds, mergeInto, stateOf } from "./conflict.js";
import { copier, openDialog } from "./dialog.js";
import { $, toast } from "./dom.js";
import { localTime, readDestination, readExpiry } from "./form.js";
import { announce } from "./link-change.js";
import { offerTeams, slugsIn } from "./placement.js";
import { messageOf } from "./problem.js";
import { hasLevel2 } from "./roles.js";
import { isSignedIn, ownLink } from "./storage.js";
import { t } from "./text.js";

const [newEditDialog, newDeleteDialog] = ["edit-dialog", "delete-dialog"].map(copier);
// Counts the clicks on Edit and Delete, so that a slow read opens no dialog after a later click.
let asked = 0;

const asFields = (link) => ({
  destination: link.destination,
  title: link.title,
  tags: link.tags.join(", "),
  expiresAt: link.expiresAt ? localTime(link.expiresAt) : "",
  redirectStatus: String(link.redirectStatus),
  forwardQuery: link.forwardQuery,
  forwardPath: link.forwardPath ?? false,
  aliases: (link.aliases ?? []).join(", "),
  team: link.team ?? "",
});

const readers = {
  destination: readDestination,
  title: (input) => input.value,
  tags: (input) => [input.value],
  expiresAt: readExpiry,
  redirectStatus: (input) => Number(input.value),
  forwardQuery: (input) => input.checked,
  forwardPath: (input) => input.checked,
  aliases: (input, link) => slugsIn(input.value, link.aliases),
  team: (input) => input.value || null,
};

// Only what was changed is sent, so an expiry keeps its seconds and a rival's other changes survive.
function changes(fields, link) {
  const before = asFields(link);
  const changed = Object.keys(readers).filter((name) => fields[name].validity.badInput || fields[name][stateOf(fields[name])] !== before[name]);
  return Object.fromEntries(changed.map((name) => [name, readers[name](fields[name], link)]));
}

/** Opens the edit dialog on the link as it is now. */
export async function askToEdit(shown) {
  const ask = ++asked;
  let link;
  try {
    link = await readLink(shown);
  } catch (problem) {
    if (problem.status === 410) {
      announce(shown, null, true);
      toast(messageOf(problem));
    } else if (problem.status !== 401) {
      // A refused token has an alert of its own.
      showAlert(messageOf(problem), t("action.retry"), () => askToEdit(shown));
    }
    return;
  }
  if (ask !== asked || $("dialog[open]")) return;
  const dialog = newEditDialog();
  const form = $("form", dialog);
  offerTeams(form.elements.team, link.team);
  for (const [name, value] of Object.entries(asFields(link))) form.elements[name][stateOf(form.elements[name])] = value;

  async function save(fields) {
    const body = changes(fields, link);
    if (Object.keys(body).length === 0) return { saved: link, key: "edit.unchanged" };
    try {
      return { saved: await editLink(link, body), key: "edit.done" };
    } catch (problem) {
      if (problem.status !== 412) throw problem;
      const base = asFields(link);
      link = await readLink(shown);
      // After a lost answer, the other editor is this user's own first attempt.
      if (holds(form, asFields(link), Object.keys(body))) return { saved: link, key: "edit.done" };
      const { team } = form.elements;
      if (![...team.options].some(({ value }) => value === (link.team ?? ""))) team.add(new Option(link.team ?? t("team.none"), link.team ?? ""));
      mergeInto(form, base, asFields(link));
      announce(shown, link, false);
      throw problem;
    }
  }

  openDialog(dialog, "edit", labelOf(shown), save, ({ saved, key }, wasOpen) => {
    announce(shown, saved, wasOpen);
    toast(t(key, { name: labelOf(saved) }));
  });
}

export function askToDelete(shown) {
  asked++;
  const dialog = newDeleteDialog();
  // The browser forgets the manage token of a link that it deletes.
  if (hasLevel2 && isSignedIn() && !ownLink(shown)) $("#delete-warning", dialog).textContent = t("delete.toTrash");
  openDialog(dialog, "delete", labelOf(shown), () => deleteLink(shown), (_, wasOpen) => {
    announce(shown, null, wasOpen);
    toast(t("delete.done", { name: labelOf(shown) }));
  });
}
