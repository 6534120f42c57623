// Calls to the public API. A token travels only in a header that this code sets; a person's session is a cookie that it cannot read.

import { withQuery } from "./address.js";
import { refused, unanswered } from "./problem.js";
import { endSession, forgetLink, ownLink, rememberLink, session } from "./storage.js";
import { reportIfSlow } from "./waiting.js";

async function fetchBody(path, options) {
  const response = await fetch(path, options);
  return { response, blob: await response.blob() };
}

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/**
 * Sends body as JSON, or file as it is. A quiet call is never reported as slow. With fileType, the answer is a file of that type.
 * Returns the answer's document or blob, and its headers.
 */
export async function exchange(method, path, options = {}) {
  const { body, file, fileType, token = session.token, headers = {}, timeoutMs = 20_000, quiet, isWrite = method !== "GET" } = options;
  const asker = session;
  if (token) headers.Authorization = `Bearer ${token}`;
  if (body) headers["Content-Type"] = "application/json";
  let response, blob;
  try {
    // A browser would keep a proxy's error page, unless that forbids it.
    const answer = fetchBody(path, { method, headers, body: file ?? JSON.stringify(body), cache: "no-store", signal: AbortSignal.timeout(timeoutMs) });
    ({ response, blob } = await (quiet ? answer : reportIfSlow(answer)));
  } catch {
    throw unanswered(isWrite);
  }
  if (response.ok && fileType && blob.type.startsWith(fileType)) return { blob, headers: response.headers };
  const document = parse(await blob.text());
  if (response.ok && !fileType && (document || response.status === 202 || response.status === 204)) return { document, headers: response.headers };
  // A proxy's own 401 says nothing of the token, and its 404 nothing of the link.
  if (response.ok || !document || !response.headers.get("Content-Type")?.includes("problem+json")) throw unanswered(isWrite, response.status);
  if (response.status === 401 && token && document.code !== "session_ended") {
    if (token === session.token) endSession();
    if (!["token_revoked", "token_expired"].includes(document.code)) document.code = "token_unknown";
  } else if (response.status === 401 && asker.email && document.code !== "sign_in_failed") {
    if (asker === session) endSession();
    document.code = "session_ended";
  }
  throw refused({ ...document, status: response.status }, isWrite);
}

export const call = async (method, path, options) => (await exchange(method, path, options)).document;

/** Returns the path of a link's route. Only the link's slug and domain are needed, here and below. */
export const linkPath = ({ slug, domain }, route = "", query = {}) =>
  withQuery(`/api/v1/links/${encodeURIComponent(slug)}${route}`, { ...query, domain });

export const ownersToken = (link) => (session.role !== "admin" && ownLink(link)?.manageToken) || session.token;

// A link that was renamed keeps its manage token.
function remember(asked, link) {
  const own = ownLink(asked);
  if (own && link.slug !== asked.slug && rememberLink({ ...link, manageToken: own.manageToken, shared: own.shared })) forgetLink(asked);
  else rememberLink(link);
}

/** Returns a link as its owner sees it, with its etag. */
export async function readLink(name, token = ownersToken(name)) {
  try {
    const { document: link, headers } = await exchange("GET", linkPath(name), { token });
    if (!link.createdAt) throw refused({ status: 403, code: "not_owner" });
    remember(name, link);
    return { ...link, etag: headers.get("ETag") };
  } catch (problem) {
    if (problem.status === 410 && token === ownersToken(name)) forgetLink(name);
    throw problem;
  }
}

export async function editLink(before, body) {
  const { etag, manageToken = ownersToken(before) } = before;
  const { document: link, headers } = await exchange("PATCH", linkPath(before), { body, token: manageToken, headers: etag ? { "If-Match": etag } : {} });
  remember(before, link);
  return { ...link, etag: headers.get("ETag") };
}

export async function renameLink(before, slug) {
  const link = await call("POST", linkPath(before, "/rename"), { body: { slug }, token: ownersToken(before) });
  remember(before, link);
  return link;
}

export async function deleteLink(link) {
  try {
    await call("DELETE", linkPath(link), { token: ownersToken(link) });
  } catch (problem) {
    if (problem.status !== 404 && problem.status !== 410) throw problem;
  }
  forgetLink(link);
}

export const readStatistics = (link, query) => call("GET", linkPath(link, "/stats", query), { token: ownersToken(link) });
