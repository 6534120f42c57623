import { $, h } from "./dom.js";
import { exportSection } from "./export.js";
import { importSection } from "./import.js";
import { panel } from "./panel.js";
import { usableDomains } from "./placement.js";
import { isFor } from "./roles.js";

// A redraw would lose the report.
let sections;
for (const event of ["session", "redraw"]) addEventListener(event, () => (sections = null));
addEventListener("teamlist", () => (sections = $("#view [aria-busy], #import-report *") ? sections : null));

panel({
  audience: "known",
  load: usableDomains,
  draw: (domains) => (sections ??= h("div", { class: "stack" }, isFor("creator") && importSection(domains), exportSection(domains))),
});

// Leaving would stop an export, and hide how an import ended.
addEventListener("beforeunload", (event) => $("#view [aria-busy]") && event.preventDefault());
