// How links are addressed and shown.

export const pageOf = (slug) => `/app/links/${encodeURIComponent(slug)}`;

export const withoutScheme = (url) => url.replace(/^https?:\/\//i, "");

/** Returns what stands before a short link's slug, such as "s.example.com/". */
export const prefixOf = ({ shortUrl }) => withoutScheme(shortUrl.slice(0, shortUrl.lastIndexOf("/") + 1));

/** Returns a short link as people read it: with no scheme, and its slug not percent-encoded. */
export const shortName = (link) => prefixOf(link) + link.slug;
