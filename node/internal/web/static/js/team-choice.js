// The team whose links the pages show, and the control that chooses it.

import { call } from "./api.js";
import { $, h } from "./dom.js";
import { hasLevel2, isAdmin, ownTeams } from "./roles.js";
import { isSignedIn, read, session, write } from "./storage.js";
import { t } from "./text.js";

/** As in the API, this stands for the links that have no team. */
export const noTeam = "-";

const storageKey = "slugring.teams";
const switcher = $("#team-switcher");
// The admin may use every team, and their names are kept so that the next page has them at once.
let { chosen = "", all = [] } = read("localStorage", storageKey) ?? {};
const keep = () => write("localStorage", storageKey, { chosen, all });

/** Returns the teams whose links the reader may see. */
export const teamNames = () => (isAdmin() ? all : ownTeams().map(({ name }) => name));

const hasChoice = () => session.role !== "key" && teamNames().length > 0;

/** Returns the API's team parameter: a name, noTeam, or "" for all that the reader may see. */
export const chosenTeam = () => (hasChoice() && [noTeam, ...teamNames()].includes(chosen) ? chosen : "");

/** Fills a select with [value, label] pairs. */
export function setOptions(select, options, selected) {
  select.replaceChildren(...options.map(([value, label = value]) => h("option", { value, selected: value === selected && "" }, label)));
}

function showSwitcher() {
  switcher.hidden = !hasChoice();
  setOptions(switcher, [["", t("team.all")], [noTeam, t("team.none")], ...teamNames().map((name) => [name])], chosenTeam());
}

/** Reads the names of all teams again, if the reader is an admin. */
export async function refreshTeams() {
  if (!isAdmin() || !hasLevel2) return;
  const before = chosenTeam();
  // The switcher is a convenience here; the page of teams reports failures.
  const { teams } = await call("GET", "/api/v1/teams", { quiet: true }).catch(() => ({}));
  if (!teams || !isAdmin() || String(teams.map(({ name }) => name)) === String(all)) return;
  all = teams.map(({ name }) => name);
  keep();
  showSwitcher();
  dispatchEvent(new Event(chosenTeam() === before ? "teamlist" : "redraw"));
}

switcher.addEventListener("change", () => {
  chosen = switcher.value;
  keep();
  dispatchEvent(new Event("redraw"));
});

addEventListener("session", () => {
  if (!isAdmin()) all = [];
  if (!isSignedIn() && !session.ended) chosen = "";
  keep();
  showSwitcher();
  refreshTeams();
});

// An address may choose the team, as the links on a team's page do.
const address = new URL(location);
if (address.searchParams.has("team")) {
  chosen = address.searchParams.get("team");
  keep();
  address.searchParams.delete("team");
  history.replaceState(history.state, "", address);
}
showSwitcher();
refreshTeams();
