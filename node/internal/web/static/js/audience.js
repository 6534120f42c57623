// What a rule can ask of a visitor, as [value, name] pairs in the reader's language.

import { locale, t } from "./text.js";

const systems = { ios: "iOS", android: "Android", windows: "Windows", macos: "macOS", linux: "Linux", chromeos: "ChromeOS" };
const browsers = {
  chrome: "Chrome", safari: "Safari", firefox: "Firefox", edge: "Edge", opera: "Opera", samsung: "Samsung Internet",
  facebook: "Facebook", instagram: "Instagram", tiktok: "TikTok",
};
const regionalLanguages = ["de-AT", "de-CH", "en-GB", "en-US", "es-ES", "es-MX", "fr-CA", "nl-BE", "pt-BR", "pt-PT", "zh-CN", "zh-TW"];
// Intl names these too, but no visitor comes from them.
const notCountries = ["EU", "EZ", "QO", "UN", "XA", "XB", "ZZ"];

const letters = [..."abcdefghijklmnopqrstuvwxyz"];
const pairs = letters.flatMap((first) => letters.map((second) => first + second));

function named(type, codes) {
  const names = new Intl.DisplayNames(locale, { type, fallback: "none", languageDisplay: "standard" });
  const { compare } = new Intl.Collator(locale);
  return codes.map((code) => [code, names.of(code)]).filter(([, name]) => name).sort((a, b) => compare(a[1], b[1]));
}

// A code that has a successor would show its name twice.
const isCurrent = (tag) => Intl.getCanonicalLocales(tag)[0] === tag;

const makers = {
  system: () => Object.entries(systems),
  device: () => ["mobile", "tablet", "desktop"].map((device) => [device, t(`audience.${device}`)]),
  browser: () => Object.entries(browsers),
  language: () => named("language", [...pairs.filter(isCurrent), "fil", ...regionalLanguages]),
  country: () => named("region", pairs.map((pair) => pair.toUpperCase()).filter((code) => isCurrent(`und-${code}`) && !notCountries.includes(code))),
};
const made = {};

/** kind is system, device, browser, language or country. */
export const choicesOf = (kind) => (made[kind] ??= makers[kind]());

/** The API takes more values than are offered. Such a one is its own name. */
export const nameOf = (kind, value) => choicesOf(kind).find(([known]) => known === value)?.[1] ?? value;
