import { call } from "./api.js";
import { $, h } from "./dom.js";
import { linkRow, startRowsWith } from "./link-row.js";
import { ownPage } from "./own-links.js";
import { trackPlace } from "./place.js";
import { domainOptions, usableDomains } from "./placement.js";
import { isTeamKey, ownTeams } from "./roles.js";
import { clearSelection, pickBox, updateSelection } from "./selection.js";
import { start } from "./shell.js";
import { failure, loading, signInState, state } from "./states.js";
import { isSignedIn, session } from "./storage.js";
import { chosenTeam, noTeam, setOptions } from "./team-choice.js";
import { dateTime, plural, t } from "./text.js";

const pageLinks = 25;
const maxPageLinks = 1000;
// A node does bounded work for each call, so a search may need several to find anything.
const callsPerPage = 20;
const typingPauseMs = 200;

const [filters, rows, view, more] = ["#filters", "#rows", "#view", "#more"].map((id) => $(id));
const knownTags = new Set();
// The list being shown. An answer to an earlier one is dropped.
let listing;
let typingTimer;
// Where the reader was before Back or a reload, until the list has been shown there.
let place = trackPlace(rows);

async function nextPage(own) {
  const limit = Math.min(Math.max(place?.rows ?? 0, pageLinks), maxPageLinks);
  if (!isSignedIn()) return ownPage({ q: own.query.get("q") ?? "", tags: own.query.getAll("tag") }, limit, own.cursor);
  const links = [];
  let nextCursor = own.cursor;
  for (let calls = 0; calls < callsPerPage && own === listing; calls++) {
    const page = await call("GET", `/api/v1/links?${new URLSearchParams([...own.query, ["partial", true], ["withClicks", true], ["limit", limit - links.length], ["cursor", nextCursor]])}`);
    links.push(...page.links);
    own.partial ||= page.partial;
    own.asOf ??= page.asOf;
    nextCursor = page.nextCursor;
    if (links.length >= Math.min(place?.rows ?? 1, limit) || !nextCursor) break;
  }
  return { links, nextCursor };
}

function emptyState() {
  if (listing.cursor) return state("search", "links.noneYet");
  if (listing.narrowed) return state("search", "links.noMatch", h("a", { class: "button", href: "/app/links" }, t("links.clear")));
  return state("link", "links.empty", !$("#new-link").hidden && h("a", { class: "button primary", href: "/" }, t("dead.home")));
}

function summarise() {
  const count = rows.children.length;
  view.replaceChildren(count ? "" : emptyState());
  $("#count").textContent = plural(listing.cursor ? "links.soFar" : "links.count", count);
  $("#count").classList.toggle("unseen", !count);
  more.hidden = !listing.cursor;
  $("#partial").hidden = !listing.partial;
  Object.assign($("#as-of"), { hidden: !listing.asOf, textContent: listing.asOf && t("links.asOf", { when: dateTime(listing.asOf) }) });
  updateSelection(Boolean(listing.cursor));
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
    const added = page.links.map(linkRow);
    if (own.cursor) {
      rows.append(...added);
      if (added.length) $("a", added[0]).focus();
    } else {
      rows.replaceChildren(...added);
    }
    own.cursor = page.nextCursor ?? "";
    suggestTags(page.links);
    summarise();
    if (place) scrollTo(0, place.top);
    place = null;
  } catch (problem) {
    if (own !== listing) return;
    if (!own.cursor) rows.replaceChildren();
    updateSelection(false);
    $("#count").textContent = "";
    more.hidden = true;
    view.replaceChildren(failure(problem, loadPage));
  } finally {
    own.busy = false;
  }
}

function showEnded() {
  $("#count").textContent = "";
  more.hidden = $('.heading [data-for="anonymous"]').hidden = true;
  view.replaceChildren(signInState("links.ended"));
}

function search() {
  const chosen = isSignedIn() ? ["domain", "sort"].map((name) => [name, filters.elements[name].value]) : [];
  const given = [["q", filters.elements.q.value], ...chosen, ...filters.elements.tag.value.split(/[,|]/).map((tag) => ["tag", tag])];
  const query = new URLSearchParams(given.map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));
  history.replaceState(place, "", String(query) ? `?${query}` : location.pathname);
  listing = { query, cursor: "", narrowed: [...query.keys()].some((name) => name !== "sort") };
  if (chosenTeam()) query.set("team", chosenTeam());
  clearSelection(query);
  // This browser's own links would pass for the token's.
  if (session.ended) return showEnded();
  if (!rows.children.length) view.replaceChildren(loading());
  loadPage();
}

function lead() {
  const team = isTeamKey() ? ownTeams()[0].name : chosenTeam();
  if (team) return team === noTeam ? t("links.lead.noTeam") : t("links.lead.team", { name: team });
  return isSignedIn() ? t(`links.lead.${session.role}`) : "";
}

function offerDomains(domains, chosen) {
  const { domain } = filters.elements;
  const options = new Map(domainOptions("links.anyDomain", domains));
  if (!options.has(chosen)) options.set(chosen, chosen);
  setOptions(domain, [...options], chosen);
  domain.hidden = !isSignedIn() || (domains.length === 0 && !chosen);
}

startRowsWith(pickBox);
filters.elements.sort.value = new URLSearchParams(location.search).get("sort") === "clicks" ? "clicks" : "";
offerDomains([], new URLSearchParams(location.search).get("domain") ?? "");
for (const input of filters.querySelectorAll("input")) input.value = new URLSearchParams(location.search).getAll(input.name).join(", ");
filters.addEventListener("input", () => {
  place = null;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(search, typingPauseMs);
});
more.addEventListener("click", loadPage);
addEventListener("linkchange", () => session.ended || summarise());

addEventListener("changed", () => {
  place = { rows: rows.children.length, top: scrollY };
  search();
});

start(async () => {
  $("#lead").textContent = lead();
  rows.replaceChildren();
  knownTags.clear();
  search();
  const asker = session;
  const domains = isSignedIn() ? await usableDomains() : [];
  if (asker === session) offerDomains(domains, filters.elements.domain.value);
});
