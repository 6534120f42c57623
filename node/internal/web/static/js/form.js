// Sending a form, and putting each error beside its field.

import { $, h } from "./dom.js";
import { explained, Problem } from "./problem.js";
import { isSignedIn } from "./storage.js";
import { hasText, t, timeZone } from "./text.js";

export function clearErrors(form) {
  for (const error of form.querySelectorAll("[data-error]")) error.textContent = "";
  for (const input of form.elements) input.removeAttribute("aria-invalid");
}

export function showError(form, problem) {
  const input = problem.field && form.elements.namedItem(problem.field);
  const place = (input && $(`[data-error="${problem.field}"]`, form)) || $('[data-error=""]', form);
  const own = `${input?.dataset?.key}.${problem.code}`;
  place.replaceChildren(...(hasText(own) ? [t(own)] : explained(problem)));
  // A dialog covers the page's own button.
  if (problem.status === 401 && !form.closest("#sign-in-dialog")) place.append(h("button", { class: "button", type: "button", "data-sign-in": "" }, t("session.signIn")));
  if (input) {
    input.closest("details")?.setAttribute("open", "");
    input.setAttribute("aria-invalid", "true");
    input.focus();
  }
  place.scrollIntoView({ block: "nearest" });
}

addEventListener("session", () => {
  if (isSignedIn()) for (const button of document.querySelectorAll("[data-error] [data-sign-in]")) clearErrors(button.form);
});

/**
 * Runs send(fields, hasChanged) for each submit, one at a time, and shows what it throws.
 * If the form is changed and submitted during a send, that submit follows once the send has succeeded.
 */
export function onSubmit(form, send) {
  let changed, queued;
  form.noValidate = true;
  form.oninput = ({ target }) => {
    [changed, queued] = [true, false];
    if (target.hasAttribute("aria-invalid")) clearErrors(form);
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.hasAttribute("aria-busy")) return void (queued = changed);
    changed = queued = false;
    clearErrors(form);
    form.setAttribute("aria-busy", "true");
    try {
      await send(form.elements, () => changed);
    } catch (problem) {
      queued = false;
      showError(form, problem);
    } finally {
      form.removeAttribute("aria-busy");
    }
    if (queued) form.requestSubmit();
  };
}

export const refusal = (input, key) => new Problem({ field: input.name, message: t(key) });

export function readDestination(input) {
  if (!input.value.trim()) throw refusal(input, "form.noDestination");
  return input.value;
}

/** Returns the instant in a datetime-local input, or null if it is blank. */
export function readExpiry(input) {
  // A date without its time reads as blank, and must not make a permanent link.
  if (input.validity.badInput) throw refusal(input, "form.partialExpiry");
  if (!input.value) return null;
  const moment = new Date(input.value);
  if (Number.isNaN(moment.getTime())) throw refusal(input, "form.partialExpiry");
  if (moment <= Date.now()) throw refusal(input, "form.pastExpiry");
  return moment.toISOString();
}

export function localTime(instant) {
  const moment = new Date(instant);
  return new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

// Without JavaScript an expiry is in UTC, as the page says until here.
for (const hint of document.querySelectorAll(".field-expiresAt .hint")) {
  hint.textContent = t("form.expiryZone", { zone: timeZone.replaceAll("_", " ") });
}
