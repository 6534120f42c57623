// Editing and deleting a link.

import { deleteLink, editLink, readLink } from "./api.js";
import { $, toast } from "./dom.js";
import { clearErrors, localTime, onSubmit, readDestination, readExpiry } from "./form.js";
import { t } from "./text.js";

function openDialog(dialog, heading, send) {
  const form = $("form", dialog);
  $("h2", dialog).textContent = heading;
  clearErrors(form);
  onSubmit(form, send);
  dialog.showModal();
}

const asFields = (link) => ({
  destination: link.destination,
  title: link.title,
  tags: link.tags.join(", "),
  expiresAt: link.expiresAt ? localTime(link.expiresAt) : "",
  redirectStatus: String(link.redirectStatus),
  forwardQuery: link.forwardQuery,
});

const readers = {
  destination: readDestination,
  title: (input) => input.value,
  tags: (input) => [input.value],
  expiresAt: readExpiry,
  redirectStatus: (input) => Number(input.value),
  forwardQuery: (input) => input.checked,
};

const stateOf = (input) => (input.type === "checkbox" ? "checked" : "value");

// Only what was changed is sent, so an expiry keeps its seconds and a rival's other changes survive.
function changes(fields, before) {
  const changed = Object.keys(readers).filter((name) => fields[name].validity.badInput || fields[name][stateOf(fields[name])] !== before[name]);
  return Object.fromEntries(changed.map((name) => [name, readers[name](fields[name])]));
}

/** Opens the edit dialog on the link as it is now, and calls done with the saved link. */
export async function askToEdit(slug, done) {
  const dialog = $("#edit-dialog");
  let link;
  try {
    link = await readLink(slug);
  } catch (problem) {
    return toast(problem.message);
  }
  const before = asFields(link);
  for (const [name, value] of Object.entries(before)) {
    const input = $("form", dialog).elements[name];
    input[stateOf(input)] = value;
  }
  openDialog(dialog, t("edit.heading", { slug }), async (fields) => {
    const edited = await editLink(link, changes(fields, before)).catch(async (problem) => {
      // The user is told of the rival edit, and may then save over it.
      if (problem.status === 412) link = await readLink(slug);
      throw problem;
    });
    dialog.close();
    toast(t("edit.done"));
    done(edited);
  });
}

export function askToDelete(slug, done) {
  const dialog = $("#delete-dialog");
  openDialog(dialog, t("delete.heading", { slug }), async () => {
    await deleteLink(slug);
    dialog.close();
    toast(t("delete.done", { slug }));
    done();
  });
}
