// Saving what the API answers as a file.

import { exchange } from "./api.js";
import { h, icon, toast } from "./dom.js";
import { messageOf } from "./problem.js";

export function save(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  // The browser reads the blob after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Returns the path of an answer's next part, if it has one. */
export const nextPart = (headers) => headers.get("Link")?.match(/^<(\/api\/[^>]+)>; rel="next"$/)?.[1];

// Without this mark, Excel reads UTF-8 in the system's own encoding.
const byteOrderMark = "\ufeff";

/** A button that saves the table at path, unless it has over maxParts parts: then it saves those, and says cutShort. */
export function csvButton({ id, label, name, path, token, maxParts = 1, cutShort }) {
  async function onclick({ currentTarget: button }) {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      const parts = [];
      let next = path;
      while (next && parts.length < maxParts) {
        const { blob, headers } = await exchange("GET", next, { fileType: "text/csv", token });
        parts.push(blob);
        next = nextPart(headers);
      }
      save(`${name}.csv`, new Blob([byteOrderMark, ...parts], { type: "text/csv" }));
      if (next) toast(cutShort, button);
    } catch (problem) {
      toast(messageOf(problem), button);
    } finally {
      button.ariaBusy = null;
    }
  }
  return h("button", { class: "button", type: "button", id, onclick }, icon("download"), label);
}
