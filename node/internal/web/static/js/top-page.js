import { keyOf, labelOf, pageOf, withoutScheme } from "./address.js";
import { call } from "./api.js";
import { $, h } from "./dom.js";
import { meter } from "./figures.js";
import { keepRangeInAddress } from "./range.js";
import { start } from "./shell.js";
import { live, notice, signInState, state } from "./states.js";
import { session } from "./storage.js";
import { number, t } from "./text.js";

const refreshMs = 5000;
const places = 25;
let stop;

const leader = (link, most) =>
  h("li", { "data-slug": link.slug },
    h("div", {},
      h("p", { class: "clip" }, h("a", { id: `top-${keyOf(link)}`, href: pageOf(link) }, labelOf(link)), " ",
        link.blocked && [h("span", { class: "badge bad" }, t("link.blocked")), " "], h("bdi", {}, link.title)),
      h("p", { class: "hint clip" }, withoutScheme(link.destination))),
    meter(link.clicks / most),
    h("span", { class: "number" }, number(link.clicks), h("span", { class: "unseen" }, ` ${t("stats.clicks")}`)));

const draw = ({ links, partial }) =>
  h("div", { class: "stack" },
    partial && notice(t("top.partial")),
    links.length ? h("ol", { class: "card leaders" }, links.map((link) => leader(link, links[0].clicks))) : state("chart", "top.empty"));

function show() {
  stop?.();
  if (session.role !== "admin") return $("#view").replaceChildren(signInState("app.adminOnly"));
  stop = live($("#view"), refreshMs, () => call("GET", `/api/v1/top?window=${$("#range :checked").value}&limit=${places}&partial=true`), draw);
}

keepRangeInAddress();
$("#range").addEventListener("change", show);
start(show);
