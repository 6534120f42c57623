import { withQuery } from "./address.js";
import { call } from "./api.js";
import { changed } from "./ask.js";
import { $, h } from "./dom.js";
import { listPanel } from "./panel.js";
import { minute, principal } from "./table.js";
import { hasText, t } from "./text.js";

// An action's first word is what it concerns.
const subjects = ["session", "user", "team", "member", "key", "domain", "host", "settings", "webhook", "visits", "node", "backup", "restore"];
const subject = h("select", { "aria-label": t("audit.what"), onchange: changed },
  h("option", { value: "" }, t("audit.everything")),
  subjects.map((value) => h("option", { value }, t(`audit.subject.${value}`))));

const actionOf = (action) => (hasText(`audit.action.${action}`) ? t(`audit.action.${action}`) : h("code", {}, action));

async function load(by, cursor) {
  const { entries, nextCursor } = await call("GET", withQuery("/api/v1/audit", { by, action: subject.value, cursor, limit: 100 }));
  return { items: entries, nextCursor };
}

listPanel("audit", {
  audience: "admin",
  symbol: "clock",
  load,
  columns: ["history.at", "history.by", "audit.what", "audit.target", "audit.address"],
  cells: ({ at, by, action, target, detail, address }) => [
    minute(at), by && h("span", { class: "value" }, principal(by)), actionOf(action), [target, detail && h("p", { class: "hint" }, detail)], address && h("span", { class: "value" }, address),
  ],
});
$("#tools").append(subject);
