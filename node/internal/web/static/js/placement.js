// Where a link lives: its team, its domain and its aliases.

import { call } from "./api.js";
import { hasLevel2, isAdmin, isTeamKey, mayEdit, ownTeams } from "./roles.js";
import { setOptions, teamNames } from "./team-choice.js";
import { t } from "./text.js";

/** Offers the teams that the reader may put a link in, and current. The field is hidden if that leaves no choice. */
export function offerTeams(select, current = "") {
  const teams = new Set(isTeamKey() ? [current] : ["", ...teamNames().filter(mayEdit), current]);
  setOptions(select, [...teams].map((name) => [name, name || t("team.none")]), current);
  select.parentElement.hidden = teams.size < 2;
}

/** Returns the registered domains that the reader may use. Where they cannot be read, the default domain is left. */
export async function usableDomains() {
  const { domains = [] } = hasLevel2 ? await call("GET", "/api/v1/domains", { quiet: true }).catch(() => ({})) : {};
  return domains.filter(({ aliasOf }) => !aliasOf);
}

/** Returns [value, label] pairs for a select of domains: the blank, called by the text key, then the default domain and the others. */
export const domainOptions = (key, domains) => [["", t(key)], ["default", t("field.domain.default")], ...domains.map(({ host, displayHost }) => [host, displayHost])];

export const takesTeam = ({ teams }, team) => isAdmin() || !teams?.length || teams.includes(isTeamKey() ? ownTeams()[0].name : team);

/** Splits a list of slugs at spaces and commas, but for the commas in those that are known. */
export const slugsIn = (text, known = []) =>
  text.split(/\s+/).flatMap((word) => [word, word.replace(/,$/, "")].find((slug) => known.includes(slug)) ?? word.split(",")).filter(Boolean);
