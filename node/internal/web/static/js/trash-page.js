import { labelOf, pageOf, withoutScheme, withQuery } from "./address.js";
import { call, linkPath } from "./api.js";
import { ask } from "./ask.js";
import { askToChangeMany } from "./bulk.js";
import { h } from "./dom.js";
import { askToRestore } from "./history.js";
import { button, listPanel } from "./panel.js";
import { mayChange } from "./roles.js";
import { minute, rowButton } from "./table.js";
import { chosenTeam } from "./team-choice.js";

const askToErase = (link) =>
  ask("trash.erase", { name: labelOf(link), danger: true, send: () => call("DELETE", linkPath(link, "", { purge: true })) });

function askToRestoreAll(q) {
  const team = chosenTeam();
  askToChangeMany("trash.restoreAll", { request: () => ({ body: { filter: q || team ? { q, team } : { all: true }, restore: true } }) });
}

async function load(q, cursor) {
  const { links, nextCursor } = await call("GET", withQuery("/api/v1/links", { deleted: true, team: chosenTeam(), q, cursor, limit: 100 }));
  return { items: links, nextCursor };
}

listPanel("trash", {
  audience: "known",
  symbol: "delete",
  load,
  columns: ["link.title", "field.team", "trash.deletedAt"],
  cells: (link) => [
    [h("a", { href: pageOf(link) }, labelOf(link)), " ", h("bdi", {}, link.title), h("p", { class: "hint clamp" }, withoutScheme(link.destination))],
    link.team, minute(link.deletedAt),
    mayChange(link) && [rowButton("history.restore", labelOf(link), () => askToRestore(link)), rowButton("trash.erase", labelOf(link), () => askToErase(link))],
  ],
  actions: ({ items, text }) => [items.length > 1 && items.some(mayChange) && button("trash.restoreAll.action", () => askToRestoreAll(text), "", "undo")],
});
