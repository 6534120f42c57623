// A link's rules and limits, beside a way to try them and its QR code.

import { labelOf, pageOf, shortName } from "./address.js";
import { editLink, exchange, linkPath, ownersToken, readLink } from "./api.js";
import { behaviourFields, differences } from "./behaviour-fields.js";
import { $, h, toast } from "./dom.js";
import { labelled, outcome } from "./fields.js";
import { clearErrors, onSubmit, readDestination, showError } from "./form.js";
import { group, urlInput } from "./inputs.js";
import { Problem } from "./problem.js";
import { qrOptions } from "./qr-options.js";
import { mayChange } from "./roles.js";
import { start } from "./shell.js";
import { failure, loading, notice, signInState, state } from "./states.js";
import { session } from "./storage.js";
import { t } from "./text.js";
import { trialForm } from "./trial.js";
import { utmBuilder } from "./utm.js";

const name = { slug: decodeURIComponent(location.pathname.split("/")[3]), domain: new URLSearchParams(location.search).get("domain") };
const view = $("#view");
// The link that the form was filled from, and a function that returns the user's changes to it.
let link, changes;

const saveButton = h("button", { class: "button primary", type: "submit" }, t("action.save"));
const controls = h("fieldset", { class: "groups" });
const form = h("form", { class: "card stack", id: "behaviour" }, controls, h("div", { class: "save" }, outcome(), saveButton));

const request = (method, route, query, options) => exchange(method, linkPath(name, route, query), { token: ownersToken(name), isWrite: false, ...options });

const fileTypes = { png: "image/png", svg: "image/svg+xml" };
const qr = qrOptions(name.slug, async (format, query) => (await request("GET", `/qr.${format}`, query, { fileType: fileTypes[format] })).blob);

const trial = trialForm(async (visitor) => {
  clearErrors(form);
  try {
    return (await request("POST", "/try", {}, { body: { ...visitor, changes: changes() } })).document;
  } catch (problem) {
    if (!problem.field || !form.elements.namedItem(problem.field)) throw problem;
    showError(form, problem);
    throw new Problem({ message: t("trial.mendFirst") });
  }
});

function fill(current) {
  link = current;
  const destination = urlInput("destination", link.destination);
  const fields = behaviourFields(link, destination);
  changes = () => ({ ...differences({ destination: current.destination }, { destination: readDestination(destination) }), ...fields.changes() });
  controls.replaceChildren(group("rules.main", labelled("field.destination", destination), utmBuilder(destination)), ...fields.elements);
  controls.disabled = saveButton.hidden = !mayChange(link);
  trial.clear();
  qr.draw();
}

function hasChanges() {
  try {
    return form.isConnected && Object.keys(changes()).length > 0;
  } catch {
    return true;
  }
}

// Another's edit is in the way only if it touched a field that this one sets.
async function save(body) {
  try {
    return await editLink(link, body);
  } catch (problem) {
    if (problem.status !== 412) throw problem;
    const before = link;
    link = await readLink(name);
    const theirs = { ...differences(before, link), ...differences(link, before) };
    if (Object.keys(body).some((field) => (field === "password" ? "hasPassword" : field) in theirs)) throw new Problem({ message: t("rules.conflict") });
    return editLink(link, body);
  }
}

form.addEventListener("input", trial.clear);
onSubmit(form, async () => {
  const body = changes();
  if (Object.keys(body).length === 0) return toast(t("edit.unchanged", { name: labelOf(name) }), saveButton);
  // The form is filled anew from the answer, which would lose what was typed meanwhile.
  saveButton.focus();
  controls.disabled = true;
  try {
    fill(await save(body));
  } finally {
    controls.disabled = !mayChange(link);
  }
  toast(t("edit.done", { name: labelOf(name) }), saveButton);
});

async function load() {
  // One who signs in again after a refused save finds the form as they left it.
  if (hasChanges()) return;
  const asker = session;
  view.replaceChildren(loading());
  try {
    const current = await readLink(name);
    if (asker !== session) return;
    fill(current);
    $("#lead").replaceChildren(h("a", { href: pageOf(link) }, shortName(link)));
    view.replaceChildren(h("div", { class: "workbench" },
      h("div", { class: "stack" }, !mayChange(link) && notice(t("rules.readOnly")), form), h("div", { class: "stack" }, trial.form, qr.element)));
  } catch (problem) {
    if (asker !== session) return;
    if (problem.status === 403) view.replaceChildren(signInState("link.notYours"));
    else if (problem.status === 404 || problem.status === 410) view.replaceChildren(state("search", problem.status === 404 ? "dead.unknown" : "link.gone"));
    else view.replaceChildren(failure(problem, load));
  }
}

addEventListener("beforeunload", (event) => hasChanges() && event.preventDefault());
start(load);
