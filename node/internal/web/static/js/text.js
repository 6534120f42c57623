// Texts from the page's catalogue, and numbers and dates in the reader's locale.

const texts = JSON.parse(document.getElementById("texts").textContent);
const language = document.documentElement.lang;

// The region decides between 25/12 and 12/25, so keep it when the language is the page's.
export const locale = navigator.languages.find((tag) => tag.split("-")[0] === language && /^[a-z\d-]+$/i.test(tag)) ?? language;
export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const hasText = (key) => key in texts;

let rest;

/** Adds the texts that the page left out, and then returns load(), which imports a module that needs them. */
export async function withTexts(load) {
  rest ??= fetch(new URL(`../text/${language}.json`, import.meta.url)).then((response) => (response.ok ? response.json() : Promise.reject(new Error(response.statusText))));
  try {
    Object.assign(texts, await rest);
  } catch (error) {
    rest = null;
    throw error;
  }
  return load();
}

/** Returns a text with its {placeholders} filled. */
export function t(key, values = {}) {
  return texts[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** Returns the form of a text that goes with a count. */
export function plural(key, count) {
  const form = `${key}.${new Intl.PluralRules(locale).select(count)}`;
  return t(hasText(form) ? form : `${key}.other`, { count: number(count) });
}

export const number = (value, options) => value.toLocaleString(locale, options);
export const date = (moment, options = { dateStyle: "medium" }) => new Date(moment).toLocaleString(locale, options);
export const dateTime = (moment) => date(moment, { dateStyle: "medium", timeStyle: "short" });
