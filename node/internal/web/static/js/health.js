// The server's verdict on the cluster, in the page's words. The command line shows the same findings.

import { h, icon } from "./dom.js";
import { hasText, locale, number, plural, t } from "./text.js";

const tones = { healthy: "good", warning: "warning", critical: "bad" };
const downCodes = ["node_down", "node_down_needed", "joiner_down", "leaver_down"];

const list = (items) => new Intl.ListFormat(locale).format(items);

// A newer node may report a finding that this page has no words for.
function words({ code, nodes = [], address, count = 0, total = 0, reason, setting, values = [], text, advice = "" }) {
  const key = code === "catching_up" && count > 0 ? "finding.catching_up_by" : `finding.${code}`;
  if (!hasText(key)) return h("span", { lang: "en" }, `${text} ${advice}`);
  return t(key, {
    name: nodes[0], nodes: address ? `${nodes[0]} (${address})` : list(nodes), count: number(count), total: number(total), reason, setting,
    values: list(values.map((value, index) => `${nodes[index]}: ${value || "–"}`)),
  });
}

function titleOf({ verdict, findings }, nodes) {
  const down = nodes.filter((node) => !node.alive).length;
  if (verdict === "healthy" && down === 0) return t(nodes.length === 1 ? "health.alone" : "health.healthy");
  const code = findings[0]?.code;
  if (downCodes.includes(code)) return plural("health.down", down);
  return t(hasText(`health.${code}`) ? `health.${code}` : "health.attention");
}

/** Returns the tone, the title and the lines to show. A node of the first release sends no verdict. */
export function judgement({ health, nodes }) {
  if (!health) return { tone: "warning", title: t("health.unjudged"), lines: [t("finding.unjudged")] };
  const lines = health.findings.map(words);
  return { tone: tones[health.verdict] ?? "warning", title: titleOf(health, nodes), lines: lines.length > 0 ? lines : [t("finding.none")] };
}

/** What is left to say when the status can no longer be read. */
export const unknownHealth = () => ({ tone: "bad", title: t("health.unknown"), lines: [t("finding.unknown")] });

export const healthView = ({ tone, title, lines }) =>
  h("div", { class: `health ${tone}` },
    h("span", { class: "emblem" }, icon(tone === "good" ? "check" : "alert")),
    h("div", {}, h("h2", {}, title), h("ul", { class: "findings muted" }, lines.map((line) => h("li", {}, line)))));
