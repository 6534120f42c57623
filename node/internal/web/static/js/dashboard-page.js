import { withQuery } from "./address.js";
import { call } from "./api.js";
import { $, h } from "./dom.js";
import { csvButton } from "./download.js";
import { leaders } from "./leaders.js";
import { choose, chosen, reportQuery, watchChoice } from "./report-choice.js";
import { start } from "./shell.js";
import { live, signInState, state } from "./states.js";
import { statisticsView, steady } from "./statistics.js";
import { isSignedIn } from "./storage.js";
import { chosenTeam, setOptions } from "./team-choice.js";
import { dateTime, plural, t } from "./text.js";

const refreshMs = 15_000;
const typingPauseMs = 400;
// A node waits up to 20 s for its first sum of very many links.
const timeoutMs = 35_000;

const [view, tag, domain] = ["#view", "#tag", "#domain"].map((id) => $(id));
let stop, typingTimer;

const path = (more) => withQuery("/api/v1/stats", { ...reportQuery(), team: chosenTeam(), tag: chosen("tag"), domain: chosen("domain"), ...more });

function draw(stats) {
  if (!stats.linkCount) return chosenTeam() || chosen("tag") || chosen("domain") ? state("search", "dashboard.empty") : state("chart", "dashboard.none");
  const download = csvButton({ id: "save-csv", label: t("stats.csv"), name: "clicks", path: path({ format: "csv", limit: 100 }) });
  return h("div", {},
    h("h2", { class: "hint report-subject", id: "subject" }, plural("dashboard.links", stats.linkCount), stats.asOf && ` · ${t("dashboard.asOf", { when: dateTime(stats.asOf) })}`),
    statisticsView(stats, download, stats.links.length > 0 && [h("h3", {}, t("dashboard.leaders")), leaders(stats.links)]));
}

function show() {
  stop?.();
  if (!isSignedIn()) return view.replaceChildren(signInState("app.signInFirst"));
  stop = live(view, refreshMs, async () => steady(await call("GET", path(), { timeoutMs })), draw);
}

// These only help to choose, so the report alone tells of a failure.
const quietly = (route) => call("GET", route, { quiet: true }).catch(() => ({}));

async function suggestTags() {
  const { tags = [] } = await quietly(withQuery("/api/v1/tags", { prefix: tag.value.trim(), team: chosenTeam(), counts: "false", limit: 50 }));
  $("#known-tags").replaceChildren(...tags.map(({ tag: value }) => h("option", { value })));
}

async function offerDomains() {
  const { domains = [] } = await quietly("/api/v1/domains");
  const options = new Map([["", t("dashboard.allDomains")], ["default", t("dashboard.defaultDomain")]]);
  for (const { host, displayHost, aliasOf } of domains) if (!aliasOf) options.set(host, displayHost);
  if (!options.has(chosen("domain"))) options.set(chosen("domain"), chosen("domain"));
  domain.hidden = options.size === 2 && !chosen("domain");
  setOptions(domain, [...options], chosen("domain"));
}

tag.value = chosen("tag");
tag.addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => {
    choose("tag", tag.value.trim());
    suggestTags();
  }, typingPauseMs);
});
domain.addEventListener("change", () => choose("domain", domain.value));
watchChoice(show);
start(() => {
  show();
  if (isSignedIn()) for (const offer of [suggestTags, offerDomains]) offer();
});
