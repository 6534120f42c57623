import { keyOf, pageOf, shortName, withQuery } from "./address.js";
import { call } from "./api.js";
import { createLink } from "./create.js";
import { $, clearToast } from "./dom.js";
import { clearExtras, readExtras } from "./extras.js";
import { onSubmit, readDestination, readExpiry } from "./form.js";
import { offerTeams, slugsIn, takesTeam, usableDomains } from "./placement.js";
import { messageOf, Problem } from "./problem.js";
import { hasLevel2, isFor, mayEdit } from "./roles.js";
import { copy, qrFigure } from "./share.js";
import { start } from "./shell.js";
import { isSignedIn, ownLinks, read, rememberLink, session, write } from "./storage.js";
import { chosenTeam, noTeam, setOptions } from "./team-choice.js";
import { t } from "./text.js";

const recentLinks = 5;
const lastDomainKey = "slugring.lastDomain";
const form = $("#create");
const result = $("#result");
// Counts the loads of the recent links. An answer to an earlier one is dropped.
let loads = 0;
let domains = [];

function showResult(link) {
  result.dataset.key = keyOf(link);
  Object.assign($("#result-url"), { href: link.shortUrl, textContent: shortName(link) });
  $("#result-destination").textContent = link.destination;
  $("#result-stats").href = pageOf(link);
  $("#result-qr").replaceChildren(qrFigure(link));
  $("#result-copy").onclick = (event) => copy(link.shortUrl, event.currentTarget);
  // If the browser cannot keep the manage token, this is the only chance to see it.
  const unkept = link.manageToken && !rememberLink(link);
  $("#result-token code").textContent = unkept ? link.manageToken : "";
  $("#result-token").hidden = !unkept;
  result.hidden = $("#result-copy").hidden = $("#result-stats").hidden = false;
}

addEventListener("linkchange", ({ detail: { key, link } }) => {
  if (key === result.dataset.key) {
    result.hidden ||= !link;
    $("#result-destination").textContent = link?.destination;
  }
  $("#recent").hidden = !$("#recent li");
});

// A first visit has no links to list, and so does not load the code for them.
async function recentRows() {
  if (!isSignedIn() && ownLinks().length === 0) return [];
  const [{ linkRow }, { links }] = await Promise.all([
    import("./link-row.js"),
    isSignedIn() ? call("GET", withQuery("/api/v1/links", { limit: recentLinks, team: chosenTeam() })) : import("./own-links.js").then(({ ownPage }) => ownPage({}, recentLinks)),
  ]);
  return links.map(linkRow);
}

async function showRecent() {
  const load = ++loads;
  // The list is a convenience here; its own page reports failures.
  const rows = await recentRows().catch(() => []);
  if (load !== loads) return;
  $("#recent ul").replaceChildren(...rows);
  $("#recent").hidden = rows.length === 0;
}

onSubmit(form, async (fields, hasChanged) => {
  result.hidden = true;
  const body = {
    destination: readDestination(fields.destination),
    slug: fields.slug.value,
    expiresAt: readExpiry(fields.expiresAt),
    title: fields.title.value,
    tags: [fields.tags.value],
    ...readExtras(),
    // What is not set is not sent, since a node of the first release refuses fields that it does not know.
    team: fields.team.value || undefined,
    domain: fields.domain.value || undefined,
    aliases: fields.aliases.value.trim() ? slugsIn(fields.aliases.value) : undefined,
    forwardPath: fields.forwardPath.checked || undefined,
  };
  showResult(await createLink(body).catch((problem) => {
    if (fields.destination.value === body.destination) throw problem;
    // The form holds the next address by now, so the message names the one that failed.
    throw new Problem({ status: problem.status, message: `${t("home.failed", { destination: body.destination })} ${messageOf(problem)}` });
  }));
  showRecent();
  // A reload must not bring back what a bookmarklet filled in.
  history.replaceState(null, "", "/");
  if (hasChanged()) {
    // The next link is being typed. It keeps the form and the focus, but cannot have the same slug.
    if (fields.slug.value === body.slug) fields.slug.value = "";
    return;
  }
  // reset() would bring back what a refused form was sent with.
  for (const input of form.querySelectorAll("input:not([type=hidden], [type=checkbox], [type=radio])")) input.value = "";
  fields.forwardPath.checked = false;
  $("details", form).open = false;
  clearExtras();
  clearToast();
  $("#result-copy").focus({ preventScroll: true });
  result.scrollIntoView({ block: "nearest" });
});

function offerDomains() {
  const { team, domain } = form.elements;
  const offered = domains.filter((candidate) => takesTeam(candidate, team.value));
  setOptions(domain, [["", t("field.domain.default")], ...offered.map(({ host, displayHost }) => [host, displayHost])], read("localStorage", lastDomainKey));
  domain.parentElement.hidden = offered.length === 0;
}

async function offerPlaces() {
  const asker = session;
  form.hidden = !isFor("anonymous creator");
  $("#viewer-notice").hidden = !form.hidden;
  offerTeams(form.elements.team, chosenTeam() !== noTeam && mayEdit(chosenTeam()) ? chosenTeam() : "");
  offerDomains();
  const usable = await usableDomains();
  if (asker !== session) return;
  domains = usable;
  offerDomains();
}

form.elements.team.addEventListener("change", offerDomains);
form.elements.domain.addEventListener("change", ({ target }) => write("localStorage", lastDomainKey, target.value));
$("#spellings").hidden = $("#spellings").disabled = !hasLevel2;
addEventListener("teamlist", () => offerTeams(form.elements.team, form.elements.team.value));
start(offerPlaces);
start(showRecent);
// On a phone, focus would raise the keyboard over the page.
if (matchMedia("(pointer: fine)").matches && !$("[autofocus]")) form.elements.destination.focus();
