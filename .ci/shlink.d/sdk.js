// Calls every method of Shlink's SDK, each on the next node. The SDK checks no answer, so this checks their shapes.
// node/e2e/shlink runs it: node sdk.js ADMIN_TOKEN NODE_URL...

import assert from "node:assert/strict";
import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";

const [adminToken, ...nodes] = process.argv.slice(2);
let calls = 0;
const nextNode = () => nodes[calls++ % nodes.length];

// send is fetch as if every host's name led to the cluster. It follows no redirect.
function send(url, { method, body, headers } = {}) {
  const { host, pathname, search } = new URL(url);
  return new Promise((resolve, reject) => {
    request(nextNode() + pathname + search, { method, headers: { ...headers, host } }, async (answer) => {
      const bytes = await buffer(answer);
      resolve(new Response(bytes.length > 0 ? bytes : null, { status: answer.statusCode, headers: answer.headers }));
    }).on("error", reject).end(body);
  });
}

const base = "http://short.test";
const brand = "brand.test";
const called = new Set();
const clientWith = (apiKey) => new ShlinkApiClient(new FetchHttpClient(send), { baseUrl: base, apiKey });
const sdk = clientWith(adminToken);
const api = new Proxy({}, { get: (_, method) => { called.add(method); return sdk[method].bind(sdk); } });

const firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0";
const iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
const iPad = iPhone.replace("iPhone; CPU iPhone", "iPad; CPU");
const crawler = "Mozilla/5.0 (compatible; Googlebot/2.1)";

const visit = (url, headers) => send(url, { headers: { "user-agent": firefox, ...headers } });
const target = async (url, headers) => (await visit(url, headers)).headers.get("location");
const summary = (nonBots, bots) => ({ total: nonBots + bots, nonBots, bots });
const codes = async (query) => (await api.listShortUrls({ itemsPerPage: -1, ...query })).data.map((link) => link.shortCode);
const isoDate = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00$/;

// becomes waits for what reaches the nodes a moment after a write or a visit.
async function becomes(read, want) {
  for (const deadline = Date.now() + 60_000; ; await sleep(100)) {
    try {
      for (let i = 0; i < nodes.length; i++) assert.deepEqual(await read(), want);
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

async function fails(call, status, name, extras = {}) {
  const { title, detail, ...rest } = await call.then((answer) => assert.fail(`got ${JSON.stringify(answer)}`), (problem) => problem);
  assert.deepEqual(rest, { type: `https://shlink.io/api/error/${name}`, status, ...extras }, JSON.stringify({ detail, ...rest }));
  assert.ok(title && detail);
  return detail;
}
const invalid = (call, field) => fails(call, 400, "invalid-data", { invalidElements: [field] });

test("health, keys and Mercure", async () => {
  const { links, ...health } = await api.health();
  assert.deepEqual(health, { status: "pass", version: "5.1.0" });
  assert.deepEqual(Object.keys(links), ["about", "project"]);
  await fails(api.mercureInfo(), 501, "mercure-not-configured");
  await fails(clientWith("wrong").listTags(), 401, "invalid-api-key");
  await fails(clientWith("").listTags(), 401, "missing-authentication", { expectedHeaders: ["X-Api-Key"] });
});

test("a link's life", async () => {
  const link = await api.createShortUrl({ longUrl: "https://example.com/a?x=1&y=2", tags: ["zoo", "ant"] });
  const { shortCode, dateCreated } = link;
  assert.match(dateCreated, isoDate);
  assert.deepEqual(link, {
    shortCode, shortUrl: `${base}/${shortCode}`, longUrl: "https://example.com/a?x=1&y=2", dateCreated, visitsSummary: summary(0, 0),
    tags: ["ant", "zoo"], meta: { validSince: null, validUntil: null, maxVisits: null },
    domain: null, title: null, crawlable: true, forwardQuery: true, hasRedirectRules: false,
  });
  assert.deepEqual(await api.getShortUrl(link), link);
  assert.deepEqual(await api.listShortUrls(), {
    data: [link], pagination: { currentPage: 1, pagesCount: 1, itemsPerPage: 10, itemsInCurrentPage: 1, totalItems: 1 },
  });
  const head = () => send(`${link.shortUrl}?x=9`, { method: "HEAD" }).then((answer) => answer.headers.get("location") ?? answer.status);
  assert.equal(await head(), "https://example.com/a?y=2&x=9");

  const meta = { validSince: "2020-01-01T08:00:00+00:00", validUntil: "2090-01-01T00:00:00+00:00", maxVisits: 5 };
  assert.deepEqual(
    await api.updateShortUrl(link, { ...meta, validSince: "2020-01-01T09:00:00+01:00", title: "é".repeat(600), tags: [], forwardQuery: false }),
    { ...link, meta, title: "é".repeat(512), tags: [], forwardQuery: false });
  assert.deepEqual(
    await api.updateShortUrl(link, { longUrl: "https://example.com/b", title: null, validSince: null, validUntil: null, maxVisits: null }),
    { ...link, longUrl: "https://example.com/b", tags: [], forwardQuery: false });
  await becomes(head, "https://example.com/b");
  assert.equal((await api.updateShortUrl(link, { validUntil: "2020-01-01T00:00:00Z", title: "Off" })).title, "Off");
  await becomes(head, 410);

  await api.deleteShortUrl(link);
  await fails(api.getShortUrl(link), 404, "short-url-not-found", { shortCode });
  await fails(api.deleteShortUrl({ shortCode: "none", domain: "none.test" }), 404, "short-url-not-found", { shortCode: "none", domain: "none.test" });
});

test("slugs, findIfExists and refusals", async () => {
  const longUrl = "https://example.com/found";
  const custom = await api.createShortUrl({ longUrl, customSlug: "my slug", tags: ["kept"] });
  assert.equal(custom.shortCode, "my-slug");
  await fails(api.createShortUrl({ longUrl, customSlug: "my-slug" }), 400, "non-unique-slug", { customSlug: "my-slug" });
  for (const same of [{}, { customSlug: "my-slug" }, { tags: ["kept"] }]) {
    assert.deepEqual(await api.createShortUrl({ longUrl, findIfExists: true, ...same }), custom);
  }
  await fails(api.createShortUrl({ longUrl: `${longUrl}2`, customSlug: "my-slug", findIfExists: true }), 400, "non-unique-slug", { customSlug: "my-slug" });
  const racers = await Promise.all([1, 2, 3].map(() => api.createShortUrl({ longUrl, findIfExists: true, tags: ["other"] })));
  assert.equal(new Set([custom, ...racers].map((link) => link.shortCode)).size, 2);

  assert.match((await api.createShortUrl({ longUrl, shortCodeLength: 12 })).shortCode, /^\w{12}$/);
  assert.match((await api.createShortUrl({ longUrl, pathPrefix: "p/" })).shortCode, /^p\/\w{5}$/);
  const nested = await api.createShortUrl({ longUrl, pathPrefix: "de/", customSlug: "katalog" });
  assert.equal((await api.updateShortUrl({ shortCode: "de/katalog" }, { title: "Katalog" })).shortUrl, `${base}/de/katalog`);
  assert.deepEqual((await api.getShortUrlRedirectRules(nested)).redirectRules, []);

  await invalid(api.createShortUrl({}), "longUrl");
  for (const [field, value] of Object.entries({
    longUrl: "javascript:alert(1)", customSlug: "a?b", validUntil: "soon", maxVisits: -1, shortCodeLength: 3, domain: "none.test", pathPrefix: "a#",
  })) {
    await invalid(api.createShortUrl({ longUrl, [field]: value }), field);
  }
  for (const shortCode of await codes()) await api.deleteShortUrl({ shortCode });
  assert.deepEqual(await codes(), []);
});

test("domains", async () => {
  const none = { baseUrlRedirect: null, regular404Redirect: null, invalidShortUrlRedirect: null };
  const redirects = { ...none, baseUrlRedirect: "https://example.com/home", invalidShortUrlRedirect: "https://example.com/lost" };
  assert.deepEqual(await api.editDomainRedirects({ domain: brand, ...redirects }), redirects);
  const defaults = await api.editDomainRedirects({ domain: "short.test", baseUrlRedirect: "https://example.com/" });
  assert.deepEqual(await api.listDomains(), {
    data: [{ domain: "short.test", isDefault: true, redirects: { ...none, baseUrlRedirect: "https://example.com/" } }, { domain: brand, isDefault: false, redirects }],
    defaultRedirects: defaults,
  });
  await becomes(() => target(`http://${brand}/`), redirects.baseUrlRedirect);
  await becomes(() => target(`http://${brand}/lost`, { "user-agent": crawler }), redirects.invalidShortUrlRedirect);
  await invalid(api.editDomainRedirects({ domain: brand, regular404Redirect: "https://example.com/404" }), "regular404Redirect");
  assert.deepEqual(await api.editDomainRedirects({ domain: brand, invalidShortUrlRedirect: null }), { ...none, baseUrlRedirect: redirects.baseUrlRedirect });
  assert.equal((await api.health({ domain: brand })).status, "pass");
});

test("redirect rules", async () => {
  const link = await api.createShortUrl({ longUrl: "https://example.com/else", customSlug: "rules" });
  await api.updateShortUrl(link, { forwardQuery: false });
  const condition = (type, matchValue = null, matchKey = null) => ({ type, matchKey, matchValue });
  const cases = [ // conditions, and a visit that meets them alone
    [[condition("device", "ios"), condition("language", "de")], "", { "user-agent": iPhone, "accept-language": "de-AT" }],
    [[condition("device", "mobile")], "", { "user-agent": iPad }],
    [[condition("query-param", "qr", "src")], "?src=qr"],
    [[condition("valueless-query-param", null, "raw")], "?raw"],
    [[condition("any-value-query-param", null, "raw")], "?raw=1"],
    [[condition("geolocation-country-code", "NZ")], "", { "x-country": "NZ" }],
    [[condition("ip-address", "192.0.2.7")], "", { "x-forwarded-for": "192.0.2.7" }],
    [[condition("ip-address", "198.51.100.0/24")], "", { "x-forwarded-for": "198.51.100.9" }],
    [[condition("browser", "safari"), condition("after-date", "2020-01-01T00:00:00+00:00"), condition("before-date", "2090-01-01T00:00:00+00:00")], "",
      { "user-agent": "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Safari/605.1.15" }],
  ];
  const redirectRules = cases.map(([conditions], i) => ({ longUrl: `https://example.com/${i}`, priority: i + 1, conditions }));
  assert.deepEqual(await api.setShortUrlRedirectRules(link, { redirectRules }), { defaultLongUrl: link.longUrl, redirectRules });
  assert.deepEqual(await api.getShortUrlRedirectRules(link), { defaultLongUrl: link.longUrl, redirectRules });
  assert.equal((await api.getShortUrl(link)).hasRedirectRules, true);
  for (const [i, [, query, headers]] of cases.entries()) await becomes(() => target(link.shortUrl + query, headers), redirectRules[i].longUrl);
  assert.equal(await target(link.shortUrl), link.longUrl);

  const set = (...conditions) => api.setShortUrlRedirectRules(link, { redirectRules: [{ longUrl: link.longUrl, conditions }] });
  assert.match(await invalid(set(condition("geolocation-city-name", "Oslo")), "redirectRules"), /not their city/);
  await invalid(set(condition("language", "no such tongue")), "redirectRules");
  assert.deepEqual((await api.getShortUrlRedirectRules(link)).redirectRules, redirectRules);
  assert.deepEqual((await api.setShortUrlRedirectRules(link, { redirectRules: [] })).redirectRules, []);
  await api.deleteShortUrl(link);
});

const a = { shortCode: "a" };
const b = { shortCode: "b" };
const c = { shortCode: "c", domain: brand };

test("visits", async () => {
  await api.createShortUrl({ customSlug: "b", longUrl: "https://example.com/1", title: "Zebra", tags: ["red", "big"] });
  await api.createShortUrl({ customSlug: "c", longUrl: "https://example.com/2", title: "apple", tags: ["red"], domain: brand, maxVisits: 1 });
  await api.createShortUrl({ customSlug: "a", longUrl: "https://example.com/3", title: "Mango", tags: ["big"] });
  await api.createShortUrl({ customSlug: "d", longUrl: "https://example.com/4", title: "Old", validUntil: "2020-01-01T00:00:00Z" });
  await api.deleteOrphanVisits();

  await visit(`${base}/a?utm_source=mail`, { referer: "https://news.example/story", "x-country": "DE" });
  for (let i = 0; i < 4; i++) await visit(`${base}/a`, { "user-agent": crawler });
  await visit(`${base}/b`);
  await visit(`${base}/b`);
  const pixel = await visit(`${base}/b/track`);
  assert.deepEqual([pixel.status, pixel.headers.get("content-type")], [200, "image/gif"]);
  await visit(`http://${brand}/c`);
  await visit(`${base}/missing`);
  await visit(`http://${brand}/missing/too`);
  await becomes(() => api.getVisitsOverview(), { nonOrphanVisits: summary(5, 4), orphanVisits: summary(2, 0) });
  assert.deepEqual((await api.getShortUrl(a)).visitsSummary, summary(1, 4));

  const { data: [{ date, userAgent, ...row }], pagination } = await api.getShortUrlVisits(a, { excludeBots: true });
  assert.match(date, isoDate);
  assert.match(userAgent, /Linux.*Firefox/);
  assert.deepEqual(row, {
    referer: "https://news.example/", potentialBot: false, visitedUrl: `${base}/a?utm_source=mail`, redirectUrl: "https://example.com/3",
    visitLocation: { countryCode: "DE", countryName: "Germany", regionName: "", cityName: "", latitude: 0, longitude: 0, timezone: "", isEmpty: false },
  });
  assert.deepEqual(pagination, { currentPage: 1, pagesCount: 1, itemsPerPage: 1, itemsInCurrentPage: 1, totalItems: 1 });

  const total = async (list) => { const { data, pagination: { totalItems } } = await list; assert.equal(data.length, totalItems); return totalItems; };
  const now = new Date().toISOString();
  assert.deepEqual(await Promise.all([
    api.getShortUrlVisits(a), api.getShortUrlVisits(c), api.getShortUrlVisits(b, { startDate: "2020-01-01T00:00:00+02:00", endDate: now }),
    api.getShortUrlVisits(b, { endDate: "2020-01-01T00:00:00Z" }), api.getShortUrlVisits(b, { startDate: "2090-01-01T00:00:00Z" }),
    api.getTagVisits("red"), api.getTagVisits("red", { domain: "DEFAULT" }), api.getDomainVisits(brand), api.getDomainVisits("DEFAULT"),
    api.getNonOrphanVisits(), api.getNonOrphanVisits({ domain: brand }),
    api.getOrphanVisits(), api.getOrphanVisits({ type: "regular_404" }), api.getOrphanVisits({ domain: "DEFAULT" }), api.getOrphanVisits({ type: "base_url" }),
  ].map(total)), [5, 1, 3, 0, 0, 4, 3, 1, 8, 9, 1, 2, 1, 1, 0]);
  const pages = await Promise.all([1, 2, 3].map((page) => api.getNonOrphanVisits({ page, itemsPerPage: 4 })));
  assert.deepEqual(pages.flatMap((page) => page.data), (await api.getNonOrphanVisits()).data);
  assert.deepEqual(pages[2].pagination, { currentPage: 3, pagesCount: 3, itemsPerPage: 4, itemsInCurrentPage: 1, totalItems: 9 });
  const [orphan] = (await api.getOrphanVisits({ type: "invalid_short_url" })).data;
  assert.deepEqual(orphan, {
    referer: "", date: orphan.date, userAgent: "", potentialBot: false, visitedUrl: `${base}/missing`, redirectUrl: null, visitLocation: null, type: "invalid_short_url",
  });
  await fails(api.getTagVisits("none"), 404, "tag-not-found", { tag: "none" });
  await fails(api.getDomainVisits("none.test"), 404, "domain-not-found", { authority: "none.test" });
  await invalid(api.getShortUrlVisits(a, { startDate: "soon" }), "startDate");
});

test("every order and filter", async () => {
  for (const [field, ascending] of Object.entries({ dateCreated: "bcad", shortCode: "abcd", longUrl: "bcad", title: "cadb", visits: "dcba" })) {
    assert.deepEqual(await codes({ orderBy: { field, dir: "ASC" } }), [...ascending], field);
    assert.deepEqual(await codes({ orderBy: { field, dir: "DESC" } }), [...ascending].reverse(), field);
  }
  assert.deepEqual(await codes({ orderBy: { field: "nonBotVisits", dir: "DESC" } }), [..."bacd"]);
  assert.deepEqual(await codes({ orderBy: { field: "nonBotVisits", dir: "ASC" } }), [..."dacb"]);
  const { dateCreated: first } = await api.getShortUrl(b);
  const { dateCreated: last } = await api.getShortUrl({ shortCode: "d" });
  for (const [want, query] of [
    ["dacb", {}], ["a", { searchTerm: "ANG" }], ["c", { searchTerm: "brand." }], ["c", { domain: brand }], ["dab", { domain: "DEFAULT" }],
    ["cb", { tags: ["red"] }], ["acb", { tags: ["red", "big"] }], ["b", { tags: ["red", "big"], tagsMode: "all" }],
    ["d", { excludeTags: ["red", "big"] }], ["dac", { excludeTags: ["red", "big"], excludeTagsMode: "all" }],
    ["dacb", { startDate: first, endDate: last }], ["", { startDate: "2090-01-01T00:00:00Z" }], ["", { endDate: "2020-01-01T00:00:00Z" }],
    ["dab", { excludeMaxVisitsReached: true }], ["acb", { excludePastValidUntil: true }], ["", { apiKeyName: "none" }],
  ]) {
    const { data, pagination } = await api.listShortUrls(query);
    assert.deepEqual([data.map((link) => link.shortCode).join(""), pagination.totalItems], [want, want.length], JSON.stringify(query));
  }
  await invalid(api.listShortUrls({ orderBy: { field: "luck", dir: "ASC" } }), "orderBy");
  await invalid(api.listShortUrls({ page: "0" }), "page");
});

test("tags", async () => {
  const pagination = { currentPage: 1, pagesCount: 1, itemsPerPage: 2, itemsInCurrentPage: 2, totalItems: 2 };
  assert.deepEqual(await api.listTags(), { data: ["big", "red"], pagination });
  assert.deepEqual(await api.tagsStats(), {
    data: [{ tag: "big", shortUrlsCount: 2, visitsSummary: summary(4, 4) }, { tag: "red", shortUrlsCount: 2, visitsSummary: summary(4, 0) }], pagination,
  });
  await fails(api.editTag({ oldName: "red", newName: "big" }), 409, "tag-conflict", { oldName: "red", newName: "big" });
  await fails(api.editTag({ oldName: "none", newName: "some" }), 404, "tag-not-found", { tag: "none" });
  await api.editTag({ oldName: "red", newName: "a/b" });
  assert.deepEqual((await api.getShortUrl(b)).tags, ["a/b", "big"]);
  assert.equal((await api.getTagVisits("a/b")).data.length, 4);
  await api.deleteTags(["a/b", "none"]);
  assert.deepEqual((await api.listTags()).data, ["big"]);
});

test("deleting visits", async () => {
  assert.deepEqual(await api.deleteShortUrlVisits(a), { deletedVisits: 5 });
  assert.deepEqual(await api.deleteOrphanVisits(), { deletedVisits: 2 });
  assert.deepEqual(await api.getVisitsOverview(), { nonOrphanVisits: summary(4, 0), orphanVisits: summary(0, 0) });
  for (const path of ["a", "a", "a", "gone", "gone", "gone"]) await visit(`${base}/${path}`);
  await becomes(() => api.getVisitsOverview(), { nonOrphanVisits: summary(7, 0), orphanVisits: summary(3, 0) });
  assert.equal((await api.getShortUrlVisits(a)).data.length, 3);
});

test("no method was left out", () => {
  assert.deepEqual(Object.getOwnPropertyNames(ShlinkApiClient.prototype).filter((name) => name !== "constructor" && !called.has(name)), []);
});
