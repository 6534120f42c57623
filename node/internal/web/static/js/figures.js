// Numbers on display.

import { h } from "./dom.js";

/** Large figures, from [label, value] pairs. */
export const figures = (pairs) =>
  h("dl", { class: "figures" }, pairs.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))));

/** A bar that repeats a number beside it. part is from 0 to 1. */
export const meter = (part) => h("div", { class: "meter", "--part": part, "aria-hidden": true });
