// One link's clicks: what to ask for, and how to show the answer.

import { chart } from "./chart.js";
import { h } from "./dom.js";
import { figures } from "./figures.js";
import { localTime } from "./form.js";
import { hasText, locale, number, plural, t, timeZone } from "./text.js";

const hourMs = 3_600_000;
const dayMs = 24 * hourMs;
const rowsAtFirst = 6;
const breakdowns = ["referrers", "sources", "countries", "devices", "browsers", "systems"];

function daysAgo(days) {
  const moment = new Date();
  return localTime(moment.setDate(moment.getDate() - days)).slice(0, 10);
}

/** Returns the query for a range of the page's control. */
export function rangeQuery(range, createdAt) {
  const days = (Date.now() - new Date(createdAt)) / dayMs;
  const query = {
    day: { interval: "hour", from: new Date(new Date().setMinutes(0, 0, 0) - 23 * hourMs).toISOString() },
    week: { interval: "day", from: daysAgo(6) },
    month: { interval: "day", from: daysAgo(29) },
    all: { interval: days < 90 ? "day" : days < 730 ? "week" : "month" },
  }[range];
  return { ...query, tz: timeZone };
}

function nameOf(breakdown, name) {
  const special = `stats.name.${name.toLowerCase()}`;
  if ((breakdown === "devices" || name.startsWith("(")) && hasText(special)) return t(special);
  if (breakdown === "countries" && /^[A-Z]{2}$/.test(name)) return new Intl.DisplayNames(locale, { type: "region" }).of(name);
  return name;
}

function breakdownCard(breakdown, rows) {
  const list = (some) => h("ul", { class: "ranks" }, some.map(({ name, clicks }) =>
    h("li", { "--part": clicks / Math.max(...rows.map((row) => row.clicks)) },
      h("bdi", { class: "clip", title: name }, nameOf(breakdown, name)),
      h("span", { class: "number" }, number(clicks)))));
  const rest = rows.slice(rowsAtFirst);
  return h("section", { class: "card", id: breakdown },
    h("h3", {}, t(`stats.${breakdown}`)),
    rows.length ? list(rows.slice(0, rowsAtFirst)) : h("p", { class: "hint" }, t(hasText(`stats.${breakdown}.none`) ? `stats.${breakdown}.none` : "stats.none")),
    rest.length > 0 && h("details", { id: `${breakdown}-rest` }, h("summary", { id: `${breakdown}-more` }, t("stats.more", { count: rest.length })), list(rest)));
}

export function statisticsView(stats) {
  return h("div", { class: "stack" },
    h("div", { class: "card" },
      figures([[t("stats.clicks"), number(stats.clicks)], [t("stats.bots"), number(stats.bots)], [t("stats.total"), number(stats.totalClicks)]]),
      stats.series.length > 0 && chart(stats.series, stats.interval)),
    stats.importedClicks > 0 && h("p", { class: "hint" }, plural("stats.imported", stats.importedClicks)),
    stats.estimated && h("p", { class: "hint" }, t("stats.estimated")),
    h("div", { class: "breakdowns" }, breakdowns.map((breakdown) => breakdownCard(breakdown, stats[breakdown]))));
}
