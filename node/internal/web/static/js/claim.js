// Giving a person who has signed in the links that this browser made anonymously.

import { keyOf } from "./address.js";
import { showAlert } from "./alerts.js";
import { call } from "./api.js";
import { toast } from "./dom.js";
import { forgetLink } from "./storage.js";
import { plural, t } from "./text.js";

const linksPerCall = 200;
let running = false;

/** Claims links, each with its manage token. A link that cannot be claimed now keeps its token, for the next page to try. */
export async function claim(links) {
  if (running) return;
  running = true;
  const rest = [...links];
  let claimed = 0;
  let pending = links.length;
  try {
    while (rest.length > 0) {
      const part = rest.splice(0, linksPerCall).map(({ slug, domain, manageToken }) => ({ slug, domain, manageToken }));
      const { changed, failures } = await call("POST", "/api/v1/claim", { body: { links: part }, quiet: true });
      const kept = new Set(failures.filter(({ status }) => ![403, 404, 410].includes(status)).map(keyOf));
      for (const link of part) if (!kept.has(keyOf(link))) forgetLink(link);
      claimed += changed;
      pending -= part.length - kept.size;
    }
  } catch (problem) {
    // A session that has ended has an alert of its own.
    if (problem.status === 401) pending = 0;
  } finally {
    running = false;
  }
  if (pending > 0) showAlert(plural("claim.pending", pending), t("action.retry"), () => claim(links));
  if (claimed === 0) return;
  toast(plural("claim.done", claimed));
  dispatchEvent(new Event("redraw"));
}
