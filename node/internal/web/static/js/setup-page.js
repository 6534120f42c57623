import { call } from "./api.js";
import { $, h } from "./dom.js";
import { input, outcome, required } from "./fields.js";
import { onSubmit, refusal } from "./form.js";
import { isAdmin } from "./roles.js";
import "./shell.js";
import { failure, loading, signInState, state } from "./states.js";
import { session } from "./storage.js";
import { t } from "./text.js";

const view = $("#view");

async function invite(email, token) {
  try {
    return await call("POST", "/api/v1/users", { body: { email, admin: true }, token });
  } catch (problem) {
    if (problem.code !== "name_taken") throw problem;
    // An earlier answer was lost. A new invitation would void a password, so only an account that has none gets one.
    const path = `/api/v1/users/${encodeURIComponent(email)}`;
    if ((await call("GET", path, { token })).hasPassword) throw problem;
    return call("POST", `${path}/invitation`, { token });
  }
}

function setupForm() {
  const form = h("form", { class: "card stack narrow", id: "setup" },
    !isAdmin() && input("token", "setup.token", { type: "password" }),
    input("email", "setup.email", { type: "email", autocomplete: "username" }),
    outcome(),
    h("button", { class: "button primary", type: "submit" }, t("setup.submit")));
  onSubmit(form, async (fields) => {
    const token = fields.token ? required(fields.token).replace(/^Bearer\s+/i, "") : session.token;
    const notAdmin = () => refusal(fields.token, "setup.notAdmin");
    if (fields.token && !/^[ -~]+$/.test(token)) throw notAdmin();
    const { inviteUrl } = await invite(required(fields.email), token)
      .catch((problem) => Promise.reject(fields.token && [401, 403].includes(problem.status) ? notAdmin() : problem));
    // The cluster's own address may not lead here yet.
    location.assign(`/app/invitation${new URL(inviteUrl).hash}`);
  });
  return form;
}

async function load() {
  view.replaceChildren(loading());
  try {
    const { available, setup } = await call("GET", "/api/v1/sign-in", { token: "" });
    if (!available) view.replaceChildren(state("alert", "setup.unavailable"));
    else view.replaceChildren(setup ? setupForm() : signInState("setup.finished"));
  } catch (problem) {
    view.replaceChildren(failure(problem, load));
  }
}

load();
