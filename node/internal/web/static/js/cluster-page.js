import { call } from "./api.js";
import { backupsCard } from "./backups.js";
import { rosterButtons } from "./cluster-changes.js";
import { $, h, svg } from "./dom.js";
import { figures, meter } from "./figures.js";
import { healthView, judgement, unknownHealth } from "./health.js";
import { start } from "./shell.js";
import { live, signInState } from "./states.js";
import { session } from "./storage.js";
import { number, t } from "./text.js";

const refreshMs = 2000;
// A node that hangs must not keep its last verdict on the page for long.
const timeoutMs = 6000;
let stop;

// From green to violet, since red and amber mean trouble. Steps of the golden ratio keep neighbours apart.
const hueOf = (index) => 160 + ((index * 0.618) % 1) * 125;
const percent = (part) => number(part, { style: "percent" });
const gigabytes = (bytes) => number(bytes / 1e9, { style: "unit", unit: "gigabyte", maximumSignificantDigits: 3 });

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
  if (node.catchingUp) return ["warning", "catchingUp"];
  return node.diskLow ? ["warning", "diskLow"] : ["good", "up"];
}

function nodeCard(node, index, isOld) {
  const [tone, word] = isOld ? ["", "unknown"] : badge(node);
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
      pair("node.version", node.version || (node.level === 1 && t("node.firstRelease"))),
      pair("node.level", node.holdLevel ? t("node.holds", { level: number(node.level), hold: number(node.holdLevel) }) : node.level && number(node.level)),
      pair("node.zone", node.zone),
      pair("node.address", node.address),
      pair("node.free", node.freeBytes && gigabytes(node.freeBytes))));
}

function draw(cluster, isOld = false) {
  const { nodes } = cluster;
  const health = isOld ? unknownHealth() : judgement(cluster);
  const { title } = health;
  if ($("#announcement").textContent !== title) $("#announcement").textContent = title;
  return h("div", { class: `stack ${isOld ? "old" : ""}` },
    h("section", { class: "card overview" },
      h("div", {},
        healthView(health),
        nodes.length > 0 && figures([
          [t("cluster.nodes"), `${isOld ? "?" : nodes.filter((node) => node.alive).length} / ${nodes.length}`],
          [t("cluster.replicas"), number(Math.min(cluster.replicas, nodes.length))],
          [t("cluster.partitions"), number(cluster.partitions)],
          [t("cluster.level"), number(cluster.level ?? 1)],
        ])),
      nodes.length > 0 && ring(nodes)),
    h("ul", { class: "nodes" }, nodes.map((node, index) => nodeCard(node, index, isOld))),
    !isOld && rosterButtons(cluster),
    nodes.length > 0 && backupsCard(cluster.backups, isOld));
}

start(() => {
  stop?.();
  if (session.role !== "admin") return $("#view").replaceChildren(signInState("app.adminOnly"));
  stop = live($("#view"), refreshMs, () => call("GET", "/api/v1/cluster", { timeoutMs }), draw, (cluster) => draw(cluster, true));
});
