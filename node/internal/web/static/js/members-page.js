import { withQuery } from "./address.js";
import { call } from "./api.js";
import { ask } from "./ask.js";
import { $, h, icon } from "./dom.js";
import { input, required, select } from "./fields.js";
import { refusal } from "./form.js";
import { button, panel, section } from "./panel.js";
import { isAdmin, mayManage, roles } from "./roles.js";
import { refreshSession } from "./sign-in.js";
import { badge, rowButton, table } from "./table.js";
import { t } from "./text.js";

const team = decodeURIComponent(location.pathname.split("/")[3]);
const path = `/api/v1/teams/${encodeURIComponent(team)}`;
const memberPath = (email) => `${path}/members/${encodeURIComponent(email)}`;
const roleField = (role = "editor") => select("role", "field.role", roles.map((name) => [name, t(`role.${name}.long`)]), role);
// The member may be the reader.
const done = refreshSession;

// The route that adds a member also sets the role of one, so adding a manager again would demote them.
function readNewcomer(control, members) {
  const email = required(control);
  const [address] = email.toLowerCase().match(/[^\s<:]+@[^\s>]+/) ?? [];
  if (members.some((member) => !member.sso && member.email === address)) throw refusal(control, "members.already");
  return email;
}

const askToAdd = (members) =>
  ask("members.add", {
    fields: [input("email", "field.email", { type: "email" }), roleField()],
    send: ({ email, role }) => call("PUT", memberPath(readNewcomer(email, members)), { body: { role: role.value } }),
    done,
  });

const askForRole = (member) =>
  ask("members.role", { name: member.email, fields: [roleField(member.role)], send: ({ role }) => call("PUT", memberPath(member.email), { body: { role: role.value } }), done });

const askToRemove = ({ email }) => ask("members.remove", { name: email, danger: true, send: () => call("DELETE", memberPath(email)), done });

// The route replaces all groups, so they are read again just before: another admin may have changed them.
async function setGroup(group, role) {
  const groups = new Map(Object.entries((await call("GET", path)).groups ?? {}));
  if (role) groups.set(group, role);
  else groups.delete(group);
  return call("PATCH", path, { body: { groups: Object.fromEntries(groups) } });
}

const askToAddGroup = () =>
  ask("members.addGroup", { fields: [input("groups", "members.group"), roleField()], send: ({ groups, role }) => setGroup(required(groups), role.value) });

const askToRemoveGroup = (group) => ask("members.removeGroup", { name: group, danger: true, send: () => setGroup(group, null) });

const askToDelete = () => ask("members.deleteTeam", { name: team, danger: true, send: () => call("DELETE", path), done: () => location.replace("/app/teams") });

function draw({ name, members = [], groups = {} }) {
  const memberRow = (member) => [
    [member.email, " ", member.disabled && badge(t("users.disabled"), "bad")],
    [t(`role.${member.role}`), " ", member.sso && badge(t("members.byGroup"))],
    mayManage(name) && [rowButton("members.role", member.email, () => askForRole(member)), !member.sso && rowButton("members.remove", member.email, () => askToRemove(member))],
  ];
  const groupRow = ([group, role]) => [group, t(`role.${role}`), rowButton("members.removeGroup", group, () => askToRemoveGroup(group))];
  return h("div", { class: "stack" },
    section("members.title", mayManage(name) && button("members.add.heading", () => askToAdd(members), "primary", "plus"),
      members.length > 0 ? table(["field.email", "field.role"], members.map(memberRow)) : h("p", { class: "muted" }, t("members.none"))),
    isAdmin() && section("members.groups", button("members.addGroup.heading", askToAddGroup, "", "plus"),
      Object.keys(groups).length > 0 && table(["members.group", "field.role"], Object.entries(groups).map(groupRow))));
}

const goTo = (page, symbol, key, name) => h("a", { class: "button", href: withQuery(page, { team: name }) }, icon(symbol), t(key));

document.title = `${team} · slugring`;
$("h1").textContent = team;
panel({
  audience: "member",
  missing: "members.missing",
  load: () => call("GET", path),
  draw,
  actions: ({ name }) => [
    goTo("/app/links", "link", "nav.links", name),
    mayManage(name) && goTo("/app/keys", "key", "nav.keys", name),
    isAdmin() && button("members.deleteTeam.submit", askToDelete, "", "delete"),
  ],
});
