// A link's revisions, and going back to one.

import { labelOf } from "./address.js";
import { call, linkPath, ownersToken } from "./api.js";
import { ask } from "./ask.js";
import { h } from "./dom.js";
import { announce } from "./link-change.js";
import { mayChange } from "./roles.js";
import { minute, principal, rowButton, table } from "./table.js";
import { dateTime, hasText, number, t } from "./text.js";

export const readHistory = async (name) => (await call("GET", linkPath(name, "/history"), { token: ownersToken(name) })).revisions;

const wordFor = (keys, fallback) => (keys.some(hasText) ? t(keys.find(hasText)) : fallback);

// Rules and the like are too long for a row, and a password is never shown.
function valueOf(field, value) {
  if (field === "queryMode") return t(`forwarding.${value ?? "append"}`);
  if (field === "owner") return principal(value ?? "anonymous");
  if (typeof value === "boolean") return t(value ? "edit.on" : "edit.off");
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value.join(", ") || t("edit.blank");
  if (value && typeof value === "object") return null;
  if (!value) return t("edit.blank");
  if (field === "maxVisits") return number(value);
  return field.endsWith("At") ? dateTime(value) : String(value);
}

function difference(field, before, after) {
  const blank = typeof (before?.[field] ?? after[field]) === "boolean" ? false : null;
  const [from, to] = [before, after].map((link) => link && valueOf(field, link[field] ?? blank));
  const label = wordFor([`history.field.${field}`, `field.${field}`], field);
  return h("li", {}, label, from && to && from !== to && [": ", h("del", {}, h("bdi", {}, from)), " → ", h("ins", {}, h("bdi", {}, to))]);
}

// The short URL follows the slug, and a password that came or went is no new one.
const withoutEchoes = (fields) => fields.filter((field) => field !== "shortUrl" && !(field === "password" && fields.includes("hasPassword")));

function whatHappened({ action, changed, link }, older) {
  return [
    wordFor([`history.action.${action}`], action),
    h("ul", { class: "differences hint" }, older ? withoutEchoes(changed).map((field) => difference(field, older.link, link)) : h("li", {}, link.destination)),
  ];
}

const askToRevert = (link, { revision }) =>
  ask("history.revert", {
    name: number(revision),
    send: () => call("POST", linkPath(link, "/restore"), { body: { revision }, token: ownersToken(link) }),
    done: (reverted) => announce(link, reverted, true),
  });

export const askToRestore = (link) =>
  ask("history.restore", {
    name: labelOf(link),
    // After a lost answer, the link is out of the trash already.
    send: () => call("POST", linkPath(link, "/restore"), { token: ownersToken(link) })
      .catch((problem) => (problem.code === "link_not_deleted" ? call("GET", linkPath(link), { token: ownersToken(link) }) : Promise.reject(problem))),
    done: (restored) => announce(link, restored, true),
  });

export function historyView(revisions) {
  const { link } = revisions[0];
  const row = (entry, index) => [
    number(entry.revision), minute(entry.at), principal(entry.by), whatHappened(entry, revisions[index + 1]),
    index > 0 && entry.action !== "deleted" && mayChange(link) && rowButton("history.revert", String(entry.revision), () => askToRevert(link, entry)),
  ];
  return h("div", { class: "card flush" }, table(["history.revision", "history.at", "history.by", "history.change"], revisions.map(row)));
}
