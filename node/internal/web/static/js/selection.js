// Selecting links in the list, and the bar that changes them all at once.

import { keyOf, labelOf } from "./address.js";
import { askToChangeMany } from "./bulk.js";
import { $, h, icon } from "./dom.js";
import { checkbox, input, select } from "./fields.js";
import { readExpiry, refusal } from "./form.js";
import { hasLevel2, isTeamKey, mayChange, mayEdit } from "./roles.js";
import { isSignedIn } from "./storage.js";
import { teamNames } from "./team-choice.js";
import { plural, t } from "./text.js";

const [bar, rows] = [$("#selection"), $("#rows")];
const linkOf = new WeakMap();
const picked = new Set();
// The list's filter, whether it has more links than are shown, and whether all of those are meant.
let filter, hasMore, everything;
let lastClicked;

const boxes = () => [...rows.querySelectorAll(".pick input")];
const pickedLinks = () => boxes().filter((box) => box.checked).map((box) => linkOf.get(box));

function pick(box, on) {
  box.checked = on;
  picked[on ? "add" : "delete"](keyOf(linkOf.get(box)));
}

function onPick({ target, shiftKey }) {
  const all = boxes();
  const [from, to] = [all.indexOf(target), all.indexOf(shiftKey && lastClicked?.isConnected ? lastClicked : target)].sort((a, b) => a - b);
  const { checked } = target;
  for (const box of all.slice(from, to + 1)) pick(box, checked);
  lastClicked = target;
  everything = false;
  showBar();
}

/** Returns a row's checkbox, if the reader may change its link. */
export function pickBox(link) {
  if (!isSignedIn()) return null;
  if (!mayChange(link)) return h("span", { class: "pick" });
  const box = h("input", { type: "checkbox", "aria-label": `${t("selection.pick")}: ${labelOf(link)}`, onclick: onPick });
  linkOf.set(box, link);
  pick(box, everything || picked.has(keyOf(link)));
  return h("label", { class: "pick check" }, box);
}

const scope = () => (everything ? t("selection.everything") : plural("selection.count", pickedLinks().length));

function askAbout(kind, fields, change, danger = false) {
  const [links, selected] = everything ? [undefined, { filter }] : [pickedLinks(), {}];
  askToChangeMany(kind, { name: scope(), fields, danger, request: (elements) => ({ links, body: { ...selected, ...change(elements) } }) });
}

const retag = () =>
  askAbout("bulk.tags", [input("addTags", "bulk.addTags", { "data-tags": "" }), input("removeTags", "bulk.removeTags", { "data-tags": "" })], ({ addTags, removeTags }) => {
    if (!addTags.value.trim() && !removeTags.value.trim()) throw refusal(addTags, "form.required");
    return { addTags: [addTags.value], removeTags: [removeTags.value] };
  });

const movesTo = () => (isTeamKey() ? [] : teamNames().filter(mayEdit));

const move = () =>
  askAbout("bulk.move", [select("team", "field.team", [...movesTo().map((name) => [name]), ["", t("team.none")]])], ({ team }) => ({ set: { team: team.value || null } }));

function expire() {
  const [atOnce, at] = [checkbox("now", "bulk.now"), input("expiresAt", "bulk.expiresAt", { type: "datetime-local", max: "9999-12-31T23:59" })];
  atOnce.onchange = ({ target }) => (at.hidden = target.checked);
  askAbout("bulk.expire", [atOnce, at], ({ now, expiresAt }) => ({ set: { expiresAt: now.checked ? "now" : readExpiry(expiresAt) } }));
}

const remove = () => askAbout(hasLevel2 ? "bulk.trash" : "bulk.delete", [], () => ({ delete: true }), true);

const action = (name, symbol, onclick) => h("button", { class: "button small", id: `selection-${name}`, onclick }, icon(symbol), t(`selection.${name}`));
const allBox = h("input", { type: "checkbox", id: "selection-all", "aria-label": t("selection.all"), onclick: pickAll });
const summary = h("span", { role: "status" });
const widen = h("button", { class: "button small", id: "selection-widen", onclick: pickEverything }, t("selection.widen"));
const actions = h("div", { class: "buttons" }, action("tags", "tag", retag), action("move", "team", move), action("expire", "clock", expire), action("delete", "delete", remove));
bar.append(h("label", { class: "check" }, allBox, summary), widen, actions);

function pickAll() {
  for (const box of boxes()) pick(box, allBox.checked);
  everything = false;
  showBar();
}

function pickEverything() {
  everything = true;
  showBar();
  $("button", actions).focus();
}

function showBar() {
  const [count, total] = [pickedLinks().length, boxes().length];
  bar.hidden = total === 0;
  bar.classList.toggle("active", count > 0);
  Object.assign(allBox, { checked: count === total, indeterminate: count > 0 && count < total });
  summary.textContent = count > 0 ? scope() : t("selection.all");
  widen.hidden = everything || !hasMore || count < total;
  actions.hidden = count === 0;
  $("#selection-move").hidden = movesTo().length === 0;
}

/** Starts over, with nothing selected, for the list that query selects. */
export function clearSelection(query) {
  const narrowed = ["q", "team", "owner", "domain"].filter((name) => query.get(name)).map((name) => [name, query.get(name)]);
  if (query.has("tag")) narrowed.push(["tags", query.getAll("tag")]);
  filter = narrowed.length > 0 ? Object.fromEntries(narrowed) : { all: true };
  everything = false;
  for (const box of boxes()) box.checked = false;
  picked.clear();
  // The rows are still those of the list before.
  hasMore = false;
  showBar();
}

/** Brings the bar in step with the rows. more says that the list goes on. */
export function updateSelection(more) {
  hasMore = more;
  showBar();
}
