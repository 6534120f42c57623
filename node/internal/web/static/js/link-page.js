import { pageOf, shortName, withQuery } from "./address.js";
import { readLink, readStatistics } from "./api.js";
import { $, h, icon } from "./dom.js";
import { askToDelete, askToEdit } from "./link-dialogs.js";
import { facts, hasExpired } from "./link-row.js";
import { keepRangeInAddress } from "./range.js";
import { mayChange } from "./roles.js";
import { copy, qrFigure } from "./share.js";
import { start } from "./shell.js";
import { failure, live, loading, notice, signInState, state } from "./states.js";
import { rangeQuery, statisticsView } from "./statistics.js";
import { ownLink, rememberLink, session } from "./storage.js";
import { t } from "./text.js";

const refreshMs = 3000;
const slug = decodeURIComponent(location.pathname.split("/")[3]);
const name = { slug, domain: new URLSearchParams(location.search).get("domain") };
const view = $("#view");
let stopStatistics;

function showLink(link) {
  const button = (symbol, key, onclick, kind = "") => h("button", { class: `button ${kind}`, "data-action": symbol, onclick }, icon(symbol), t(key));
  const manageToken = ownLink(name)?.manageToken;
  const copyManageLink = (event) => copy(`${location.origin}${pageOf(link)}#${manageToken}`, event.currentTarget, t("link.manageCopied"));
  view.replaceChildren(h("section", { class: "card link-head" },
    h("div", {},
      link.title !== "" && h("p", { class: "link-title clip" }, h("bdi", {}, link.title)),
      h("h1", {}, h("a", { href: link.shortUrl }, shortName(link))),
      h("p", { class: "link-destination" }, icon("arrow"), h("span", { class: "clip", title: link.destination }, link.destination)),
      facts(link),
      link.blocked && notice(t("link.blockedText")),
      h("div", { class: "buttons" },
        button("copy", "action.copy", (event) => copy(link.shortUrl, event.currentTarget), "primary"),
        mayChange(link) && button("edit", "action.edit", () => askToEdit(link)),
        h("a", { class: "button", "data-action": "rules", href: pageOf(link, "/rules") }, icon("sliders"), t("action.rules")),
        h("a", { class: "button", href: withQuery(`/app/preview/${encodeURIComponent(link.slug)}`, { domain: link.domain }) }, icon("eye"), t("action.preview")),
        manageToken && button("key", "link.manageLink", copyManageLink),
        mayChange(link) && button("delete", "action.delete", () => askToDelete(link)))),
    !hasExpired(link) && !link.blocked && qrFigure(link)));
}

function showStatistics(link) {
  stopStatistics?.();
  $("#statistics").hidden = false;
  const load = async () => {
    // The range's ends move with the clock, and alone are no reason to redraw.
    const { from, to, ...stats } = await readStatistics(name, rangeQuery($("#range :checked").value, link.createdAt));
    return stats;
  };
  stopStatistics = live($("#figures"), refreshMs, load, statisticsView);
}

function showState(card) {
  stopStatistics?.();
  $("#statistics").hidden = true;
  view.replaceChildren(card);
}

const gone = (key) => state("search", key, h("a", { class: "button", href: "/app/links" }, t("home.all")));

// A manage link carries its token in the fragment, which browsers send to no server.
async function adoptManageLink() {
  const manageToken = location.hash.slice(1);
  if (!manageToken.startsWith("srm_")) return;
  const { etag, ...link } = await readLink(name, manageToken);
  if (rememberLink({ ...link, manageToken, shared: ownLink(link) ? ownLink(link).shared : true })) history.replaceState(null, "", location.pathname + location.search);
}

async function load() {
  const asker = session;
  showState(loading());
  try {
    await adoptManageLink();
    const link = await readLink(name);
    if (asker !== session) return;
    showLink(link);
    showStatistics(link);
    $("#range").onchange = () => showStatistics(link);
  } catch (problem) {
    if (asker !== session) return;
    if (problem.status === 403) showState(signInState("link.notYours"));
    else if (problem.status === 404) showState(gone("dead.unknown"));
    else if (problem.status === 410) showState(gone("link.gone"));
    else showState(failure(problem, load));
  }
}

document.title = `${slug} · slugring`;
addEventListener("hashchange", () => location.hash.startsWith("#srm_") && load());
addEventListener("linkchange", ({ detail: { link, focus } }) => {
  if (!link) return showState(gone("dead.deleted"));
  showLink(link);
  if (focus) ($('[data-action="edit"]') ?? $("#main")).focus();
});
keepRangeInAddress();
start(load);
