// Saying that the server is slow, long before a call times out.

import { t } from "./text.js";

export const slowMs = 2500;
let slowCalls = 0;

// The page has one place for it, and each dialog another, since a dialog covers the page.
function count(change) {
  slowCalls += change;
  for (const place of document.querySelectorAll("[data-waiting]")) place.textContent = slowCalls > 0 ? t("app.slow") : "";
}

/** Returns the result of work, and shows a notice for as long as that is overdue. */
export async function reportIfSlow(work) {
  let slow = false;
  const timer = setTimeout(() => {
    slow = true;
    count(1);
  }, slowMs);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    if (slow) count(-1);
  }
}
