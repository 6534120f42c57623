// The loading, empty and failed states of a view, and keeping a view up to date.

import { h, icon } from "./dom.js";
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
    h("p", { class: "muted" }, problem.message),
    h("button", { class: "button", onclick: retry }, t("action.retry")));

export const notice = (text) => h("p", { class: "notice", role: "status" }, icon("alert"), text);

/**
 * Shows draw(await load()) in view, and loads again every intervalMs while the
 * tab is seen. It redraws only for new data, and not under the keyboard's focus.
 * When a later load fails, the last drawing stays, marked as old. Returns a function that stops it.
 */
export function live(view, intervalMs, load, draw) {
  let timer, shown, warning, stopped;
  async function refresh() {
    clearTimeout(timer);
    try {
      if (shown && document.hidden) return;
      const data = await load();
      if (stopped) return;
      warning?.remove();
      const json = JSON.stringify(data);
      if (json === shown || (shown && view.querySelector(":focus-visible"))) return;
      const opened = [...view.querySelectorAll("details[open]")].map((details) => details.id);
      view.replaceChildren(draw(data));
      for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
      shown = json;
    } catch (problem) {
      if (stopped || warning?.isConnected) return;
      warning = shown ? h("div", { class: "stale" }, notice(t("app.stale", { reason: problem.message }))) : failure(problem, refresh);
      if (shown) view.prepend(warning);
      else view.replaceChildren(warning);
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
