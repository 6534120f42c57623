// What a link does besides redirecting, in a few words for its row and its page.

import { h } from "./dom.js";
import { dateTime, number, plural, t } from "./text.js";

const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

function limitBadge({ maxVisits, visitsLeft }) {
  if (visitsLeft === 0) return badge(t("link.usedUp"), "bad");
  return badge(visitsLeft ? t("link.visitsLeft", { left: number(visitsLeft), limit: number(maxVisits) }) : t("link.limited"));
}

export const behaviourBadges = (link) => [
  new Date(link.startsAt) > Date.now() && badge(t("link.starts", { when: dateTime(link.startsAt) }), "warning"),
  link.maxVisits && limitBadge(link),
  link.hasPassword && badge(t("link.locked")),
  link.rules && badge(plural("link.rules", link.rules.length)),
  link.split && badge(t("link.split")),
];
