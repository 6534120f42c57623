// Pages that load something and draw it, in the frame of templates/pages/panel.html.

import { $, h, icon } from "./dom.js";
import { isFor } from "./roles.js";
import { start } from "./shell.js";
import { failure, loading, redraw, signInState, state } from "./states.js";
import { isSignedIn } from "./storage.js";
import { table } from "./table.js";
import { number, t } from "./text.js";

const rowsAtOnce = 100;
const typingPauseMs = 200;

export const button = (key, onclick, kind = "", symbol = null) =>
  h("button", { class: `button ${kind}`, type: "button", id: key.replaceAll(".", "-"), onclick }, symbol && icon(symbol), t(key));

/** A card with the heading KEY, the text KEY.text and buttons beside them. */
export const section = (key, actions, ...content) =>
  h("section", { class: "card stack" },
    h("header", { class: "heading" },
      h("div", {}, h("h2", {}, t(key)), h("p", { class: "hint" }, t(`${key}.text`))),
      h("div", { class: "buttons" }, actions)),
    content);

function refusedState(audience) {
  if (!isSignedIn()) return signInState(audience === "admin" ? "app.adminOnly" : "app.signInFirst");
  return state("key", "app.notForYou");
}

/**
 * Shows draw(await load()) and the buttons actions(data) to the audience (see roles.js), and loads again after each change.
 * missing names the texts for a 404. Returns a function that loads again.
 */
export function panel({ audience, load, draw, actions = () => [], missing }) {
  const view = $("#view");
  // An answer to an earlier load is dropped.
  let loads = 0;
  function show(content, buttons = []) {
    const focused = $("#main :focus");
    redraw(view, content);
    $("#actions").replaceChildren(...buttons.filter(Boolean));
    if (focused && !focused.isConnected) (document.getElementById(focused.id) ?? $("#main")).focus({ preventScroll: true });
  }
  async function reload() {
    const own = ++loads;
    $("#tools").hidden = !isFor(audience);
    if (!isFor(audience)) {
      $("#count").textContent = "";
      view.removeAttribute("aria-busy");
      return show(refusedState(audience));
    }
    view.setAttribute("aria-busy", "true");
    try {
      const data = await load();
      if (own === loads) show(draw(data), actions(data));
    } catch (problem) {
      if (own !== loads) return;
      $("#count").textContent = "";
      if (problem.status === 403) show(state("key", "app.notForYou"));
      else show(missing && problem.status === 404 ? state("search", missing) : failure(problem, reload));
    } finally {
      if (own === loads) view.removeAttribute("aria-busy");
    }
  }
  for (const event of ["changed", "teamlist"]) addEventListener(event, reload);
  start(() => {
    show(loading());
    reload();
  });
  return reload;
}

/** Adds a search box with the label KEY to the page's tools. Calls onSearch at each pause in the typing. */
export function searchBox(key, onSearch) {
  let timer;
  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(onSearch, typingPauseMs);
  }
  const box = h("input", { type: "search", "aria-label": t(key), placeholder: t(key), autocomplete: "off", autocapitalize: "none", maxlength: 250, oninput });
  $("#tools").append(box);
  return box;
}

/**
 * A panel that is one table, with a search box and the texts NAME.search and NAME.empty. load(text, cursor) returns
 * { items, nextCursor }. With textOf, load returns every item, and the search is done here. cells(item) is a row under columns.
 */
export function listPanel(name, { audience, load, textOf, columns, cells, actions, symbol }) {
  let wanted = rowsAtOnce;
  // What has been read for the present search, or with textOf for any.
  let known = null;
  const forget = () => (known = null);
  for (const event of ["changed", "session", "redraw"]) addEventListener(event, forget);
  const box = searchBox(`${name}.search`, () => {
    wanted = rowsAtOnce;
    if (!textOf) forget();
    reload();
  });

  async function loadWanted() {
    const text = box.value.trim();
    const listing = (known ??= { items: [], nextCursor: "" });
    // A node does bounded work for each call, so a page may be short or empty.
    for (let calls = 0; calls < 20 && listing === known && listing.nextCursor !== null && listing.items.length < wanted; calls++) {
      const cursor = listing.nextCursor;
      const page = await load(text, cursor);
      if (cursor === listing.nextCursor) Object.assign(listing, { items: listing.items.concat(page.items), nextCursor: page.nextCursor || null });
    }
    const items = textOf ? listing.items.filter((item) => textOf(item).toLowerCase().includes(text.toLowerCase())) : listing.items;
    return { items: items.slice(0, wanted), total: items.length, open: listing.nextCursor !== null, text };
  }

  function draw({ items, total, open, text }) {
    $("#count").textContent = items.length ? t(open ? "list.soFar" : "list.count", { shown: number(items.length), total: number(total) }) : "";
    const showMore = () => {
      wanted += rowsAtOnce;
      reload();
    };
    return h("div", {},
      items.length ? h("div", { class: "card flush" }, table(columns, items.map(cells))) : state(text ? "search" : symbol, text ? "list.noMatch" : `${name}.empty`),
      (open || total > items.length) && h("p", { class: "centred" }, button("list.more", showMore)));
  }

  const reload = panel({ audience, load: loadWanted, draw, actions });
  return reload;
}
