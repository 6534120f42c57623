import { $ } from "./dom.js";
import { start } from "./shell.js";
import { openSignIn, waysKnown } from "./sign-in.js";
import { signInState } from "./states.js";
import { isSignedIn } from "./storage.js";
import { hasText, t } from "./text.js";

const next = "/app/links";
const error = new URLSearchParams(location.search).get("error");

// Someone who is signed in already still learns that single sign-on failed.
let hasTried = !error;
start(() => {
  if (isSignedIn() && hasTried) location.replace(next);
  hasTried = true;
  $("#view").replaceChildren(signInState("app.signInFirst"));
});

waysKnown().then(() => {
  if ($("dialog[open]") || (isSignedIn() && !error)) return;
  openSignIn(next);
  if (error) $("#sso-error").textContent = t(error.startsWith("sso_") && hasText(`problem.${error}`) ? `problem.${error}` : "problem.other");
});
