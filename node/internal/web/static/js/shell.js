// What every page of the app does: its navigation, signing in and out, and closing dialogs.

import { showAlert } from "./alerts.js";
import { call } from "./api.js";
import { $ } from "./dom.js";
import { messageOf } from "./problem.js";
import { isFor } from "./roles.js";
import { openSignIn, refreshSession } from "./sign-in.js";
import { isSignedIn, ownLinks, session, setSession } from "./storage.js";
import "./team-choice.js";
import { t } from "./text.js";

let endedAlert;

/** Draws the page now, and again whenever someone signs in or out, or chooses another team. */
export function start(draw) {
  for (const event of ["session", "redraw"]) addEventListener(event, () => draw());
  draw();
}

function showRole() {
  for (const element of document.querySelectorAll("[data-for]")) element.hidden = !isFor(element.dataset.for);
  document.body.classList.toggle("known", isSignedIn());
  const name = $("#reader-name");
  name.textContent = session.email ?? (session.token ? t(`session.as.${session.role}`) : "");
  if (session.email) name.href = "/app/account";
  else name.removeAttribute("href");
}

function showEnded() {
  endedAlert?.remove();
  if (session.ended) endedAlert = showAlert(t(session.ended === "cookie" ? "problem.session_ended" : "session.ended"), t("session.signIn"), openSignIn);
}

// Only the server can remove the cookie, so without its answer the reader is still signed in.
async function signOut() {
  try {
    if (session.email) await call("DELETE", "/api/v1/session", { isWrite: false });
  } catch (problem) {
    if (problem.status !== 401) return void showAlert(`${t("session.stillSignedIn")} ${messageOf(problem)}`, t("action.retry"), signOut);
  }
  setSession();
  $("#sign-in").focus();
}

$("#sign-out").addEventListener("click", signOut);
$("#menu").addEventListener("click", ({ currentTarget: menu }) => menu.setAttribute("aria-expanded", menu.getAttribute("aria-expanded") === "false"));

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-sign-in]")) openSignIn();
  target.closest("[data-close]")?.closest("dialog").close();
});

for (const type of ["focusin", "input"]) {
  document.addEventListener(type, async ({ target }) => isSignedIn() && target.matches("[data-tags]") && (await import("./completion.js")).completeTags(target));
}

// A link that came by someone's manage link stays theirs.
async function claimOwnLinks() {
  const links = session.email ? ownLinks().filter(({ shared }) => !shared) : [];
  if (links.length > 0) (await import("./claim.js")).claim(links);
}

addEventListener("session", claimOwnLinks);
start(showRole);
start(showEnded);
// In a low window the sidebar scrolls.
$("#navigation").scrollTop = $("#navigation [aria-current]")?.getBoundingClientRect().bottom - innerHeight * 0.7;
refreshSession().then(claimOwnLinks);
