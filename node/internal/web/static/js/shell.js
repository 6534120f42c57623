// What every page of the app does: signing in and out, and closing dialogs.

import { showAlert } from "./alerts.js";
import { call } from "./api.js";
import { $, toast } from "./dom.js";
import { clearErrors, onSubmit, refusal } from "./form.js";
import { session, setSession } from "./storage.js";
import { t } from "./text.js";

const dialog = $("#sign-in-dialog");
const form = $("form", dialog);
let openings = 0;
let endedAlert;

/** Draws the page now, and again whenever someone signs in or out. */
export function start(draw) {
  addEventListener("session", () => draw());
  draw();
}

function showRole() {
  for (const element of document.querySelectorAll("[data-for]")) {
    element.hidden = !element.dataset.for.split(" ").includes(session.role);
  }
}

function openSignIn() {
  openings++;
  clearErrors(form);
  // An attempt that was cancelled may still be waiting for its answer.
  form.removeAttribute("aria-busy");
  dialog.showModal();
}

function showEnded() {
  endedAlert?.remove();
  if (session.ended) endedAlert = showAlert(t("session.ended"), t("session.signIn"), openSignIn);
}

// The cluster's status needs no majority, so the admin can sign in during an outage.
async function roleOf(token) {
  for (const [role, path] of [["admin", "/api/v1/cluster"], ["key", "/api/v1/links?limit=1"]]) {
    try {
      await call("GET", path, { token });
      return role;
    } catch (problem) {
      if (problem.status === 401) break;
      if (problem.status !== 403) throw problem;
    }
  }
  return null;
}

onSubmit(form, async (fields) => {
  const token = fields.token.value.trim().replace(/^Bearer\s+/i, "");
  const opening = openings;
  const cancelled = () => opening !== openings || !dialog.open;
  const role = /^[ -~]+$/.test(token) && (await roleOf(token).catch((problem) => (cancelled() ? null : Promise.reject(problem))));
  if (cancelled()) return;
  if (!role) throw refusal(fields.token, "session.unknownToken");
  dialog.close();
  setSession({ role, token }, fields.stay.checked);
  $("#main").focus({ preventScroll: true });
  toast(t(`session.as.${role}`));
});

dialog.addEventListener("close", () => {
  form.elements.token.value = "";
  clearErrors(form);
});

$("#sign-out").addEventListener("click", () => {
  setSession();
  $("#sign-in").focus();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-sign-in]")) openSignIn();
  target.closest("[data-close]")?.closest("dialog").close();
});

start(showRole);
start(showEnded);
