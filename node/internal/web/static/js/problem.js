// Why a call failed, in the page's own words. The API's details are English and speak to programmers.

import { h } from "./dom.js";
import { hasText, number, t } from "./text.js";

// Nodes of the first release send no code.
const codeOfStatus = {
  401: "unauthorized", 403: "forbidden", 404: "not_found", 408: "request_timeout", 409: "slug_taken", 410: "gone",
  412: "edit_conflict", 413: "too_large", 429: "too_many_requests", 500: "internal_error", 503: "unavailable", 507: "disk_full",
};

// These name no cause, so a form shows the node's own words beside them.
const vagueCodes = ["bad_request", "conflict", "not_found", "too_large", "other"];

/** A node's refusal, or with status 0 a call that no node answered. Its message is ready to show. */
export class Problem extends Error {
  constructor({ status, code, field, value, message, detail, outcomeUnknown = false }) {
    super(message);
    Object.assign(this, { status, code, field, value, detail, outcomeUnknown });
  }
}

/** Returns the problem in a node's problem document. explain in ../../form.go words it in the same way. */
export function refused({ status, code, field, detail, values = {} }, isWrite) {
  const outcomeUnknown = isWrite && (code ? code === "outcome_unknown" : status === 503);
  const names = outcomeUnknown ? ["outcome_unknown"] : [code, codeOfStatus[status], `field.${field}`, "other"];
  const name = names.find((candidate) => hasText(`problem.${candidate}`));
  const { value = "", length = 0, limit = 0, seconds = 1 } = values;
  const message = t(`problem.${name}`, { value, length: number(length), limit: number(limit), seconds: number(seconds) });
  return new Problem({ status, code: name, field, value, message, detail: vagueCodes.includes(name) ? detail : null, outcomeUnknown });
}

/** Returns the problem of a call that got no answer, or an answer with httpStatus from a proxy or a login portal. */
export function unanswered(isWrite, httpStatus) {
  const code = causeOf(httpStatus);
  const outcomeUnknown = isWrite && !(httpStatus >= 400 && httpStatus < 500);
  return new Problem({ status: 0, code, message: t(`problem.${code}`), outcomeUnknown });
}

function causeOf(httpStatus) {
  if (!httpStatus) return "no_answer";
  if (httpStatus === 413 || httpStatus === 429) return codeOfStatus[httpStatus];
  return httpStatus >= 500 ? "proxy_failed" : "proxy_answered";
}

/** Returns what to tell the user of anything that was thrown. */
export function messageOf(error) {
  if (error instanceof Problem) return error.outcomeUnknown ? `${error.message} ${t("problem.mayApply")}` : error.message;
  console.error(error);
  return t("problem.unexpected");
}

/** Returns the message, and after a vague one the node's own words, as the children of an element. */
export const explained = (error) => [messageOf(error), ...(error.detail ? [" ", h("span", { lang: "en" }, `(${error.detail})`)] : [])];
