import { withQuery } from "./address.js";
import { call } from "./api.js";
import { ask, showSecret } from "./ask.js";
import { askToHandOver } from "./bulk.js";
import { h } from "./dom.js";
import { checkbox, input, required } from "./fields.js";
import { button, listPanel } from "./panel.js";
import { refreshSession } from "./sign-in.js";
import { session } from "./storage.js";
import { badge, rowButton, rowMenu } from "./table.js";
import { teamNames } from "./team-choice.js";
import { date, t } from "./text.js";

const path = "/api/v1/users";
const pathOf = ({ email }) => `${path}/${encodeURIComponent(email)}`;
const showInvitation = ({ email, inviteUrl }) => showSecret("users.invitation", email, inviteUrl);

const askToInvite = () =>
  ask("users.invite", {
    fields: [input("email", "field.email", { type: "email" }), checkbox("admin", "users.admin")],
    send: ({ email, admin }) => call("POST", path, { body: { email: required(email), admin: admin.checked } }),
    done: showInvitation,
  });

function actionsOn(user) {
  const { email, admin, disabled } = user;
  const action = (kind, send, { danger, done = refreshSession } = {}) => rowButton(kind, email, () => ask(kind, { name: email, danger, send, done }));
  const edit = (body) => () => call("PATCH", pathOf(user), { body });
  // An admin cannot lock themselves out from here.
  const isOther = email !== session.email;
  return rowMenu(email, [
    isOther && action(admin ? "users.demote" : "users.promote", edit({ admin: !admin })),
    isOther && !disabled && action("users.reset", () => call("POST", `${pathOf(user)}/invitation`), { done: showInvitation }),
    !disabled && action("users.signOut", () => call("DELETE", `${pathOf(user)}/sessions`)),
    teamNames().length > 0 && rowButton("bulk.handOver", email, () => askToHandOver(email, `user:${email}`)),
    isOther && action(disabled ? "users.enable" : "users.disable", edit({ disabled: !disabled }), { danger: !disabled }),
    isOther && action("users.delete", () => call("DELETE", pathOf(user)), { danger: true }),
  ]);
}

function stateOf({ disabled, hasPassword, sso, invitedUntil }) {
  if (disabled) return badge(t("users.disabled"), "bad");
  if (hasPassword || sso) return [hasPassword && badge(t("field.password"), "good"), sso && badge(t("users.sso"), "good")];
  return new Date(invitedUntil) > Date.now() ? badge(t("users.invitedUntil", { when: date(invitedUntil) }), "warning") : badge(t("users.lapsed"), "bad");
}

async function load(q, cursor) {
  const { users, nextCursor } = await call("GET", withQuery(path, { q, cursor, limit: 100 }));
  return { items: users, nextCursor };
}

listPanel("users", {
  audience: "admin",
  symbol: "user",
  load,
  columns: ["field.email", "teams.title", "users.signIn"],
  cells: (user) => [
    [user.email, " ", user.admin && badge(t("role.admin"), "warning")],
    user.teams.map(({ name, role }) => h("a", { class: "badge", href: `/app/teams/${encodeURIComponent(name)}` }, `${name} · ${t(`role.${role}`)}`)),
    stateOf(user), actionsOn(user),
  ],
  actions: () => [button("users.invite.heading", askToInvite, "primary", "plus")],
});
