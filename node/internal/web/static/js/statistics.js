// The clicks of one link or of many: how to show the API's answer.

import { chart } from "./chart.js";
import { h } from "./dom.js";
import { figures } from "./figures.js";
import { filterBy, lists, nameOf } from "./report-choice.js";
import { hasText, number, plural, t } from "./text.js";

const rowsAtFirst = 6;
const optionalLists = ["mediums", "destinations"];

// Only a click with no referrer can be found by what it lacks.
const canFilter = (breakdown, name) => name !== "(other)" && (name !== "(unknown)" || breakdown !== "destinations");

function breakdownCard(breakdown, rows) {
  const label = (name) => h("bdi", { class: "clip", title: name }, nameOf(breakdown, name));
  const list = (some) => h("ul", { class: "ranks" }, some.map(({ name, clicks }) =>
    h("li", { "--part": clicks / Math.max(...rows.map((row) => row.clicks)) },
      canFilter(breakdown, name)
        ? h("button", { type: "button", id: `${breakdown}:${encodeURIComponent(name)}`, onclick: () => filterBy(breakdown, name) }, label(name))
        : label(name),
      h("span", { class: "number" }, number(clicks)))));
  const rest = rows.slice(rowsAtFirst);
  return h("section", { class: "card", id: breakdown },
    h("h3", {}, t(`stats.${breakdown}`)),
    rows.length ? list(rows.slice(0, rowsAtFirst)) : h("p", { class: "hint" }, t(hasText(`stats.${breakdown}.none`) ? `stats.${breakdown}.none` : "stats.none")),
    rest.length > 0 && h("details", { id: `${breakdown}-rest` }, h("summary", { id: `${breakdown}-more` }, t("stats.more", { count: rest.length })), list(rest)));
}

function comparison({ clicks, previous }) {
  const before = plural("stats.count", previous.clicks);
  const change = previous.clicks > 0 && number(clicks / previous.clicks - 1, { style: "percent", signDisplay: "exceptZero" });
  return h("p", { class: "hint comparison" }, h("b", { "aria-hidden": true }), change ? t("stats.change", { change, before }) : t("stats.before", { before }));
}

/** Returns statistics without the ends of their ranges, which move with the clock and alone are no reason to redraw. */
export const steady = (stats) => ({ ...stats, from: null, to: null, previous: stats.previous && { ...stats.previous, from: null, to: null } });

/** download is a button, and middle goes between the chart and the lists. */
export function statisticsView(stats, download, middle) {
  const filtered = stats.visitors === null;
  return h("div", { class: "stack" },
    h("div", { class: "card" },
      h("div", { class: "report-head" },
        figures([
          [t("stats.clicks"), number(stats.clicks)],
          ...(filtered ? [] : [[t("stats.visitors"), number(stats.visitors ?? 0)], [t("stats.bots"), number(stats.bots)]]),
          [t("stats.total"), number(stats.totalClicks)],
        ]),
        download),
      stats.series.length > 0 && chart(stats.series, stats.interval, stats.previous?.series),
      stats.previous && comparison(stats)),
    stats.importedClicks > 0 && h("p", { class: "hint" }, plural("stats.imported", stats.importedClicks)),
    stats.unfilteredClicks > 0 && h("p", { class: "hint" }, plural("stats.unfiltered", stats.unfilteredClicks)),
    middle,
    h("p", { class: "hint" }, t("stats.filterHint"), stats.estimated && ` ${t("stats.estimated")}`),
    // A node of the first release has fewer lists.
    h("div", { class: "breakdowns" }, Object.keys(lists)
      .filter((breakdown) => stats[breakdown] && (stats[breakdown].length || !optionalLists.includes(breakdown)))
      .map((breakdown) => breakdownCard(breakdown, stats[breakdown]))));
}
