// What this browser remembers: who is signed in, and the links that it made
// anonymously. A browser that forbids storage remembers only until the page is left.

const sessionKey = "slugring.session";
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

const read = (area, key) => attempt(() => JSON.parse(window[area].getItem(key)));
const write = (area, key, value) => attempt(() => (window[area].setItem(key, JSON.stringify(value)), true)) ?? false;
const remove = (area, key) => attempt(() => window[area].removeItem(key));

const anonymous = { role: "anonymous" };

/** The role (anonymous, key or admin) and its token. */
export let session = read("sessionStorage", sessionKey) ?? read("localStorage", sessionKey) ?? anonymous;

export function setSession(next = anonymous, stay = false) {
  remove("sessionStorage", sessionKey);
  remove("localStorage", sessionKey);
  if (next.token) write(stay ? "localStorage" : "sessionStorage", sessionKey, next);
  session = next;
  dispatchEvent(new Event("session"));
}

// Signing out in one tab signs out the others that shared its session.
addEventListener("storage", (event) => {
  if (event.key === sessionKey && !event.newValue) setSession();
});

export const ownLink = (slug) => read("localStorage", linkPrefix + slug);

/** Returns this browser's links, newest first. */
export function ownLinks() {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  const links = keys.filter((key) => key.startsWith(linkPrefix)).map((key) => read("localStorage", key));
  return links.filter(Boolean).sort((a, b) => b.rememberedAt - a.rememberedAt);
}

/** Stores a new link with its manage token, or updates a known one. Returns whether it is stored. */
export function rememberLink(link) {
  const known = link.manageToken ? { rememberedAt: Date.now() } : ownLink(link.slug);
  const destination = link.destination.slice(0, keptDestinationLength);
  return Boolean(known) && write("localStorage", linkPrefix + link.slug, { ...known, ...link, destination });
}

export const forgetLink = (slug) => remove("localStorage", linkPrefix + slug);
