// Handing a link on: the clipboard and its QR code.

import { linkPath } from "./api.js";
import { $, h, icon, toast } from "./dom.js";
import { t } from "./text.js";

/** Copies text, and shows a tick on the button that asked for it. */
export async function copy(text, button, message = t("action.copied")) {
  const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
  if (!copied && !copyBySelection(text, button)) return void prompt(t("action.copyByHand"), text);
  toast(message, button);
  const symbol = $("use", button);
  button.dataset.symbol ??= symbol.getAttribute("href");
  symbol.setAttribute("href", "#icon-check");
  setTimeout(() => symbol.setAttribute("href", button.dataset.symbol), 1500);
}

// Browsers withhold navigator.clipboard from a node that is reached over plain HTTP.
function copyBySelection(text, button) {
  const area = h("textarea", { class: "unseen", readonly: "" }, text);
  button.after(area);
  area.select();
  const copied = document.execCommand("copy");
  area.remove();
  button.focus();
  return copied;
}

export function qrFigure(link) {
  const { slug } = link;
  const svgPath = linkPath(link, "/qr.svg");
  // A link that has stopped redirecting has no code.
  const figure = h("figure", { class: "qr" },
    h("img", { src: svgPath, alt: t("qr.alt"), width: 148, height: 148, onerror: () => figure.remove() }),
    h("figcaption", {},
      h("a", { href: linkPath(link, "/qr.png", { size: 1024 }), download: `${slug}.png` }, icon("download"), "PNG"),
      h("a", { href: svgPath, download: `${slug}.svg` }, icon("download"), "SVG")));
  return figure;
}
