// Which clicks a report shows: a range, and values to filter by. The choice is in the address, so it can be shared and reloaded.

import { $, h, icon } from "./dom.js";
import { localTime } from "./form.js";
import { keepRangeInAddress } from "./range.js";
import { hasText, locale, t, timeZone } from "./text.js";

const hourMs = 3_600_000;
const dayMs = 24 * hourMs;

/** The lists of the API's statistics, each with the parameter that filters by it. */
export const lists = {
  referrers: "referrer", campaigns: "campaign", sources: "source", mediums: "medium", countries: "country",
  devices: "device", browsers: "browser", systems: "system", destinations: "destination",
};

/** Returns how a value of a list is shown. */
export function nameOf(list, name) {
  const special = `stats.name.${name.toLowerCase()}`;
  if ((list === "devices" || name.startsWith("(")) && hasText(special)) return t(special);
  if (list === "countries" && /^[A-Z]{2}$/.test(name)) return new Intl.DisplayNames(locale, { type: "region" }).of(name);
  return name;
}

export const chosen = (name) => new URLSearchParams(location.search).get(name) ?? "";

const changed = () => dispatchEvent(new Event("reportchoice"));

/** Sets a parameter of the address, or with a blank removes it, and has the report drawn again. */
export function choose(name, value) {
  const address = new URL(location);
  if (value) address.searchParams.set(name, value);
  else address.searchParams.delete(name);
  history.replaceState(history.state, "", address);
  changed();
}

/** Filters by a value of a list. The control that was used is about to go, so the focus moves to the filter. */
export function filterBy(list, value) {
  choose(lists[list], value);
  ($(`#filter-${list}`) ?? $("#range :checked")).focus();
}

function daysAgo(days) {
  const moment = new Date();
  return localTime(moment.setDate(moment.getDate() - days)).slice(0, 10);
}

const intervalFor = (days) => (days < 90 ? "day" : days < 730 ? "week" : "month");

// The dates may be typed in either order.
function typedDates() {
  const dates = [chosen("from"), chosen("to")];
  const [from, to] = dates.every(Boolean) ? dates.sort() : dates;
  const days = (new Date(to || Date.now()) - new Date(from)) / dayMs;
  return { from, to, interval: from && (days < 2 ? "hour" : intervalFor(days)) };
}

/** Returns the API's parameters for the choice. createdAt, if it is known, sets the step of the range "all". */
export function reportQuery(createdAt) {
  const range = {
    day: { interval: "hour", from: new Date(new Date().setMinutes(0, 0, 0) - 23 * hourMs).toISOString() },
    week: { interval: "day", from: daysAgo(6) },
    month: { interval: "day", from: daysAgo(29) },
    all: { interval: createdAt && intervalFor((Date.now() - new Date(createdAt)) / dayMs) },
    dates: typedDates(),
  }[$("#range :checked").value];
  return { ...range, ...Object.fromEntries(Object.values(lists).map((name) => [name, chosen(name)])), tz: timeZone };
}

function showChoice() {
  $("#dates").hidden = $("#range :checked").value !== "dates";
  $("#conditions").replaceChildren(...Object.keys(lists).filter((list) => chosen(lists[list])).map((list) => {
    const text = `${t(`stats.by.${lists[list]}`)}: ${nameOf(list, chosen(lists[list]))}`;
    return h("button", { class: "button condition", type: "button", id: `filter-${list}`, "aria-label": t("stats.unfilter", { text }), onclick: () => filterBy(list, "") },
      h("bdi", { class: "clip" }, text), icon("close"));
  }));
}

/** Connects the controls of templates/report.html, and calls onChange after each change. */
export function watchChoice(onChange) {
  keepRangeInAddress();
  $("#range").addEventListener("change", changed);
  for (const input of [$("#from"), $("#to")]) {
    input.value = chosen(input.id);
    // A year that is half typed is out of range.
    input.addEventListener("change", () => input.validity.valid && choose(input.id, input.value));
  }
  addEventListener("reportchoice", () => {
    showChoice();
    onChange();
  });
  showChoice();
}
