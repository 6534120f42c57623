// The most clicked links.

import { keyOf, labelOf, pageOf, withoutScheme } from "./address.js";
import { h } from "./dom.js";
import { meter } from "./figures.js";
import { number, t } from "./text.js";

const leader = (link, most) =>
  h("li", { "data-slug": link.slug },
    h("div", {},
      h("p", { class: "clip" }, h("a", { id: `top-${keyOf(link)}`, href: pageOf(link) }, labelOf(link)), " ",
        link.blocked && [h("span", { class: "badge bad" }, t("link.blocked")), " "], h("bdi", {}, link.title)),
      h("p", { class: "hint clip" }, withoutScheme(link.destination))),
    meter(link.clicks / most),
    h("span", { class: "number" }, number(link.clicks), h("span", { class: "unseen" }, ` ${t("stats.clicks")}`)));

export const leaders = (links) => h("ol", { class: "card leaders" }, links.map((link) => leader(link, links[0].clicks)));
