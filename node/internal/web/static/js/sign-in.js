// Signing in, by password, single sign-on or token, and learning who is signed in.

import { withQuery } from "./address.js";
import { call } from "./api.js";
import { $, toast } from "./dom.js";
import { clearErrors, onSubmit, refusal } from "./form.js";
import { endSession, isSession, isSignedIn, session, setSession } from "./storage.js";
import { t } from "./text.js";

const dialog = $("#sign-in-dialog");
const [passwordForm, tokenForm, tokenWay] = ["#password-form", "#token-form", "#token-way"].map((id) => $(id));
let openings = 0;

const personOf = ({ name, admin, teams }) => ({ role: admin ? "admin" : "user", email: name, teams: teams ?? [] });

/** Starts the session of the person whose cookie the server has just set. */
export const welcome = (me) => setSession(personOf(me), true);

/** Asks the server who the reader is: the cookie may have come or gone, and roles change. */
export async function refreshSession() {
  const asker = session;
  if (asker.token && asker.role === "admin") return;
  // What the browser remembers stands until the server says otherwise.
  const me = await call("GET", "/api/v1/me", { quiet: true }).catch(() => ({}));
  if (asker !== session) return;
  if (me.kind === "user" && !isSession(personOf(me))) welcome(me);
  else if (me.kind === "key" && !isSession({ ...asker, teams: me.teams ?? [] })) setSession({ ...asker, teams: me.teams ?? [] }, asker.stay);
  else if (me.kind === "anonymous" && asker.email) endSession();
}

// Until the server has answered, or at level 1, a token is the only way.
async function offerWays() {
  const { available, setup, sso } = await call("GET", "/api/v1/sign-in", { quiet: true }).catch(() => ({}));
  if (!available) return;
  $("#sso").hidden = !sso;
  $("#setup-hint").hidden = !setup;
  passwordForm.hidden = setup;
  $("summary", tokenWay).hidden = setup && !sso;
  tokenWay.open = dialog.open ? tokenWay.open : setup && !sso;
}

let offered;
const prepare = () => (offered ??= offerWays());

/** Opens the dialog. Single sign-on leaves the page, and returns to next. */
export function openSignIn(next = location.pathname + location.search) {
  openings++;
  prepare();
  $("#sso").href = withQuery("/api/v1/sso/start", { next });
  for (const form of [passwordForm, tokenForm]) {
    clearErrors(form);
    // An attempt that was cancelled may still be waiting for its answer.
    form.removeAttribute("aria-busy");
  }
  dialog.showModal();
}

/** Resolves once the dialog offers every way that the cluster has. */
export const waysKnown = prepare;

// The cluster's status needs no majority, so the admin can sign in during an outage.
async function identify(token) {
  for (const [role, path] of [["admin", "/api/v1/cluster"], ["key", "/api/v1/links?limit=1"]]) {
    try {
      await call("GET", path, { token });
    } catch (problem) {
      if (problem.status === 401) break;
      if (problem.status !== 403) throw problem;
      continue;
    }
    // A node of the first release has no such route, and no teams.
    const { teams } = role === "key" ? await call("GET", "/api/v1/me", { token }).catch(() => ({})) : {};
    return { role, token, teams: teams ?? [] };
  }
  return null;
}

function finish(message) {
  dialog.close();
  $("#main").focus({ preventScroll: true });
  toast(message);
}

onSubmit(tokenForm, async (fields) => {
  const token = fields.token.value.trim().replace(/^Bearer\s+/i, "");
  const opening = openings;
  const cancelled = () => opening !== openings || !dialog.open;
  const identity = /^[ -~]+$/.test(token) && (await identify(token).catch((problem) => (cancelled() ? null : Promise.reject(problem))));
  if (cancelled()) return;
  if (!identity) throw refusal(fields.token, "session.unknownToken");
  finish(t(`session.as.${identity.role}`));
  setSession(identity, fields.stay.checked);
});

// Closing the dialog cannot cancel this: the answer sets the cookie.
onSubmit(passwordForm, async ({ email, password }) => {
  for (const input of [email, password]) if (!input.value) throw refusal(input, "form.required");
  const me = await call("POST", "/api/v1/session", { body: { email: email.value, password: password.value }, token: "", isWrite: false });
  finish(t("session.as.person", { name: me.name }));
  welcome(me);
});

dialog.addEventListener("close", () => {
  tokenForm.elements.token.value = passwordForm.elements.password.value = $("#sso-error").textContent = "";
});

addEventListener("session", () => isSignedIn() || prepare());
if (!isSignedIn()) prepare();
