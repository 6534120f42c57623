// Clicks over time, as bars. To a keyboard and a screen reader it is a slider over the periods.

import { h } from "./dom.js";
import { date, number, plural, t } from "./text.js";

const dateFormats = {
  hour: { weekday: "short", hour: "numeric", minute: "2-digit" },
  day: { month: "short", day: "numeric" },
  week: { year: "numeric", month: "short", day: "numeric" },
  month: { year: "numeric", month: "short" },
};

// The scale ends at a round number whose half is whole.
function scaleTop(highest) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, highest / 2)));
  return [2, 4, 6, 8, 10, 12, 16, 20].map((step) => step * unit).find((top) => top >= highest);
}

/** earlier is the series of the period before, which is drawn as a mark on each bar. */
export function chart(series, interval, earlier = []) {
  const highest = Math.max(0, ...[...series, ...earlier].map((point) => point.clicks));
  const top = scaleTop(highest);
  const last = series.length - 1;
  const when = (index) => date(series[index].start, dateFormats[interval]);
  const before = (index) => (earlier[index]?.clicks ? ` (${t("stats.earlier", { count: number(earlier[index].clicks) })})` : "");
  const describe = (index) => `${interval === "week" ? t("stats.weekOf", { date: when(index) }) : when(index)}: ${plural("stats.count", series[index].clicks)}${before(index)}`;

  const readout = h("p", { class: "chart-readout", "aria-hidden": true });
  const bars = series.map((point, index) =>
    h("div", { class: "chart-bar", "data-clicks": point.clicks, "--part": point.clicks / top, onpointerenter: () => choose(index) }, h("i"),
      earlier[index]?.clicks > 0 && h("b", { "--part": earlier[index].clicks / top })));
  const plot = h("div", {
    id: "chart", class: "chart-bars", tabindex: 0, role: "slider", "aria-label": t("stats.chart"), "aria-valuemin": 0, "aria-valuemax": last,
    onkeydown: step,
  }, bars, highest === 0 && h("p", { class: "chart-empty" }, t("stats.none")));

  let chosen = last;
  function choose(index) {
    bars[chosen].classList.remove("chosen");
    chosen = Math.min(last, Math.max(0, index));
    bars[chosen].classList.add("chosen");
    readout.textContent = describe(chosen);
    plot.setAttribute("aria-valuenow", chosen);
    plot.setAttribute("aria-valuetext", describe(chosen));
  }

  function step(event) {
    const index = { ArrowLeft: chosen - 1, ArrowDown: chosen - 1, ArrowRight: chosen + 1, ArrowUp: chosen + 1, Home: 0, End: last }[event.key];
    if (index === undefined) return;
    event.preventDefault();
    choose(index);
  }

  // A redraw keeps the keyboard's place.
  choose(Number(document.querySelector("#chart:focus")?.getAttribute("aria-valuenow") ?? last));
  return h("div", { class: "chart" },
    readout,
    h("div", { class: "chart-scale", "aria-hidden": true }, [top, top / 2, 0].map((mark) => h("span", {}, number(mark, { notation: "compact" })))),
    plot,
    h("div", { class: "chart-dates", "aria-hidden": true }, [...new Set([0, Math.round(last / 2), last])].map((index) => h("span", {}, when(index)))));
}
