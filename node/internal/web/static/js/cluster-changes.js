// The cluster page's changes of the roster: zones, copies, and removals with or without force.

import { call } from "./api.js";
import { ask } from "./ask.js";
import { h, toast } from "./dom.js";
import { checkbox, input, select } from "./fields.js";
import { refusal } from "./form.js";
import { button } from "./panel.js";
import { Problem } from "./problem.js";
import { dateTime, number, t } from "./text.js";

const mostReplicas = 9;

// The node's own words name the cause, so they stay beside ours.
async function change(method, path, body) {
  try {
    return await call(method, path, { body });
  } catch (problem) {
    if (problem.code === "conflict") problem.message = t("cluster.unsafe");
    throw problem;
  }
}

const remove = (names, force) => change("POST", "/api/v1/cluster/removals", { names, force });

function zoneField({ name, zone }, index) {
  const field = input(`zone${index}`, "node.zone", { value: zone });
  field.querySelector("label").textContent = t("cluster.zoneOf", { name });
  return field;
}

function askToArrange({ nodes, replicas, level }) {
  const counts = Array.from({ length: mostReplicas }, (_, index) => [String(index + 1)]);
  ask("cluster.arrange", {
    fields: [level >= 2 && select("replicas", "cluster.copies", counts, String(replicas)), nodes.map(zoneField)],
    send(fields) {
      const zones = nodes.map(({ name }, index) => [name, fields[`zone${index}`].value.trim()]).filter(([, zone], index) => zone !== nodes[index].zone);
      const wanted = Number(fields.replicas?.value ?? replicas);
      if (zones.length === 0 && wanted === replicas) throw new Problem({ message: t("cluster.unchanged") });
      return change("PATCH", "/api/v1/cluster", { zones: Object.fromEntries(zones), replicas: wanted === replicas ? undefined : wanted });
    },
  });
}

function askToForce({ names, partitions, atRisk, lost, links, since }) {
  const facts = { atRisk: number(atRisk), lost: number(lost), partitions: number(partitions), links: number(links), since: since && dateTime(since) };
  const costs = atRisk === 0 ? ["cluster.loss.none"] : ["cluster.loss.atRisk", since ? "cluster.loss.since" : "cluster.loss.undated", lost > 0 && "cluster.loss.lost"];
  ask("cluster.force", {
    name: names.join(", "),
    danger: true,
    fields: [costs.filter(Boolean).map((key) => h("p", { class: "loss" }, t(key, facts))), checkbox("stopped", "cluster.stopped")],
    send({ stopped }) {
      if (!stopped.checked) throw refusal(stopped, "cluster.stopFirst");
      return remove(names, true);
    },
  });
}

function askToRemove({ nodes, level }) {
  const choice = ({ name, alive }, index) =>
    h("label", { class: "check" }, h("input", { type: "checkbox", name: `node${index}` }), alive ? name : `${name} (${t("node.state.down")})`);
  const down = nodes.filter((node) => !node.alive).map((node) => node.name);
  ask("cluster.remove", {
    danger: true,
    fields: [h("div", { class: "field" }, nodes.map(choice))],
    // Returns what force would cost, if only force can remove exactly these nodes.
    async send(fields) {
      const names = nodes.filter((_, index) => fields[`node${index}`].checked).map((node) => node.name);
      if (names.length === 0) throw new Problem({ message: t("cluster.chooseNodes") });
      try {
        await remove(names, false);
        return null;
      } catch (problem) {
        if (problem.code !== "conflict" || level < 2 || names.some((name) => !down.includes(name))) throw problem;
        const loss = await call("GET", "/api/v1/cluster/loss");
        if (loss.names.toSorted().join() !== names.toSorted().join()) throw problem;
        return loss;
      }
    },
    done: (loss) => (loss ? askToForce(loss) : toast(t("cluster.removing"))),
  });
}

/** A cluster of one node has nothing to change. */
export const rosterButtons = (cluster) =>
  cluster.nodes.length > 1 &&
  h("div", { class: "buttons" },
    button("cluster.arrange.heading", () => askToArrange(cluster)),
    button("cluster.remove.heading", () => askToRemove(cluster)));
