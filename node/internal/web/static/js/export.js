// Saving links as a file. The server writes it in parts, which are joined here.

import { withQuery } from "./address.js";
import { exchange } from "./api.js";
import { h, icon } from "./dom.js";
import { nextPart, save } from "./download.js";
import { select } from "./fields.js";
import { localTime, onSubmit } from "./form.js";
import { section } from "./panel.js";
import { domainOptions } from "./placement.js";
import { chosenTeam, noTeam } from "./team-choice.js";
import { number, t } from "./text.js";

const types = { csv: "text/csv", jsonl: "application/jsonl" };

const kilobytes = (bytes) => number(Math.ceil(bytes / 1000), { style: "unit", unit: "kilobyte" });

export function exportSection(domains) {
  const team = chosenTeam();
  const status = h("p", { class: "hint", role: "status" });
  const form = h("form", { class: "stack", id: "export" },
    h("div", { class: "inline-form" },
      select("format", "export.format", [["csv", t("export.csv")], ["jsonl", t("export.jsonl")]]),
      domains.length > 0 && select("domain", "field.domain", domainOptions("links.anyDomain", domains)),
      h("button", { class: "button", type: "submit" }, icon("download"), team && team !== noTeam ? t("export.ofTeam", { name: team }) : t(team ? "export.noTeam" : "export.submit"))),
    status,
    h("p", { class: "error", "data-error": "", role: "alert" }));

  onSubmit(form, async (fields) => {
    const format = fields.format.value;
    const parts = [];
    let bytes = 0;
    try {
      // A file that lacks a part is never saved.
      for (let path = withQuery("/api/v1/export", { format, team, domain: fields.domain?.value }); path;) {
        status.textContent = t("export.reading", { size: kilobytes(bytes) });
        const { blob, headers } = await exchange("GET", path, { fileType: types[format] });
        parts.push(blob);
        bytes += blob.size;
        path = nextPart(headers);
      }
    } catch (problem) {
      status.textContent = t("export.failed");
      throw problem;
    }
    const name = `links-${localTime(Date.now()).slice(0, 10)}.${format}`;
    save(name, new Blob(parts, { type: types[format] }));
    status.textContent = t("export.done", { name, size: kilobytes(bytes) });
  });
  return section("export.title", [], form);
}
