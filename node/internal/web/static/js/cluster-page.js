import { call } from "./api.js";
import { $, h, icon, svg } from "./dom.js";
import { figures, meter } from "./figures.js";
import { start } from "./shell.js";
import { live, signInState } from "./states.js";
import { session } from "./storage.js";
import { number, plural, t } from "./text.js";

const refreshMs = 2000;
let stop;

// From green to violet, since red and amber mean trouble. Steps of the golden ratio keep neighbours apart.
const hueOf = (index) => 160 + ((index * 0.618) % 1) * 125;
const percent = (part) => number(part, { style: "percent" });
const gigabytes = (bytes) => number(bytes / 1e9, { style: "unit", unit: "gigabyte", maximumSignificantDigits: 3 });

/** Returns the worst that can be said of the cluster. */
function health(cluster) {
  const down = cluster.nodes.filter((node) => !node.alive).length;
  const verdict = (tone, name, values) => ({ tone, title: t(`health.${name}.title`), text: t(`health.${name}.text`, values) });
  if (cluster.waiting) return verdict("warning", "waiting", { reason: cluster.waiting });
  if (cluster.unavailablePartitions > 0) return verdict("bad", "unavailable", { part: percent(cluster.unavailablePartitions / cluster.partitions) });
  if (down > 0) return { tone: "warning", title: plural("health.down", down), text: t("health.down.text") };
  if (cluster.nodes.some((node) => node.diskLow)) return verdict("warning", "diskLow");
  if (!cluster.stable) return verdict("warning", "changing");
  return verdict("good", cluster.nodes.length === 1 ? "alone" : "healthy");
}

// Each arc is as long as its node's share.
function ring(nodes) {
  const total = nodes.reduce((sum, node) => sum + node.share, 0) || 1;
  const gap = nodes.length > 1 ? Math.min(1.5, 15 / nodes.length) : 0;
  let begin = 0;
  return svg("svg", { class: "ring", viewBox: "0 0 100 100", "aria-hidden": true }, nodes.map((node, index) => {
    const length = (100 * node.share) / total;
    const offset = -begin;
    begin += length;
    return svg("circle", {
      cx: 50, cy: 50, r: 43, pathLength: 100, class: !node.alive && "down", "--hue": hueOf(index),
      "stroke-dasharray": `${Math.max(0, length - gap)} 100`, "stroke-dashoffset": offset,
    });
  }));
}

function badge(node) {
  if (!node.alive) return ["bad", "down"];
  if (node.state !== "member") return ["warning", node.state];
  return node.diskLow ? ["warning", "diskLow"] : ["good", "up"];
}

function nodeCard(node, index) {
  const [tone, word] = badge(node);
  const pair = (key, value) => h("div", { class: "pair" }, h("dt", {}, t(key)), h("dd", {}, value || "–"));
  const gauge = (kind, key, value, part) => h("div", { class: kind }, h("p", { class: "pair" }, h("span", {}, t(key)), h("span", {}, value)), meter(part));
  const { transfer } = node;
  return h("li", { class: `card node ${node.alive ? "" : "down"}`, "--hue": hueOf(index), "data-name": node.name },
    h("header", {},
      h("h2", {}, node.name),
      node.self && h("span", { class: "badge" }, t("node.self")),
      h("span", { class: `badge ${tone}` }, t(`node.state.${word}`))),
    gauge("share", "node.share", percent(node.share), node.share),
    transfer && gauge("transfer warning", "node.transfer", t("node.copied", { copied: number(transfer.copied), total: number(transfer.total) }), transfer.copied / transfer.total),
    h("dl", {},
      pair("node.links", node.alive && number(node.links)),
      pair("node.zone", node.zone),
      pair("node.address", node.address),
      pair("node.free", node.freeBytes && gigabytes(node.freeBytes))));
}

function draw(cluster) {
  const { nodes } = cluster;
  const { tone, title, text } = health(cluster);
  if ($("#announcement").textContent !== title) $("#announcement").textContent = title;
  return h("div", { class: "stack" },
    h("section", { class: "card overview" },
      h("div", {},
        h("div", { class: `health ${tone}` },
          h("span", { class: "emblem" }, icon(tone === "good" ? "check" : "alert")),
          h("div", {}, h("h2", {}, title), h("p", { class: "muted" }, text))),
        nodes.length > 0 && figures([
          [t("cluster.nodes"), `${nodes.filter((node) => node.alive).length} / ${nodes.length}`],
          [t("cluster.replicas"), number(Math.min(cluster.replicas, nodes.length))],
          [t("cluster.partitions"), number(cluster.partitions)],
          [t("cluster.roster"), number(cluster.roster)],
        ])),
      nodes.length > 0 && ring(nodes)),
    h("ul", { class: "nodes" }, nodes.map(nodeCard)));
}

start(() => {
  stop?.();
  if (session.role !== "admin") return $("#view").replaceChildren(signInState("app.adminOnly"));
  stop = live($("#view"), refreshMs, () => call("GET", "/api/v1/cluster"), draw);
});
