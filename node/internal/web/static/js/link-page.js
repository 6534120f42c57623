import { labelOf, pageOf, shortName, withQuery } from "./address.js";
import { readLink, renameLink } from "./api.js";
import { ask } from "./ask.js";
import { $, h, icon } from "./dom.js";
import { input, required } from "./fields.js";
import { askToRestore, historyView, readHistory } from "./history.js";
import { askToDelete, askToEdit } from "./link-dialogs.js";
import { facts, hasExpired } from "./link-row.js";
import { hideStatistics, showStatistics } from "./link-statistics.js";
import { hasLevel2, mayChange } from "./roles.js";
import { copy, qrFigure } from "./share.js";
import { start } from "./shell.js";
import { failure, loading, notice, signInState, state } from "./states.js";
import { isSignedIn, ownLink, rememberLink, session } from "./storage.js";
import { t } from "./text.js";

const slug = decodeURIComponent(location.pathname.split("/")[3]);
const name = { slug, domain: new URLSearchParams(location.search).get("domain") };
const view = $("#view");
// Counts the loads of the history. An answer to an earlier one is dropped.
let historyLoads = 0;

const askToRename = (link) =>
  ask("link.rename", {
    name: labelOf(link),
    fields: [input("slug", "link.newSlug", { value: link.slug })],
    send: (fields) => renameLink(link, required(fields.slug)),
    done: (renamed) => location.replace(pageOf(renamed)),
  });

function showRevisions(revisions) {
  $("#history").hidden = false;
  $("#revisions").replaceChildren(historyView(revisions));
}

async function showHistory() {
  if (!hasLevel2) return;
  const own = ++historyLoads;
  try {
    const revisions = await readHistory(name);
    if (own === historyLoads) showRevisions(revisions);
  } catch (problem) {
    if (own !== historyLoads) return;
    $("#history").hidden = false;
    $("#revisions").replaceChildren(failure(problem, showHistory));
  }
}

// Only its history tells a link in the trash from one that is purged, or another's.
async function showGone(key) {
  showState(gone(key));
  const own = historyLoads;
  const revisions = hasLevel2 && isSignedIn() && (await readHistory(name).catch(() => null));
  if (own !== historyLoads || revisions?.[0]?.action !== "deleted") return;
  const { link } = revisions[0];
  view.replaceChildren(state("delete", "link.trashed",
    mayChange(link) && h("button", { class: "button primary", "data-action": "restore", onclick: () => askToRestore(link) }, icon("undo"), t("history.restore.action"))));
  showRevisions(revisions);
}

function showLink(link) {
  const button = (symbol, key, onclick, kind = "") => h("button", { class: `button ${kind}`, "data-action": symbol, onclick }, icon(symbol), t(key));
  const manageToken = ownLink(link)?.manageToken;
  const copyManageLink = (event) => copy(`${location.origin}${pageOf(link)}#${manageToken}`, event.currentTarget, t("link.manageCopied"));
  view.replaceChildren(h("section", { class: "card link-head" },
    h("div", {},
      link.title !== "" && h("p", { class: "link-title clip" }, h("bdi", {}, link.title)),
      h("h1", {}, h("a", { href: link.shortUrl }, shortName(link))),
      h("p", { class: "link-destination" }, icon("arrow"), h("span", { class: "clip", title: link.destination }, link.destination)),
      link.aliases?.length > 0 && h("p", { class: "hint", id: "aliases" }, t("link.alsoAt", { names: link.aliases.map((alias) => `/${alias}`).join(", ") })),
      link.forwardPath && h("p", { class: "hint" }, t("link.forwardsPath")),
      facts(link),
      link.blocked && notice(t("link.blockedText")),
      h("div", { class: "buttons" },
        button("copy", "action.copy", (event) => copy(link.shortUrl, event.currentTarget), "primary"),
        mayChange(link) && button("edit", "action.edit", () => askToEdit(link)),
        h("a", { class: "button", "data-action": "rules", href: pageOf(link, "/rules") }, icon("sliders"), t("action.rules")),
        hasLevel2 && mayChange(link) && button("link", "link.rename.submit", () => askToRename(link)),
        h("a", { class: "button", href: withQuery(`/app/preview/${encodeURIComponent(link.slug)}`, { domain: link.domain }) }, icon("eye"), t("action.preview")),
        manageToken && button("key", "link.manageLink", copyManageLink),
        mayChange(link) && button("delete", "action.delete", () => askToDelete(link)))),
    !hasExpired(link) && !link.blocked && qrFigure(link)));
}

function showState(card) {
  hideStatistics();
  historyLoads++;
  $("#history").hidden = true;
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
    showHistory();
  } catch (problem) {
    if (asker !== session) return;
    if (problem.status === 403) showState(signInState("link.notYours"));
    else if (problem.status === 404) showState(gone("dead.unknown"));
    else if (problem.status === 410) showGone("link.gone");
    else showState(failure(problem, load));
  }
}

document.title = `${slug} · slugring`;
addEventListener("hashchange", () => location.hash.startsWith("#srm_") && load());
addEventListener("linkchange", ({ detail: { link, focus } }) => {
  if (!link) return showGone("dead.deleted");
  if ($("#statistics").hidden) return load().then(() => focus && $("#main").focus());
  showLink(link);
  showHistory();
  if (focus) ($('[data-action="edit"]') ?? $("#main")).focus();
});
start(load);
