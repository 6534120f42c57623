// Completing the last tag in an input that has data-tags.

import { withQuery } from "./address.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { chosenTeam } from "./team-choice.js";

const typingPauseMs = 120;
const suggestions = h("datalist", { id: "tag-suggestions" });
document.body.append(suggestions);
let timer;

async function suggest(input) {
  const typed = input.value;
  const [, before, prefix] = typed.match(/^(.*[,|]\s*|\s*)(.*)$/s);
  // Completion is a convenience, so a failure only leaves it out.
  const { tags = [] } = await call("GET", withQuery("/api/v1/tags", { prefix, team: chosenTeam(), counts: "false", limit: 20 }), { quiet: true }).catch(() => ({}));
  if (input.value !== typed || document.activeElement !== input) return;
  const present = before.toLowerCase().split(/[,|]/).map((tag) => tag.trim());
  // An option replaces all that the input holds.
  suggestions.replaceChildren(...tags.filter(({ tag }) => !present.includes(tag)).map(({ tag }) => h("option", { value: before + tag })));
}

export function completeTags(input) {
  if (input.list !== suggestions) input.setAttribute("list", suggestions.id);
  clearTimeout(timer);
  timer = setTimeout(suggest, typingPauseMs, input);
}
