// Searching this browser's own links as the server searches a token's.

const plainForms = Object.entries({
  "'": /[‘’‚ʼʻ′]/g, '"': /[“”„«»]/g, "-": /[‐-—−]/g, i: /ı/g, o: /ø/g, l: /ł/g, d: /[đð]/g, h: /ħ/g, ae: /æ/g, oe: /œ/g, th: /þ/g, ss: /ß/g,
});
// The marks that people leave out when they type. In Indic scripts, Thai and kana, marks spell the word.
const ignored = /(?=\p{Mn})[\u0300-\u06ff]|\p{Default_Ignorable_Code_Point}/gu;

function normalise(text) {
  const bare = text.replaceAll("´", "'").normalize("NFKD").replace(ignored, "").toLowerCase();
  return plainForms.reduce((folded, [plain, pattern]) => folded.replace(pattern, plain), bare);
}

function decoded(url) {
  try {
    return decodeURI(url);
  } catch {
    return url;
  }
}

// A pasted short link may lack its scheme, or have a query.
function isShortLink(word, link) {
  const pasted = decoded(word).replace(/\/?([?#].*)?$/, "");
  return pasted.includes("/") && normalise(decoded(link.shortUrl)).endsWith(normalise(pasted));
}

/** Reports whether a link holds every word of q, and has every tag. */
export function matches(link, { q = "", tags = [] }) {
  const text = normalise([link.slug, link.title, link.destination, decoded(link.destination), ...link.tags].join(" "));
  return q.split(/\s+/).every((word) => text.includes(normalise(word)) || isShortLink(word, link)) && tags.every((tag) => link.tags.includes(tag.toLowerCase()));
}
