// Creating a link so that a retry after a lost answer finds the same link, with its manage token.

import { call, editLink } from "./api.js";
import { Problem } from "./problem.js";
import { keepUnconfirmed, ownLink, rememberLink, session, unconfirmed } from "./storage.js";
import { t } from "./text.js";

const keptRequests = 10;

// crypto.randomUUID is missing over plain HTTP.
const newKey = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

const without = (request) => unconfirmed().filter(({ key }) => key !== request.key);
const forget = (request) => keepUnconfirmed(without(request));

async function post({ key, body }, token) {
  try {
    return await call("POST", "/api/v1/links", { body, token, headers: { "Idempotency-Key": key } });
  } catch (problem) {
    // The owner of a link may take a slug that looks like it, and proves that with its manage token.
    const proof = problem.code === "slug_too_similar" && !token && ownLink({ slug: problem.value, domain: body.domain })?.manageToken;
    if (!proof) throw problem;
    return post({ key, body }, proof);
  }
}

// A request is stored before it is sent, since the page may be closed before the answer comes.
async function send(request) {
  keepUnconfirmed([request, ...without(request)].slice(0, keptRequests));
  const link = await post(request, session.token);
  rememberLink(link);
  return link;
}

async function sendFirst(body) {
  const request = { key: newKey(), body };
  try {
    const link = await send(request);
    forget(request);
    return link;
  } catch (problem) {
    if (!problem.outcomeUnknown) forget(request);
    throw problem;
  }
}

const isFor = (request, body) => JSON.stringify(request.body) === JSON.stringify(body);

// A retry that is refused, say by the rate limit, tells nothing of the first attempt, so that stays stored.
async function retry(request, body) {
  let link = await send(request);
  if (!isFor(request, body)) {
    // The earlier request holds the slug, so its link gets the values that the form has now.
    const cleared = Object.fromEntries(Object.keys(request.body).map((field) => [field, null]));
    link = { ...link, ...(await editLink(link, { ...cleared, ...body, slug: undefined, domain: undefined })) };
  }
  forget(request);
  return link;
}

async function sendOrRetry(body) {
  const earlier = unconfirmed().find((request) => isFor(request, body) || (body.slug && request.body.slug === body.slug && request.body.domain === body.domain));
  if (!earlier) return sendFirst(body);
  try {
    return await retry(earlier, body);
  } catch (problem) {
    // Its link has been deleted since, or its values are refused and the present ones may not be.
    if (problem.status === 410) forget(earlier);
    else if (problem.status !== 400) throw problem;
    return sendFirst(body);
  }
}

/** Creates a link. Calling it again after a failure never makes a second one. */
export async function createLink(body) {
  try {
    return await sendOrRetry(body);
  } catch (problem) {
    throw problem.outcomeUnknown ? new Problem({ message: `${problem.message} ${t("home.sendAgain")}` }) : problem;
  }
}
