// The cluster page's card on scheduled backups.

import { h } from "./dom.js";
import { dateTime, number, t } from "./text.js";

const timeUnits = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
const sizeUnits = [["gigabyte", 1e9], ["megabyte", 1e6], ["kilobyte", 1e3], ["byte", 1]];

function interval(seconds) {
  const [unit, length] = timeUnits.find(([, each]) => seconds % each === 0);
  return number(seconds / length, { style: "unit", unit, unitDisplay: "long" });
}

function size(bytes) {
  const [unit, length] = sizeUnits.find(([, each]) => bytes >= each) ?? sizeUnits.at(-1);
  return number(bytes / length, { style: "unit", unit, unitDisplay: unit === "byte" ? "long" : "short", maximumSignificantDigits: 3 });
}

function badge({ runningOn, failing, overdue, last }) {
  if (runningOn) return ["", t("backups.state.running", { node: runningOn })];
  if (failing) return ["bad", t("backups.state.failing")];
  if (overdue) return ["warning", t("backups.state.overdue")];
  return last ? ["good", t("backups.state.good")] : ["", t("backups.none")];
}

const pair = (key, ...value) => h("div", { class: "pair" }, h("dt", {}, t(key)), h("dd", {}, ...value));
const when = (moment, node) => t("backups.when", { time: dateTime(moment), node });

/** backups is undefined if no node takes any. isOld means that the status can no longer be read. */
export function backupsCard(backups, isOld) {
  const title = h("h2", {}, t("backups.title"));
  if (!backups) return h("section", { class: "card backups" }, title, h("p", { class: "muted" }, t("backups.off")));
  const { last, lastFailure } = backups;
  const [tone, state] = isOld ? ["", t("node.state.unknown")] : badge(backups);
  return h("section", { class: "card backups" },
    h("header", {}, title, h("span", { class: `badge ${tone}` }, state)),
    h("dl", {},
      pair("backups.last", last ? when(last.beganAt, last.node) : t("backups.none")),
      last && [pair("backups.links", number(last.links)), pair("backups.size", size(last.bytes)), pair("backups.file", last.file)],
      lastFailure && pair("backups.failure", when(lastFailure.at, lastFailure.node), h("span", { class: "reason", lang: "en" }, lastFailure.error)),
      pair("backups.to", backups.to),
      pair("backups.every", interval(backups.everySeconds)),
      pair("backups.keep", number(backups.keep))));
}
