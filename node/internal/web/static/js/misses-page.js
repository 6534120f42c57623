import { labelOf, withQuery } from "./address.js";
import { call } from "./api.js";
import { ask } from "./ask.js";
import { $, h } from "./dom.js";
import { csvButton } from "./download.js";
import { button, panel } from "./panel.js";
import { state } from "./states.js";
import { table } from "./table.js";
import { number, t } from "./text.js";

const dayMs = 86_400_000;
const days = { day: 1, week: 7, month: 30, all: 0 };

const range = h("select", { id: "period", "aria-label": t("range.label"), onchange: () => reload() },
  Object.keys(days).map((value) => h("option", { value, selected: value === "week" && "" }, t(`range.${value}`))));
$("#tools").append(range);

const path = (format) => withQuery("/api/v1/unknown-slugs", { from: days[range.value] && new Date(Date.now() - days[range.value] * dayMs).toISOString(), format });

const draw = ({ slugs, visits, bots }) =>
  h("div", { class: "stack" },
    slugs.length
      ? h("div", { class: "card flush" }, table(["misses.path", "misses.visits"], slugs.map((slug) => [h("bdi", {}, labelOf(slug)), number(slug.visits)])))
      : state("check", "misses.empty"),
    h("p", { class: "hint" }, t("misses.totals", { visits: number(visits), bots: number(bots) })));

const askToDelete = () => ask("misses.delete", { danger: true, send: () => call("DELETE", "/api/v1/unknown-slugs") });

const reload = panel({
  audience: "admin",
  load: () => call("GET", path()),
  draw,
  actions: () => [csvButton({ id: "save-csv", label: t("stats.csv"), name: "unknown-slugs", path: path("csv") }), button("misses.delete.submit", askToDelete)],
});
