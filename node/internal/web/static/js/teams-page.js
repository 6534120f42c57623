import { call } from "./api.js";
import { ask } from "./ask.js";
import { h } from "./dom.js";
import { input, required } from "./fields.js";
import { button, listPanel } from "./panel.js";
import { isAdmin } from "./roles.js";
import { day } from "./table.js";
import { number, t } from "./text.js";

const path = "/api/v1/teams";
const pageOfTeam = ({ name }) => `/app/teams/${encodeURIComponent(name)}`;

const askToCreate = () =>
  ask("teams.create", {
    fields: [input("name", "teams.name", { maxlength: 64 })],
    send: ({ name }) => call("POST", path, { body: { name: required(name) } }),
    done: (team) => location.assign(pageOfTeam(team)),
  });

listPanel("teams", {
  audience: "member",
  symbol: "team",
  load: async () => ({ items: (await call("GET", path)).teams }),
  textOf: ({ name }) => name,
  columns: ["field.team", "members.title", "teams.yourRole", "list.created"],
  cells: (team) => [h("a", { href: pageOfTeam(team) }, team.name), number(team.memberCount), team.role && t(`role.${team.role}`), day(team.createdAt)],
  actions: () => [isAdmin() && button("teams.create.heading", askToCreate, "primary", "plus")],
});
