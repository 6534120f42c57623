// How links are addressed and shown.

/** Returns path with those of the query's values that are not blank. */
export function withQuery(path, query) {
  const given = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return given ? `${path}?${given}` : path;
}

/** Returns a string that only this link has. No slug starts with two slashes. */
export const keyOf = ({ slug, domain }) => (domain ? `//${domain}/${slug}` : slug);

/** Returns how a message names a link: "/sale", or "brand.example/sale". */
export const labelOf = ({ slug, domain }) => `${domain ?? ""}/${slug}`;

export const pageOf = ({ slug, domain }, part = "") => withQuery(`/app/links/${encodeURIComponent(slug)}${part}`, { domain });

export const withoutScheme = (url) => url.replace(/^https?:\/\//i, "");

/** Returns what stands before a short link's slug, such as "s.example.com/". */
export const prefixOf = ({ shortUrl, slug }) => `${withoutScheme(shortUrl).split("/").slice(0, -slug.split("/").length).join("/")}/`;

/** Returns a short link as people read it: with no scheme, and its slug not percent-encoded. */
export const shortName = (link) => prefixOf(link) + link.slug;
