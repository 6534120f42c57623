import { withQuery } from "./address.js";
import { call } from "./api.js";
import { ask, showSecret } from "./ask.js";
import { askToHandOver } from "./bulk.js";
import { $, h } from "./dom.js";
import { checkbox, input, required, select } from "./fields.js";
import { localTime, readExpiry } from "./form.js";
import { button, listPanel } from "./panel.js";
import { hasLevel2, isAdmin, mayManage, roles } from "./roles.js";
import { badge, day, rowButton } from "./table.js";
import { chosenTeam, noTeam, teamNames } from "./team-choice.js";
import { date, t } from "./text.js";

const path = "/api/v1/keys";
const pathOf = ({ name }) => `${path}/${encodeURIComponent(name)}`;
const hasExpired = ({ expiresAt }) => Boolean(expiresAt) && new Date(expiresAt) <= Date.now();
const expiryField = (value) => input("expiresAt", "keys.expiresAt", { type: "datetime-local", max: "9999-12-31T23:59", value });
const showToken = ({ name, token }) => token && showSecret("keys.token", name, token);
const yourlsTokenLength = 32;

/** Asks for a new key. One that adopts takes a token that clients already hold. */
function askToCreate(adopts) {
  const teams = [...(isAdmin() ? [["", t("team.none")]] : []), ...teamNames().filter(mayManage).map((name) => [name])];
  const dialog = ask(adopts ? "keys.adopt" : "keys.create", {
    fields: [
      input("name", "keys.name", { maxlength: 64 }),
      adopts && input("secret", "keys.secret"),
      select("team", "field.team", teams, chosenTeam()),
      select("role", "field.role", roles.map((role) => [role, t(`role.${role}.long`)]), "editor"),
      hasLevel2 && expiryField(),
      hasLevel2 && checkbox("timedSignatures", "keys.timedSignatures"),
    ],
    send: ({ name, secret, team, role, expiresAt, timedSignatures }) => call("POST", path, {
      body: {
        name: required(name), secret: secret && required(secret), ...(team.value && { team: team.value, role: role.value }),
        expiresAt: (expiresAt && readExpiry(expiresAt)) ?? undefined, timedSignatures: timedSignatures?.checked,
      },
    }),
    done: showToken,
  });
  const { team, role, secret, timedSignatures } = $("form", dialog).elements;
  if (adopts) {
    // The box follows the API's default until the user sets it.
    secret.oninput = () => (timedSignatures.checked = Boolean(secret.value.trim()) && secret.value.trim().length <= yourlsTokenLength);
    timedSignatures.onchange = () => (secret.oninput = null);
  }
  team.parentElement.hidden = !teams.some(([name]) => name);
  team.onchange = () => (role.parentElement.hidden = !team.value);
  team.onchange();
}

function askToRotate(key) {
  const before = key.expiresAt && !hasExpired(key) ? localTime(key.expiresAt) : "";
  ask("keys.rotate", {
    name: key.name,
    fields: [key.expiresAt && expiryField(before)],
    send: ({ expiresAt }) => call("POST", `${pathOf(key)}/rotate`, { body: expiresAt && (hasExpired(key) || expiresAt.value !== before) ? { expiresAt: readExpiry(expiresAt) } : undefined }),
    done: showToken,
  });
}

const askToRevoke = (key) => ask("keys.revoke", { name: key.name, danger: true, send: () => call("DELETE", pathOf(key)) });

function stateOf(key) {
  if (key.revokedAt) return badge(t("keys.revoked"), "bad");
  if (hasExpired(key)) return badge(t("link.expired"), "bad");
  return key.expiresAt ? badge(t("link.expires", { when: date(key.expiresAt) }), "warning") : badge(t("keys.active"), "good");
}

const badgesOf = (key) => h("span", {}, stateOf(key), " ", key.adopted && badge(t("keys.adopted")), " ",
  key.timedSignatures && !key.revokedAt && badge(t("keys.plain"), "warning"));

async function load() {
  const team = chosenTeam();
  const { keys } = await call("GET", withQuery(path, { team: team !== noTeam && team }));
  return { items: team === noTeam ? keys.filter((key) => !key.team) : keys };
}

listPanel("keys", {
  audience: "manager",
  symbol: "key",
  load,
  textOf: ({ name, team = "" }) => `${name} ${team}`,
  columns: ["keys.name", "field.team", "list.state", "list.created"],
  cells: (key) => [key.name, key.team && `${key.team} · ${t(`role.${key.role}`)}`, badgesOf(key), day(key.createdAt), [
    !key.team && teamNames().length > 0 && rowButton("bulk.handOver", key.name, () => askToHandOver(key.name, `key:${key.name}`)),
    rowButton("keys.rotate", key.name, () => askToRotate(key)),
    !key.revokedAt && rowButton("keys.revoke", key.name, () => askToRevoke(key)),
  ]],
  actions: () => [
    isAdmin() && hasLevel2 && button("keys.adopt.heading", () => askToCreate(true)),
    button("keys.create.heading", () => askToCreate(false), "primary", "plus"),
  ],
});
