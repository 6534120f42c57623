import { withQuery } from "./address.js";
import { call } from "./api.js";
import { askToChangeMany } from "./bulk.js";
import { h } from "./dom.js";
import { input, required } from "./fields.js";
import { listPanel } from "./panel.js";
import { isFor, mayEdit } from "./roles.js";
import { rowButton } from "./table.js";
import { chosenTeam, noTeam } from "./team-choice.js";
import { number, t } from "./text.js";

const askToRename = (tag) =>
  askToChangeMany("tags.rename", {
    name: tag,
    fields: [input("to", "tags.to", { value: tag, maxlength: 64 })],
    request: ({ to }) => ({ path: "/api/v1/tags/rename", body: { from: tag, to: required(to), team: chosenTeam() } }),
  });

const askToRemove = (tag) =>
  askToChangeMany("tags.remove", { name: tag, danger: true, request: () => ({ body: { filter: { tag, team: chosenTeam() }, removeTags: [tag] } }) });

const mayRetag = () => (["", noTeam].includes(chosenTeam()) ? isFor("creator") : mayEdit(chosenTeam()));

async function load(prefix, cursor) {
  const { tags, nextCursor } = await call("GET", withQuery("/api/v1/tags", { team: chosenTeam(), prefix, cursor, limit: 100 }));
  return { items: tags, nextCursor };
}

listPanel("tags", {
  audience: "known",
  symbol: "tag",
  load,
  columns: ["links.tag", "links.title"],
  cells: ({ tag, links = 0, more }) => [
    h("a", { href: withQuery("/app/links", { tag }) }, h("bdi", {}, tag)),
    more ? t("tags.over", { count: number(links) }) : number(links),
    mayRetag() && [rowButton("tags.rename", tag, () => askToRename(tag)), rowButton("tags.remove", tag, () => askToRemove(tag))],
  ],
});
