// A link's QR code in other colours, and with a mark by which statistics and rules know a scan.

import { h, icon } from "./dom.js";
import { labelled } from "./fields.js";
import { checkbox, checkLabel, group } from "./inputs.js";
import { messageOf } from "./problem.js";
import { t } from "./text.js";

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Returns the options' card, and draw, which loads the code. read(format, query) fetches the code as a Blob with the user's token,
 * which a link that has not started needs and an img element would not send. So it is shown on a canvas.
 */
export function qrOptions(slug, read) {
  const colour = (name, value) => h("input", { type: "color", name, value });
  const [dark, light] = [colour("color", "#000000"), colour("background", "#ffffff")];
  const [clear, marked] = [checkbox(false, { name: "transparent" }), checkbox(false, { name: "src" })];
  const picture = h("canvas", { width: 296, height: 296, role: "img", "aria-label": t("qr.alt") });
  const error = h("p", { class: "error", role: "alert" });
  const query = (size) => ({ color: dark.value, background: clear.checked ? "transparent" : light.value, src: marked.checked && "qr", size });
  const report = (problem) => (error.textContent = messageOf(problem));

  const download = (format, size) => h("button", {
    class: "button", type: "button", "data-format": format,
    onclick: () => read(format, query(size)).then((blob) => save(blob, `${slug.replaceAll("/", "-")}.${format}`), report),
  }, icon("download"), format.toUpperCase());
  const figure = h("div", { class: "qr", hidden: "" }, picture, h("div", { class: "buttons" }, download("png", 1024), download("svg")));

  let drawings = 0;
  async function draw() {
    const drawing = ++drawings;
    light.disabled = clear.checked;
    try {
      const image = await createImageBitmap(await read("png", query(picture.width)));
      if (drawing !== drawings) return;
      Object.assign(picture, { width: image.width, height: image.height }).getContext("2d").drawImage(image, 0, 0);
      error.textContent = "";
    } catch (problem) {
      if (drawing !== drawings) return;
      report(problem);
    }
    figure.hidden = error.textContent !== "";
  }

  const element = h("div", { class: "card", id: "qr-options", onchange: draw }, group("qr.group",
    h("div", { class: "field-grid" }, labelled("qr.color", dark), labelled("qr.background", light)),
    checkLabel(clear, t("qr.transparent")), checkLabel(marked, t("qr.mark")), error, figure));
  return { element, draw };
}
