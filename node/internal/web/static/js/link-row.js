// A link in a list.

import { keyOf, pageOf, prefixOf, withoutScheme } from "./address.js";
import { behaviourBadges } from "./behaviour-badges.js";
import { $, h, icon } from "./dom.js";
import { askToDelete, askToEdit } from "./link-dialogs.js";
import { mayChange } from "./roles.js";
import { copy } from "./share.js";
import { date, dateTime, plural, t } from "./text.js";

let firstCell = () => null;

/** Starts each row with cell(link), as the list does with its checkboxes. */
export const startRowsWith = (cell) => (firstCell = cell);

export const hasExpired = (link) => Boolean(link.expiresAt) && new Date(link.expiresAt) <= Date.now();

/** A link's date, state and tags. */
export function facts(link) {
  return h("p", { class: "facts" },
    h("time", { datetime: link.createdAt, title: dateTime(link.createdAt) }, date(link.createdAt)),
    link.clicks !== undefined && h("span", { class: "clicks" }, icon("chart"), plural("link.clicks", link.clicks)),
    link.team && h("span", { class: "badge team", title: t("field.team") }, icon("team"), link.team),
    link.blocked && h("span", { class: "badge bad", title: t("dead.blocked.text") }, t("link.blocked")),
    link.unchecked && h("span", { class: "badge warning" }, t("link.unchecked")),
    hasExpired(link) && h("span", { class: "badge bad" }, t("link.expired")),
    link.expiresAt && !hasExpired(link) && h("span", { class: "badge warning" }, t("link.expires", { when: dateTime(link.expiresAt) })),
    behaviourBadges(link),
    link.tags.map((tag) => h("a", { class: "badge good tag", href: `/app/links?${new URLSearchParams({ tag })}` }, tag)));
}

// A site's own icon would tell that site who is looking, so its initial stands in.
function initial(destination) {
  const site = withoutScheme(destination).replace(/^www\./i, "").split(/[/?#]/)[0];
  const hue = [...site].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
  return h("span", { class: "initial", "--hue": hue, "aria-hidden": true }, site.charAt(0));
}

function redrawRow(row, link, focus) {
  // An edit's answer has no clicks.
  const redrawn = linkRow({ clicks: row.dataset.clicks && Number(row.dataset.clicks), ...link });
  row.replaceWith(redrawn);
  if (focus) ($('[data-action="edit"]', redrawn) ?? $("a", redrawn)).focus();
}

function removeRow(row, focus) {
  const neighbour = row.nextElementSibling ?? row.previousElementSibling;
  row.remove();
  if (focus) (neighbour ? $("a", neighbour) : $("#main")).focus();
}

addEventListener("linkchange", ({ detail: { key, link, focus } }) => {
  const row = $(`.row[data-key="${CSS.escape(key)}"]`);
  if (row && link) redrawRow(row, link, focus);
  else if (row) removeRow(row, focus);
});

/** Returns a row that is redrawn after an edit and leaves after a delete. */
export function linkRow(link) {
  const { slug } = link;
  const named = (key) => ({ class: "button bare", title: t(key), "aria-label": `${t(key)}: ${slug}` });
  const action = (name, onclick) => h("button", { ...named(`action.${name}`), "data-action": name, onclick }, icon(name));

  return h("li", { class: "row", "data-slug": slug, "data-key": keyOf(link), "data-clicks": link.clicks },
    firstCell(link),
    initial(link.destination),
    h("div", {},
      h("p", { class: "row-name" },
        h("a", { class: "clip", href: pageOf(link) }, h("span", { class: link.domain && "brand-host" }, prefixOf(link)), slug),
        link.title !== "" && h("span", { class: "clip row-title", dir: "auto" }, link.title)),
      h("p", { class: "row-destination muted clip" }, withoutScheme(link.destination)),
      facts(link)),
    h("div", { class: "row-actions" },
      action("copy", (event) => copy(link.shortUrl, event.currentTarget)),
      h("a", { ...named("action.stats"), href: pageOf(link) }, icon("chart")),
      mayChange(link) && [action("edit", () => askToEdit(link)), action("delete", () => askToDelete(link))]));
}
