import { call } from "./api.js";
import { $, h } from "./dom.js";
import { outcome } from "./fields.js";
import { onSubmit } from "./form.js";
import { passwordFields, readPassword } from "./password.js";
import "./shell.js";
import { welcome } from "./sign-in.js";
import { failure, loading, signInState } from "./states.js";
import { t } from "./text.js";

const view = $("#view");

function formFor(email, token) {
  const form = h("form", { class: "card stack narrow", id: "invitation" },
    h("h2", {}, email),
    passwordFields(email), outcome(),
    h("button", { class: "button primary", type: "submit" }, t("invitation.submit")));
  onSubmit(form, async (fields) => {
    const body = { token, password: readPassword(fields) };
    // If an earlier answer was lost, the invitation is used up and the password is set.
    const signIn = (problem) => call("POST", "/api/v1/session", { body: { email, password: body.password }, token: "" }).catch(() => Promise.reject(problem));
    welcome(await call("POST", "/api/v1/invitations/accept", { body, token: "" })
      .catch((problem) => (problem.code === "invitation_invalid" ? signIn(problem) : Promise.reject(problem))));
    location.replace("/app/links");
  });
  return form;
}

// The token is in the fragment, which browsers send to no server.
async function load() {
  const token = location.hash.slice(1);
  view.replaceChildren(loading());
  try {
    const { email } = await call("POST", "/api/v1/invitations/check", { body: { token }, token: "", isWrite: false });
    view.replaceChildren(formFor(email, token));
    $('[name="password"]', view).focus();
  } catch (problem) {
    view.replaceChildren([400, 410].includes(problem.status) ? signInState("invitation.invalid") : failure(problem, load));
  }
}

// The link that skips to the content changes the fragment too.
addEventListener("hashchange", () => location.hash !== "#main" && load());
load();
