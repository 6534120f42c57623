// What to offer the reader. The server decides what is allowed; this follows auth.Caller.May.

import { isSignedIn, session } from "./storage.js";

/** The roles in a team. Each may do all that those before it may. */
export const roles = ["viewer", "editor", "manager"];

/** Teams, domains, history and the trash need the cluster at level 2. */
export const hasLevel2 = document.documentElement.dataset.level >= 2;

export const isAdmin = () => session.role === "admin";
export const ownTeams = () => session.teams ?? [];

const has = (least, team) => isAdmin() || roles.indexOf(ownTeams().find(({ name }) => name === team)?.role) >= roles.indexOf(least);

export const mayEdit = (team) => has("editor", team);
export const mayManage = (team) => has("manager", team);

/** A key that has a team puts every link there. */
export const isTeamKey = () => session.role === "key" && ownTeams().length > 0;

/** Whoever sees a link with no team owns it, and a key with no team sees only its own. */
export const mayChange = ({ team }) => !team || mayEdit(team) || (session.role === "key" && !isTeamKey());

const audiences = {
  anonymous: () => !isSignedIn(),
  known: isSignedIn,
  key: () => session.role === "key",
  person: () => Boolean(session.email),
  creator: () => isSignedIn() && (!isTeamKey() || mayEdit(ownTeams()[0].name)),
  member: () => isAdmin() || ownTeams().length > 0,
  manager: () => isAdmin() || ownTeams().some(({ role }) => role === "manager"),
  admin: isAdmin,
};

/** Reports whether the reader is in any of the audiences that words names, such as "key admin". */
export const isFor = (words) => words.split(" ").some((word) => audiences[word]());
