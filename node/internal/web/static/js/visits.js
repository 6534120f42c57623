// A link's visits as rows. They are read only once they are asked for.

import { labelOf, withoutScheme } from "./address.js";
import { call, linkPath, ownersToken } from "./api.js";
import { ask } from "./ask.js";
import { h } from "./dom.js";
import { csvButton } from "./download.js";
import { nameOf } from "./report-choice.js";
import { hasLevel2, isFor, mayChange } from "./roles.js";
import { failure, loading, redraw } from "./states.js";
import { badge, minute, table } from "./table.js";
import { number, t } from "./text.js";

const pageVisits = 50;
const partVisits = 10_000;
const maxParts = 100;
const columns = ["visits.time", "visits.client", "stats.by.country", "stats.by.referrer", "stats.by.campaign", "stats.by.destination"];

const joined = (...texts) => texts.filter(Boolean).join(" · ");

function cells(visit) {
  if (!visit.detailed) return [minute(visit.time), badge(t(visit.bot ? "visits.bot" : "visits.noDetail"))];
  const { browser, system, device, country, referrer, campaign, source, medium, destination } = visit;
  const known = (list, name) => name && name !== "(unknown)" && nameOf(list, name);
  const texts = [
    joined(known("browsers", browser), known("systems", system), known("devices", device)), known("countries", country),
    nameOf("referrers", referrer ?? "(direct)"), joined(campaign, source, medium), destination && withoutScheme(nameOf("destinations", destination)),
  ];
  return [minute(visit.time), ...texts.map((text) => (text ? h("bdi", {}, text) : null))];
}

/** Returns the section for the visits that query chooses. With open it reads the first page at once. onDeleted should draw it again. */
export function visitsSection(link, query, open, onDeleted) {
  const token = ownersToken(link);
  const view = h("div", {});
  const visits = [];
  let cursor = "";
  let busy = false;

  const button = (key) => h("p", { class: "centred" }, h("button", { class: "button", type: "button", id: "more-visits", onclick: load }, t(key)));
  const rows = () => visits.length > 0 && table(columns, visits.map(cells));

  async function load() {
    if (busy) return;
    busy = true;
    view.dataset.open = "";
    try {
      const page = await call("GET", linkPath(link, "/visits", { ...query, limit: pageVisits, cursor }), { token });
      visits.push(...page.visits);
      cursor = page.nextCursor;
      redraw(view, h("div", {}, rows() || h("p", { class: "hint" }, t("stats.none")), cursor && button("list.more")));
    } catch (problem) {
      redraw(view, h("div", {}, rows(), failure(problem, load)));
    } finally {
      busy = false;
    }
  }

  view.append(open ? loading() : button("visits.show"));
  if (open) load();
  const download = csvButton({
    id: "save-visits", label: t("stats.csv"), name: `visits-${link.slug}`, token, maxParts,
    path: linkPath(link, "/visits", { ...query, format: "csv", limit: partVisits }), cutShort: t("visits.cutShort", { count: number(partVisits * maxParts) }),
  });
  const askToDelete = () => ask("visits.delete", { name: labelOf(link), danger: true, send: () => call("DELETE", linkPath(link, "/visits")), done: onDeleted });
  const remove = hasLevel2 && isFor("known") && mayChange(link)
    && h("button", { class: "button", type: "button", id: "delete-visits", onclick: askToDelete }, t("visits.delete.submit"));
  return h("section", { class: "card stack visits", "aria-labelledby": "visits-heading" },
    h("div", { class: "report-head" }, h("div", {}, h("h3", { id: "visits-heading" }, t("visits.title")), h("p", { class: "hint" }, t("visits.lead"))),
      h("div", { class: "buttons" }, download, remove)),
    view);
}
