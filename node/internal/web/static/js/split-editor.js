// The variants of a link's split, with the share of visitors that each weight comes to.

import { $, h } from "./dom.js";
import { labelled } from "./fields.js";
import { readDestination, refusal } from "./form.js";
import { changed, group, iconButton, plainInput, readCount, rename, textButton, urlInput } from "./inputs.js";
import { number, t } from "./text.js";

const maxVariants = 20;
const evenWeight = 50;

/** Returns the editor's element, and read. mainDestination gives what the first variant of a new split starts with. */
export function splitEditor(split, mainDestination) {
  const list = h("ol", { class: "stack variants", oninput: showShares });
  const adder = textButton(t("split.add"), addBlank, { "data-add": "variant" });
  const inputsOf = (item) => item.querySelectorAll("input");

  function showShares() {
    const weights = [...list.children].map((item) => Math.max(0, parseInt(inputsOf(item)[1].value.replace(/\D/g, ""), 10) || 0));
    const total = weights.reduce((sum, weight) => sum + weight, 0);
    for (const [i, item] of [...list.children].entries()) {
      $("label", item).textContent = t("split.variant", { number: i + 1 });
      $(".share", item).textContent = number(total && weights[i] / total, { style: "percent", maximumFractionDigits: 1 });
    }
    adder.hidden = list.children.length >= maxVariants;
  }

  function add({ destination, weight }) {
    const item = h("li", {},
      labelled("split.variant", urlInput("variant", destination)),
      labelled("split.weight", plainInput("weight", weight, { inputmode: "numeric" })),
      h("span", { class: "share" }), iconButton("delete", t("split.drop"), remove));
    function remove() {
      item.remove();
      changed(list);
      adder.focus();
    }
    list.append(item);
    changed(list);
    return item;
  }

  // A split takes every visitor from the link's own destination, which is seldom meant unless that is a variant.
  function addBlank() {
    if (list.children.length === 0) add({ destination: mainDestination(), weight: evenWeight });
    $("input", add({ destination: "", weight: evenWeight })).focus();
  }

  function readVariant(item, i) {
    const [destination, weight] = inputsOf(item);
    rename(destination, `split[${i}].destination`);
    rename(weight, `split[${i}].weight`);
    weight.value = weight.value.replace(/\s*%\s*$/, "");
    const variant = { destination: readDestination(destination), weight: readCount(weight, "split.badWeight") };
    if (!variant.weight) throw refusal(weight, "split.badWeight");
    return variant;
  }

  split?.forEach(add);
  return { element: group("split.list", list, adder), read: () => [...list.children].map(readVariant) };
}
