// The loading, empty and failed states of a view, and keeping a view up to date.

import { h, icon } from "./dom.js";
import { explained, messageOf } from "./problem.js";
import { t } from "./text.js";

export const loading = () =>
  h("div", { class: "card skeleton", role: "status" }, h("span", { class: "unseen" }, t("app.loading")), Array.from({ length: 6 }, () => h("i")));

/** A card with the texts KEY.title and KEY.text. */
export const state = (symbol, key, action) =>
  h("div", { class: "card state" },
    h("span", { class: "emblem" }, icon(symbol)),
    h("h2", {}, t(`${key}.title`)),
    h("p", { class: "muted" }, t(`${key}.text`)),
    action);

export const signInState = (key) => state("key", key, h("button", { class: "button primary", "data-sign-in": "" }, t("session.signIn")));

export const failure = (problem, retry) =>
  h("div", { class: "card state bad", role: "alert" },
    h("span", { class: "emblem" }, icon("alert")),
    h("h2", {}, t("app.failed")),
    h("p", { class: "muted" }, explained(problem)),
    h("button", { class: "button", onclick: retry }, t("action.retry")));

export const notice = (text) => h("p", { class: "notice", role: "status" }, icon("alert"), text);

// What is open or has the focus is found again by its id.
export function redraw(view, drawing) {
  const opened = [...view.querySelectorAll("details[open]")].map((details) => details.id);
  const focused = view.querySelector(":focus")?.id;
  view.replaceChildren(drawing);
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/**
 * Shows draw(await load()) in view, and loads again every intervalMs while the
 * tab is seen. It redraws only for new data. When a later load fails, it shows
 * drawOld of the last data, marked as old. Returns a function that stops it.
 */
export function live(view, intervalMs, load, draw, drawOld = draw) {
  let timer, data, shown, warning, stopped;
  async function refresh() {
    clearTimeout(timer);
    try {
      if (data && document.hidden) return;
      const loaded = await load();
      if (stopped) return;
      const json = JSON.stringify(loaded);
      if (json === shown) return;
      redraw(view, draw(loaded));
      [data, shown] = [loaded, json];
    } catch (problem) {
      if (stopped || warning?.isConnected) return;
      shown = null;
      warning = data ? h("div", { class: "stale" }, notice(t("app.stale", { reason: messageOf(problem) }))) : failure(problem, refresh);
      if (data) redraw(view, drawOld(data));
      else view.replaceChildren();
      view.prepend(warning);
    } finally {
      clearTimeout(timer);
      if (!stopped) timer = setTimeout(refresh, intervalMs);
    }
  }
  view.replaceChildren(loading());
  refresh();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
