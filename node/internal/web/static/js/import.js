// Importing a file: a dry run shows what would happen, and a second call does it.

import { labelOf, pageOf, withoutScheme, withQuery } from "./address.js";
import { call } from "./api.js";
import { $, h } from "./dom.js";
import { checkbox, input, select } from "./fields.js";
import { onSubmit, refusal } from "./form.js";
import { section } from "./panel.js";
import { domainOptions } from "./placement.js";
import { messageOf, refused } from "./problem.js";
import { isTeamKey, mayEdit } from "./roles.js";
import { notice } from "./states.js";
import { table } from "./table.js";
import { chosenTeam, teamNames } from "./team-choice.js";
import { hasText, number, plural, t } from "./text.js";

const maxBytes = 8 << 20;
// A little over the server's own limit.
const timeoutMs = 130_000;

const english = (text) => h("span", { lang: "en" }, text);
const reasonOf = (row) => (row.code && row.code !== "bad_request" && hasText(`problem.${row.code}`) ? refused(row).message : english(row.reason));

function listed(key, total, columns, rows, open) {
  return rows.length > 0 && h("details", { id: key.replace(".", "-"), open: open && "" },
    h("summary", {}, t(key), rows.length < total && ` (${t("import.first", { count: number(rows.length) })})`),
    h("div", { class: "scrolled", tabindex: 0, role: "group", "aria-label": t(key) }, table(columns, rows)));
}

function reportView(report) {
  const { dryRun, problems, notes, links } = report;
  const count = (key, value) => h("div", {}, h("dt", {}, t(key)), h("dd", {}, number(value)));
  const linkRow = (link) => [
    dryRun ? (link.slug ? labelOf(link) : t("import.generated")) : h("a", { href: pageOf(link) }, labelOf(link)),
    withoutScheme(link.destination), h("bdi", {}, link.title), link.tags.join(", "),
  ];
  return [
    h("h3", { tabindex: -1 }, t(dryRun ? "import.preview" : report.complete ? "import.done" : "import.partly")),
    report.stopped && notice(`${messageOf(refused(report.stopped))} ${t("import.again")}`),
    h("dl", { class: "counts" }, count(dryRun ? "import.toAdd" : "import.added", report.added), report.updated > 0 && count(dryRun ? "import.toUpdate" : "import.updated", report.updated),
      count("import.present", report.present), count("import.leftOut", report.leftOut)),
    listed("import.problems", report.leftOut, ["import.line", "import.slug", "import.reason"], problems.map((row) => [number(row.line), row.slug, reasonOf(row)]), true),
    listed("import.notes", report.noted, ["import.line", "import.slug", "import.note"], notes.map((row) => [row.line ? number(row.line) : t("import.wholeFile"), row.slug, english(row.text)]), true),
    listed("import.links", report.added, ["import.slug", "field.destination", "field.title", "field.tags"], links.map(linkRow), dryRun),
  ].filter(Boolean);
}

export function importSection(domains) {
  const teams = isTeamKey() ? [] : teamNames().filter(mayEdit);
  const status = h("p", { class: "hint", role: "status" });
  const report = h("div", { class: "stack", id: "import-report" });
  const submit = h("button", { class: "button primary", type: "submit" });
  const form = h("form", { class: "stack", id: "import" },
    h("fieldset", { class: "field-grid" },
      input("file", "import.file", { type: "file" }),
      teams.length > 0 && select("team", "field.team", [["", t("import.fileTeam")], ...teams.map((name) => [name])], chosenTeam()),
      domains.length > 0 && select("domain", "field.domain", domainOptions("import.fileDomain", domains)),
      select("dateOrder", "import.dateOrder", [["", t("import.detect")], ["dmy", t("import.dmy")], ["mdy", t("import.mdy")]]),
      checkbox("update", "import.update")),
    report, status,
    h("p", { class: "error", "data-error": "", role: "alert" }),
    h("div", { class: "buttons" }, submit));
  // What the preview was made from. The import sends just that, even if the file is saved again meanwhile.
  let previewed;

  function offer(request, count) {
    previewed = request;
    submit.textContent = request ? plural("import.submit", count) : t("import.check");
  }

  async function readRequest({ file, team, domain, dateOrder, update }) {
    const [chosen] = file.files;
    if (!chosen) throw refusal(file, "import.noFile");
    if (chosen.size > maxBytes) throw refusal(file, "import.tooLarge");
    const bytes = await chosen.arrayBuffer().catch(() => Promise.reject(refusal(file, "import.unread")));
    return { file: new Blob([bytes]), query: { team: team?.value, domain: domain?.value, dateOrder: dateOrder.value, update: update.checked } };
  }

  onSubmit(form, async (fields) => {
    const dryRun = !previewed;
    const request = previewed ?? (await readRequest(fields));
    status.textContent = t(dryRun ? "import.checking" : "import.running");
    // A field that is disabled would drop the focus.
    submit.focus();
    $("fieldset", form).disabled = true;
    try {
      const answer = await call("POST", withQuery("/api/v1/import", { ...request.query, dryRun }), { file: request.file, timeoutMs, quiet: true, isWrite: !dryRun });
      report.replaceChildren(...reportView(answer));
      const count = answer.added + answer.updated;
      offer(dryRun && answer.complete && count > 0 ? request : null, count);
      $("h3", report).focus();
    } finally {
      status.textContent = "";
      $("fieldset", form).disabled = false;
    }
  });
  form.addEventListener("change", () => {
    offer(null);
    report.replaceChildren();
    if (form.elements.file.files.length > 0) form.requestSubmit();
  });
  offer(null);
  return section("import.title", [], form);
}
