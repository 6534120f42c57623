import { call } from "./api.js";
import { ask } from "./ask.js";
import { h } from "./dom.js";
import { input } from "./fields.js";
import { button, panel, section } from "./panel.js";
import { passwordFields, readPassword } from "./password.js";
import { badge, minute, rowButton, table } from "./table.js";
import { dateTime, t } from "./text.js";

// The first that fits names a User-Agent, since Edge also says Chrome, and Chrome also says Safari.
const browsers = [["Edg", "Edge"], ["OPR", "Opera"], ["Firefox|FxiOS", "Firefox"], ["Chrome|CriOS", "Chrome"], ["Safari", "Safari"]];
const systems = [["iPhone|iPad", "iOS"], ["Android", "Android"], ["Windows", "Windows"], ["Mac OS", "macOS"], ["CrOS", "ChromeOS"], ["Linux", "Linux"]];

const deviceOf = (agent) =>
  [browsers, systems].map((names) => names.find(([pattern]) => agent.match(pattern))?.[1]).filter(Boolean).join(" · ") || agent || "–";

const askForPassword = (email) =>
  ask("account.password", {
    fields: [input("current", "account.current", { type: "password", autocomplete: "current-password" }), passwordFields(email)],
    send: (fields) => call("PUT", "/api/v1/me/password", { body: { current: fields.current.value, password: readPassword(fields) } }),
  });

const askToEnd = ({ id, agent }) => ask("account.end", { name: deviceOf(agent), send: () => call("DELETE", `/api/v1/me/sessions/${encodeURIComponent(id)}`) });

const sessionRow = (entry) => [
  h("span", { title: entry.agent }, deviceOf(entry.agent), " ", entry.current && badge(t("account.thisBrowser"), "good")),
  minute(entry.createdAt), minute(entry.expiresAt),
  !entry.current && rowButton("account.end", `${deviceOf(entry.agent)}, ${dateTime(entry.createdAt)}`, () => askToEnd(entry)),
];

const teamRow = ({ name, role }) => [h("a", { href: `/app/teams/${encodeURIComponent(name)}` }, name), t(`role.${role}.long`)];

panel({
  audience: "person",
  load: () => Promise.all([call("GET", "/api/v1/me"), call("GET", "/api/v1/me/sessions")]),
  draw: ([me, { sessions }]) =>
    h("div", { class: "stack" },
      h("section", { class: "card" }, h("h2", {}, me.name, " ", me.admin && badge(t("role.admin"), "warning")), !me.hasPassword && h("p", { class: "hint" }, t("account.sso"))),
      section("account.teams", [], me.teams.length > 0 ? table(["field.team", "field.role"], me.teams.map(teamRow)) : h("p", { class: "muted" }, t("account.noTeams"))),
      section("account.sessions", [], table(["account.device", "account.since", "account.until"], sessions.map(sessionRow)))),
  actions: ([me]) => [me.hasPassword && button("account.password.heading", () => askForPassword(me.name), "", "key")],
});
