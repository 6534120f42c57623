// What this browser remembers: who is signed in, and the links that it made
// anonymously. A browser that forbids storage remembers only until the page is left.

import { keyOf } from "./address.js";

const sessionKey = "slugring.session";
const signedOutKey = "slugring.signedOutAt";
const unconfirmedKey = "slugring.unconfirmed";
// One entry for each link, so that two tabs never overwrite each other's.
const linkPrefix = "slugring.link.";
const keptDestinationLength = 500;

function attempt(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

export const read = (area, key) => attempt(() => JSON.parse(window[area].getItem(key)));
export const write = (area, key, value) => attempt(() => (window[area].setItem(key, JSON.stringify(value)), true)) ?? false;
const remove = (area, key) => attempt(() => window[area].removeItem(key));

const anonymous = { role: "anonymous" };

// A tab that was showing another site when its user signed out has missed the message.
const unlessSignedOut = (stored) => ((stored?.since ?? 0) >= (read("localStorage", signedOutKey) ?? 0) ? stored : null);

/**
 * The role (anonymous, key, user or admin), and the token or, for a person with a session cookie, the email. A key and
 * a person have teams. ended is set once the cluster has refused the token or cookie.
 */
export let session = unlessSignedOut(read("sessionStorage", sessionKey)) ?? read("localStorage", sessionKey) ?? anonymous;

export const isSignedIn = () => session.role !== "anonymous";

const identityOf = ({ role, token, email, teams = [] }) => JSON.stringify([role, token, email, teams]);
export const isSession = (other) => identityOf(other) === identityOf(session);

// All tabs share one session. A new tab's sessionStorage is empty, so it asks the others.
const tabs = new BroadcastChannel(sessionKey);
tabs.onmessage = ({ data }) => {
  if (!data.session) return session.token && tabs.postMessage({ session });
  if (!isSession(data.session)) adopt(data.session);
};
if (!session.token) tabs.postMessage({});

function adopt(next) {
  remove("sessionStorage", sessionKey);
  if (next.token && !next.stay) write("sessionStorage", sessionKey, next);
  session = next;
  dispatchEvent(new Event("session"));
}

export function setSession(given = anonymous, stay = false) {
  const next = { ...given, since: Date.now(), stay };
  remove("localStorage", sessionKey);
  if (next.role === "anonymous") write("localStorage", signedOutKey, next.since);
  else if (stay) write("localStorage", sessionKey, next);
  adopt(next);
  tabs.postMessage({ session: next });
}

export const endSession = () => setSession({ ...anonymous, ended: session.email ? "cookie" : "token" });

// A signed-in user's requests go when the tab closes. An anonymous one's are the only way to a manage token.
const unconfirmedArea = () => (isSignedIn() ? "sessionStorage" : "localStorage");
let unstoredRequests = [];

/** Returns the creates whose outcome this browser has not learnt. */
export const unconfirmed = () => read(unconfirmedArea(), unconfirmedKey) ?? unstoredRequests;

export function keepUnconfirmed(requests) {
  const stored = write(unconfirmedArea(), unconfirmedKey, requests);
  if (!stored) remove(unconfirmedArea(), unconfirmedKey);
  unstoredRequests = stored ? [] : requests;
}

export const ownLink = (link) => read("localStorage", linkPrefix + keyOf(link));

/** Returns this browser's links, newest first. */
export function ownLinks() {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  const links = keys.filter((key) => key.startsWith(linkPrefix)).map((key) => read("localStorage", key));
  return links.filter(Boolean).sort((a, b) => b.rememberedAt - a.rememberedAt);
}

/** Stores a new link with its manage token, or updates a known one. Returns whether it is stored. */
export function rememberLink(link) {
  const known = link.manageToken ? { rememberedAt: Date.now() } : ownLink(link);
  const destination = link.destination.slice(0, keptDestinationLength);
  // The API leaves out what is not set, so nothing of the old copy may show through. A list only counts rules and variants.
  const { manageToken, rememberedAt, shared } = known ?? {};
  const [rules, split] = [link.rules, link.split].map((list) => list?.map(() => ({})));
  return Boolean(known) && write("localStorage", linkPrefix + keyOf(link), { manageToken, rememberedAt, shared, ...link, destination, rules, split });
}

export const forgetLink = (link) => remove("localStorage", linkPrefix + keyOf(link));
