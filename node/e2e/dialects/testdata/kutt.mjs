// Calls every method of npm's kutt. Arguments: the folder that has node_modules, the node's port, and a token.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import process from "node:process";

const [packages, port, token] = process.argv.slice(2);
const { Kutt } = createRequire(`${packages}/`)("kutt");
const base = `http://127.0.0.1:${port}`;
const withKey = (key) => new Kutt().set("api", `${base}/api/v2`).set("key", key).set("timeout", 60_000);
const kutt = withKey(token);
const links = kutt.links();

assert.equal(await kutt.health().check(), true);
assert.deepEqual(await kutt.users().info(), { email: "kutt", apikey: token, domains: [] });

const made = await links.create({ target: "https://example.com/a", customurl: "first", description: "First", expire_in: "2 days", password: "secret" });
assert.deepEqual([made.link, made.description, made.password, made.banned, made.visit_count], [`${base}/first`, "First", true, false, 0]);
assert.ok(Math.abs(new Date(made.expire_in) - made.created_at - 2 * 86_400_000) < 60_000);
const shared = await links.create({ target: "https://example.com/b", reuse: true });
assert.deepEqual(await links.create({ target: "https://example.com/b", reuse: true }), shared);
await assert.rejects(links.create({ target: "https://example.com/c", customurl: "first" }), { message: "Custom URL is already in use." });

assert.deepEqual(await links.list(), { total: 2, limit: 10, skip: 0, data: [shared, made] });
assert.deepEqual((await links.list({ skip: 1, limit: 1, all: true })).data, [made]);

const edited = await links.update(made.id, { target: "https://example.com/d", address: "second" });
assert.deepEqual(edited, { ...made, address: "second", link: `${base}/second`, target: "https://example.com/d", updated_at: edited.updated_at });
const stats = await links.stats(made.id);
assert.deepEqual([stats.address, stats.lastDay.views.length, stats.allTime.stats.browser.length], ["second", 24, 7]);

assert.equal(await links.remove(made.id), "Link has been deleted successfully.");
await assert.rejects(links.remove(made.id), { message: "Link was not found." });
await assert.rejects(withKey("not a key").links().list(), { message: "Unauthorized." });
await assert.rejects(kutt.domains().create({ address: "short.test" }), { message: /slugring has links, users and health/ });
await assert.rejects(kutt.domains().remove("short.test"), { message: /slugring has links, users and health/ });
