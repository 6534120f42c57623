// One change to many links: a dry run first, then the change in steps, with progress and a way to stop.

import { labelOf } from "./address.js";
import { showAlert } from "./alerts.js";
import { call } from "./api.js";
import { changed } from "./ask.js";
import { $, h, toast } from "./dom.js";
import { select } from "./fields.js";
import { onSubmit } from "./form.js";
import { messageOf, refused } from "./problem.js";
import { mayEdit } from "./roles.js";
import { teamNames } from "./team-choice.js";
import { number, plural, t } from "./text.js";

const bulkPath = "/api/v1/bulk";
const linksPerStep = 250;
const shownFailures = 100;
// A call by filter works for up to 20 s.
const timeoutMs = 60_000;

// A dry run changes nothing, so it takes steps as large as the server allows.
async function* steps({ path = bulkPath, links, body }, dryRun) {
  const post = (part) => call("POST", path, { body: { ...body, ...part, dryRun }, timeoutMs, quiet: true, isWrite: !dryRun });
  if (links) {
    for (const domain of new Set(links.map((link) => link.domain))) {
      const slugs = links.filter((link) => link.domain === domain).map(({ slug }) => slug);
      while (slugs.length > 0) yield await post({ domain, slugs: slugs.splice(0, linksPerStep) });
    }
    return;
  }
  let cursor;
  do {
    const result = await post({ cursor, limit: dryRun ? undefined : linksPerStep });
    yield result;
    cursor = result.nextCursor;
  } while (cursor);
}

function add(sum, result) {
  for (const count of ["matched", "changed", "unchanged", "failed"]) sum[count] += result[count];
  sum.failures = [...sum.failures, ...result.failures].slice(0, shownFailures);
}

function tally(sum, dryRun) {
  const count = (key, value) => h("div", {}, h("dt", {}, t(key)), h("dd", {}, number(value)));
  return h("div", {},
    h("dl", { class: "counts" },
      count(dryRun ? "bulk.toChange" : "bulk.changed", sum.changed), count("bulk.unchanged", sum.unchanged), count(dryRun ? "bulk.toFail" : "bulk.failed", sum.failed)),
    sum.failures.length > 0 && h("ul", { class: "scrolled failures", tabindex: 0, "aria-label": t("bulk.failed") },
      sum.failures.map((failure) => h("li", {}, h("strong", {}, labelOf(failure)), " ", refused(failure, !dryRun).message))));
}

/**
 * Opens the dialog, with the texts KIND.heading, KIND.text and the plural KIND.submit. request(form.elements) returns the body,
 * and either links that it is for, or nothing more if the body has a filter. With no fields, the dry run starts at once.
 */
export function askToChangeMany(kind, { name, fields = [], danger = false, request }) {
  const heading = t(`${kind}.heading`, { name });
  const inputs = h("fieldset", { class: "stack" }, fields);
  const report = h("div", { role: "status" });
  const progress = h("progress", { hidden: "", "aria-label": heading });
  const close = h("button", { class: "button", type: "button", "data-close": "" }, t("action.cancel"));
  const submit = h("button", { type: "submit" });
  const form = h("form", { method: "dialog" },
    h("h2", { id: "bulk-heading" }, heading),
    h("p", { class: "muted" }, t(`${kind}.text`, { name })),
    inputs, progress, report,
    h("p", { class: "error", "data-error": "", role: "alert" }),
    h("div", { class: "buttons" }, close, submit));
  const dialog = h("dialog", { id: "bulk-dialog", "aria-labelledby": "bulk-heading", onclose: () => dialog.remove() }, form);
  // The request that a dry run has passed, and what that counted.
  let checked;

  function offer(next) {
    checked = next;
    submit.textContent = checked ? plural(`${kind}.submit`, checked.sum.changed) : t("bulk.check");
    submit.className = `button ${checked && danger ? "danger" : "primary"}`;
  }

  // Closing the dialog stops the work after the step under way. Returns whether it got to the end.
  async function run(asked, sum, dryRun) {
    const focused = document.activeElement;
    progress.hidden = false;
    inputs.disabled = true;
    report.replaceChildren(t(dryRun ? "bulk.checking" : "bulk.running"));
    if (dryRun) progress.removeAttribute("value");
    else Object.assign(progress, { max: checked.sum.matched, value: 0 });
    try {
      for await (const result of steps(asked, dryRun)) {
        add(sum, result);
        report.replaceChildren(tally(sum, dryRun));
        if (!dryRun) progress.value = sum.matched;
        if (!dialog.open) return !dryRun && sum.matched >= checked.sum.matched;
      }
      return true;
    } finally {
      progress.hidden = true;
      inputs.disabled = false;
      if (inputs.contains(focused)) focused.focus();
      if (sum.matched === 0) report.replaceChildren();
    }
  }

  async function check(sum) {
    const asked = request(form.elements);
    await run(asked, sum, true);
    report.replaceChildren(tally(sum, true), h("p", { class: "hint" }, t(sum.changed > 0 ? "bulk.nothingYet" : "bulk.nothingToDo")));
    offer(sum.changed > 0 ? { asked, sum } : null);
  }

  async function apply(sum) {
    const done = () => plural("bulk.done", sum.changed);
    const tell = (text) => showAlert(`${heading}: ${text}`, t("action.reopen"), () => askToChangeMany(kind, { name, fields, danger, request }));
    close.textContent = t("bulk.stop");
    try {
      const finished = await run(checked.asked, sum, false);
      if (finished && sum.failed === 0) {
        dialog.close();
        toast(done());
      } else if (!dialog.open) {
        tell(`${done()} ${finished ? plural("bulk.someFailed", sum.failed) : t("bulk.stopped")}`);
      }
    } catch (problem) {
      if (!dialog.open) tell(`${done()} ${messageOf(problem)}`);
      throw problem;
    } finally {
      close.textContent = t("action.close");
      offer(null);
      changed();
    }
  }

  onSubmit(form, () => (checked ? apply : check)({ matched: 0, changed: 0, unchanged: 0, failed: 0, failures: [] }));
  form.addEventListener("input", () => {
    offer(null);
    report.replaceChildren();
  });
  offer(null);
  $("#main").append(dialog);
  dialog.showModal();
  if (fields.length === 0) form.requestSubmit();
}

/** Offers to give a team the links that a key or a user has outside any team. owner is key:NAME or user:EMAIL. */
export const askToHandOver = (name, owner) =>
  askToChangeMany("bulk.handOver", {
    name,
    fields: [select("team", "field.team", teamNames().filter(mayEdit).map((team) => [team]))],
    request: ({ team }) => ({ body: { filter: { owner, team: "-" }, set: { team: team.value } } }),
  });
