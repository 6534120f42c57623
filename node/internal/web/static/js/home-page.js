import { pageOf, shortName } from "./address.js";
import { call } from "./api.js";
import { $ } from "./dom.js";
import { onSubmit, readDestination, readExpiry } from "./form.js";
import { linkRow } from "./link-row.js";
import { copy, qrFigure } from "./share.js";
import { start } from "./shell.js";
import { ownLinks, rememberLink, session } from "./storage.js";

const recentLinks = 5;
const form = $("#create");
const result = $("#result");

function showResult(link) {
  result.dataset.slug = link.slug;
  Object.assign($("#result-url"), { href: link.shortUrl, textContent: shortName(link) });
  $("#result-destination").textContent = link.destination;
  $("#result-stats").href = pageOf(link.slug);
  $("#result-qr").replaceChildren(qrFigure(link.slug));
  $("#result-copy").onclick = (event) => copy(link.shortUrl, event.currentTarget);
  // If the browser cannot keep the manage token, this is the only chance to see it.
  const unkept = link.manageToken && !rememberLink(link);
  $("#result-token code").textContent = unkept ? link.manageToken : "";
  $("#result-token").hidden = !unkept;
  result.hidden = $("#result-copy").hidden = $("#result-stats").hidden = false;
  $("#result-copy").focus();
}

function rowChanged(slug, link) {
  if (slug === result.dataset.slug) {
    result.hidden = !link;
    $("#result-destination").textContent = link?.destination;
  }
  $("#recent").hidden = !$("#recent li");
}

async function showRecent() {
  const asker = session;
  // The list is a convenience here; its own page reports failures.
  const links = session.token ? await call("GET", `/api/v1/links?limit=${recentLinks}`).then((page) => page.links, () => []) : ownLinks();
  if (asker !== session) return;
  $("#recent ul").replaceChildren(...links.slice(0, recentLinks).map((link) => linkRow(link, rowChanged)));
  $("#recent").hidden = links.length === 0;
}

onSubmit(form, async (fields) => {
  const body = {
    destination: readDestination(fields.destination),
    slug: fields.slug.value,
    expiresAt: readExpiry(fields.expiresAt),
    title: fields.title.value,
    tags: [fields.tags.value],
  };
  showResult(await call("POST", "/api/v1/links", { body }));
  // reset() would bring back what a refused form was sent with.
  for (const input of form.querySelectorAll("input")) input.value = "";
  $("details", form).open = false;
  showRecent();
});

start(showRecent);
// On a phone, focus would raise the keyboard over the page.
if (matchMedia("(pointer: fine)").matches && !$("[autofocus]")) form.elements.destination.focus();
