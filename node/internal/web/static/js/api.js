// Calls to the public API. A token travels only in a header that this code sets.

import { refused, unanswered } from "./problem.js";
import { endSession, forgetLink, ownLink, rememberLink, session } from "./storage.js";
import { reportIfSlow } from "./waiting.js";

async function fetchText(path, options) {
  const response = await fetch(path, options);
  return { response, text: await response.text() };
}

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

async function exchange(method, path, { body, token = session.token, headers = {}, timeoutMs = 20_000 } = {}) {
  if (token) headers.Authorization = `Bearer ${token}`;
  if (body) headers["Content-Type"] = "application/json";
  const isWrite = method !== "GET";
  let response, text;
  try {
    // A browser would keep a proxy's error page, unless that forbids it.
    const options = { method, headers, body: JSON.stringify(body), cache: "no-store", signal: AbortSignal.timeout(timeoutMs) };
    ({ response, text } = await reportIfSlow(fetchText(path, options)));
  } catch {
    throw unanswered(isWrite);
  }
  const document = parse(text);
  if (response.ok && (document || response.status === 204)) return { document, etag: response.headers.get("ETag") };
  // A proxy's own 401 says nothing of the token, and its 404 nothing of the link.
  if (response.ok || !document || !response.headers.get("Content-Type")?.includes("problem+json")) throw unanswered(isWrite, response.status);
  if (response.status === 401 && token) {
    if (token === session.token) endSession();
    if (document.code !== "token_revoked") document.code = "token_unknown";
  }
  throw refused({ ...document, status: response.status }, isWrite);
}

export const call = async (method, path, options) => (await exchange(method, path, options)).document;

export const linkPath = (slug) => `/api/v1/links/${encodeURIComponent(slug)}`;

const ownersToken = (slug) => (session.role !== "admin" && ownLink(slug)?.manageToken) || session.token;

/** Returns a link as its owner sees it, with its etag. */
export async function readLink(slug, token = ownersToken(slug)) {
  try {
    const { document: link, etag } = await exchange("GET", linkPath(slug), { token });
    if (!link.createdAt) throw refused({ status: 403, code: "not_owner" });
    rememberLink(link);
    return { ...link, etag };
  } catch (problem) {
    if (problem.status === 410 && token === ownersToken(slug)) forgetLink(slug);
    throw problem;
  }
}

export async function editLink({ slug, etag, manageToken }, body) {
  const link = await call("PATCH", linkPath(slug), { body, token: manageToken ?? ownersToken(slug), headers: etag ? { "If-Match": etag } : {} });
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
