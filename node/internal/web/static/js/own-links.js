// The links that this browser made anonymously, as the server has them now.

import { keyOf } from "./address.js";
import { readLink } from "./api.js";
import { matches } from "./search.js";
import { ownLinks } from "./storage.js";

// The same link is not asked for again at each keystroke of a search.
const cacheMs = 10_000;
const readings = new Map();

addEventListener("linkchange", ({ detail }) => readings.delete(detail.key));

// Returns null for a link that is deleted or no longer this browser's.
async function read(remembered) {
  try {
    return await readLink(remembered);
  } catch (problem) {
    readings.delete(keyOf(remembered));
    return [403, 404, 410].includes(problem.status) ? null : { ...remembered, unchecked: true };
  }
}

function current(remembered) {
  const known = readings.get(keyOf(remembered));
  if (known && Date.now() - known.at < cacheMs) return known.link;
  const link = read(remembered);
  readings.set(keyOf(remembered), { at: Date.now(), link });
  return link;
}

/**
 * Returns the next limit links that match a query, newest first. The cursor is the links
 * that are still to be looked at. A link that the server could not be asked for is marked unchecked.
 */
export async function ownPage(query, limit, cursor) {
  const rest = [...(cursor || ownLinks())];
  const links = [];
  let reachable = true;
  while (rest.length > 0 && links.length < limit) {
    const batch = rest.splice(0, limit - links.length);
    const checked = reachable ? await Promise.all(batch.map(current)) : batch.map((link) => ({ ...link, unchecked: true }));
    reachable = !checked.every((link) => link?.unchecked);
    links.push(...checked.filter((link) => link && matches(link, query)));
  }
  return { links, nextCursor: rest.length > 0 ? rest : null };
}
