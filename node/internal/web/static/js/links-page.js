import { call } from "./api.js";
import { $, h } from "./dom.js";
import { linkRow } from "./link-row.js";
import { start } from "./shell.js";
import { failure, loading, state } from "./states.js";
import { ownLinks, session } from "./storage.js";
import { plural, t } from "./text.js";

const pageLinks = 25;
// A node does bounded work for each call, so a search may need several to find anything.
const callsPerPage = 20;
const typingPauseMs = 200;

const [filters, rows, view, more] = ["#filters", "#rows", "#view", "#more"].map((id) => $(id));
const knownTags = new Set();
// The list being shown. An answer to an earlier one is dropped.
let listing;
let typingTimer;

function ownPage({ q = "", tag }, cursor) {
  const words = q.toLowerCase().split(/\s+/);
  const matches = ownLinks().filter((link) => {
    const text = [link.slug, link.title, link.destination, ...link.tags].join(" ").toLowerCase();
    return words.every((word) => text.includes(word)) && (!tag || link.tags.includes(tag.toLowerCase()));
  });
  const rest = matches.filter((link) => !cursor || link.rememberedAt < cursor);
  return { links: rest.slice(0, pageLinks), nextCursor: rest.length > pageLinks ? rest[pageLinks - 1].rememberedAt : null };
}

async function nextPage(own) {
  if (!session.token) return ownPage(own.query, own.cursor);
  let page = { links: [], nextCursor: own.cursor };
  for (let calls = 0; calls < callsPerPage && own === listing; calls++) {
    page = await call("GET", `/api/v1/links?${new URLSearchParams({ ...own.query, limit: pageLinks, cursor: page.nextCursor })}`);
    if (page.links.length > 0 || !page.nextCursor) break;
  }
  return page;
}

function emptyState() {
  if (listing.cursor) return state("search", "links.noneYet");
  if (listing.query.q || listing.query.tag) return state("search", "links.noMatch", h("a", { class: "button", href: "/app/links" }, t("links.clear")));
  return state("link", "links.empty", h("a", { class: "button primary", href: "/" }, t("dead.home")));
}

function summarise() {
  const count = rows.children.length;
  view.replaceChildren(count ? "" : emptyState());
  $("#count").textContent = plural(listing.cursor ? "links.soFar" : "links.count", count);
  $("#count").classList.toggle("unseen", !count);
  more.hidden = !listing.cursor;
}

function suggestTags(links) {
  for (const tag of links.flatMap((link) => link.tags)) knownTags.add(tag);
  $("#known-tags").replaceChildren(...[...knownTags].sort().map((value) => h("option", { value })));
}

async function loadPage() {
  const own = listing;
  if (own.busy) return;
  own.busy = true;
  try {
    const page = await nextPage(own);
    if (own !== listing) return;
    const added = page.links.map((link) => linkRow(link, summarise));
    if (own.cursor) {
      rows.append(...added);
      if (added.length) $("a", added[0]).focus();
    } else {
      rows.replaceChildren(...added);
    }
    own.cursor = page.nextCursor ?? "";
    suggestTags(page.links);
    summarise();
  } catch (problem) {
    if (own !== listing) return;
    if (!own.cursor) rows.replaceChildren();
    $("#count").textContent = "";
    more.hidden = true;
    view.replaceChildren(failure(problem, loadPage));
  } finally {
    own.busy = false;
  }
}

function search() {
  const given = [...new FormData(filters)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value);
  history.replaceState(null, "", given.length ? `?${new URLSearchParams(given)}` : location.pathname);
  listing = { query: Object.fromEntries(given), cursor: "" };
  if (!rows.children.length) view.replaceChildren(loading());
  loadPage();
}

for (const input of filters.elements) input.value = new URLSearchParams(location.search).get(input.name) ?? "";
filters.addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(search, typingPauseMs);
});
more.addEventListener("click", loadPage);

start(() => {
  rows.replaceChildren();
  knownTags.clear();
  search();
});
