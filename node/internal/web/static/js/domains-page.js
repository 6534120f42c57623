import { call } from "./api.js";
import { ask } from "./ask.js";
import { domainsPath, inheritField, pageOfDomain, readTeams, teamsField } from "./domain-fields.js";
import { h } from "./dom.js";
import { input, required } from "./fields.js";
import { button, listPanel } from "./panel.js";
import { badge } from "./table.js";
import { t } from "./text.js";

const defaultDomain = { host: "default" };

const askToRegister = () =>
  ask("domains.add", {
    fields: [input("host", "domains.host", { inputmode: "url" }), inheritField(), teamsField()],
    send: (fields) => call("POST", domainsPath, { body: { host: required(fields.host), inherit: fields.inherit.checked, teams: readTeams(fields) } }),
    done: ({ host }) => location.assign(pageOfDomain(host)),
  });

function cells(domain) {
  const link = (text) => h("a", { href: pageOfDomain(domain.host) }, text);
  if (domain === defaultDomain) return [link(t("domains.default")), null, t("domains.everyone")];
  return [
    [link(domain.displayHost), " ", domain.certificate?.error && badge(t("domains.noCertificate"), "bad")],
    domain.aliases?.join(", "),
    domain.teams?.length ? domain.teams.map((team) => badge(team)) : t("domains.everyone"),
  ];
}

listPanel("domains", {
  audience: "admin",
  symbol: "globe",
  load: async () => ({ items: [defaultDomain, ...(await call("GET", domainsPath)).domains.filter(({ aliasOf }) => !aliasOf)] }),
  textOf: ({ host, displayHost, aliases }) => [host, displayHost, aliases].join(" "),
  columns: ["field.domain", "domains.aliases", "domains.usedBy"],
  cells,
  actions: () => [button("domains.add.heading", askToRegister, "primary", "plus")],
});
