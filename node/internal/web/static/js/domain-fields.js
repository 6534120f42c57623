// The options of a domain, for the dialogs that register and change one.

import { h } from "./dom.js";
import { checkbox, input } from "./fields.js";
import { teamNames } from "./team-choice.js";
import { t } from "./text.js";

export const domainsPath = "/api/v1/domains";
export const pageOfDomain = (host) => `/app/domains/${encodeURIComponent(host)}`;
export const urlNames = ["rootUrl", "notFoundUrl", "expiredUrl"];

export const urlFields = (domain) => urlNames.map((name) => input(name, `domains.${name}`, { value: domain[name], inputmode: "url" }));

export const inheritField = (checked) => checkbox("inherit", "domains.inherit", checked);

export function teamsField(chosen = []) {
  const names = [...new Set([...chosen, ...teamNames()])];
  return names.length > 0 && h("fieldset", { class: "field choices" },
    h("legend", {}, t("domains.teams")),
    h("div", {}, names.map((value) => h("label", { class: "check" }, h("input", { type: "checkbox", "data-team": "", value, checked: chosen.includes(value) && "" }), value))),
    h("p", { class: "hint" }, t("domains.teams.hint")));
}

export const readTeams = (fields) => [...fields].filter((field) => field.matches("[data-team]:checked")).map(({ value }) => value);
