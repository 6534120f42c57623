// Calls to the public API. A token travels only in a header that this code sets.

import { forgetLink, ownLink, rememberLink, session, setSession } from "./storage.js";
import { hasText, t } from "./text.js";

const timeoutMs = 20_000;

/** A refusal, or with status 0 no answer. Its message is ready to show. */
export class Problem extends Error {
  constructor({ status, field, detail = "", message }) {
    super(message ?? explain(status, field, detail));
    Object.assign(this, { status, field });
  }
}

// The API's details are in English, so a catalogue's own words come first.
function explain(status, field, detail) {
  const key = [`problem.${status}`, `problem.${field}`].find(hasText) ?? "problem.other";
  return t(key, { detail: detail.charAt(0).toUpperCase() + detail.slice(1) });
}

async function exchange(method, path, { body, token = session.token, headers = {} } = {}) {
  if (token) headers.Authorization = `Bearer ${token}`;
  if (body) headers["Content-Type"] = "application/json";
  let response, text;
  try {
    response = await fetch(path, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(timeoutMs) });
    text = await response.text();
  } catch {
    throw new Problem({ status: 0 });
  }
  // A proxy's error page is not JSON.
  const document = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (response.ok) return { document, etag: response.headers.get("ETag") };
  if (response.status === 401 && token && token === session.token) setSession();
  throw new Problem({ detail: `HTTP ${response.status}`, ...document, status: response.status });
}

export const call = async (method, path, options) => (await exchange(method, path, options)).document;

export const linkPath = (slug) => `/api/v1/links/${encodeURIComponent(slug)}`;

const ownersToken = (slug) => (session.role !== "admin" && ownLink(slug)?.manageToken) || session.token;

/** Returns a link as its owner sees it, with its etag. */
export async function readLink(slug, token = ownersToken(slug)) {
  try {
    const { document: link, etag } = await exchange("GET", linkPath(slug), { token });
    if (!link.createdAt) throw new Problem({ status: 403 });
    rememberLink(link);
    return { ...link, etag };
  } catch (problem) {
    if (problem.status === 410 && token === ownersToken(slug)) forgetLink(slug);
    throw problem;
  }
}

export async function editLink({ slug, etag }, body) {
  const link = await call("PATCH", linkPath(slug), { body, token: ownersToken(slug), headers: etag ? { "If-Match": etag } : {} });
  rememberLink(link);
  return link;
}

export async function deleteLink(slug) {
  try {
    await call("DELETE", linkPath(slug), { token: ownersToken(slug) });
  } catch (problem) {
    if (problem.status !== 404 && problem.status !== 410) throw problem;
  }
  forgetLink(slug);
}

export const readStatistics = (slug, query) =>
  call("GET", `${linkPath(slug)}/stats?${new URLSearchParams(query)}`, { token: ownersToken(slug) });
