// Calls every method of npm's yourls. Arguments: the folder that has node_modules, the node's port, and a token.

import assert from "node:assert/strict";
import http from "node:http";
import { createRequire } from "node:module";
import net from "node:net";
import process from "node:process";
import { promisify } from "node:util";

const [packages, port, token] = process.argv.slice(2);
const Yourls = createRequire(`${packages}/`)("yourls");
// The client cannot take a port, so every connection goes to the node, as after a change of DNS.
http.globalAgent.createConnection = () => net.connect(Number(port), "127.0.0.1");

const caller = (client) => (method, ...rest) => promisify(client[method]).apply(client, rest);
const call = caller(new Yourls("http://short.test", token));

const made = await call("shorten", "https://example.com/a?b=c&d=%C3%A4");
assert.equal(made.status, "success");
assert.equal(made.shorturl, `http://short.test/${made.url.keyword}`);
assert.equal((await call("expand", made.shorturl)).longurl, "https://example.com/a?b=c&d=%C3%A4");

assert.equal((await call("vanity", "https://example.com/b", "vanity")).shorturl, "http://short.test/vanity");
assert.equal((await call("vanity", "https://example.com/c", "vanity")).code, "error:keyword");
const { link } = await call("urlstats", "vanity");
assert.deepEqual([link.url, link.clicks], ["https://example.com/b", 0]);
assert.deepEqual((await call("dbstats"))["db-stats"], { total_links: 2, total_clicks: 0 });
assert.deepEqual(Object.values((await call("stats", 5, "last")).links).map(({ shorturl }) => shorturl), ["http://short.test/vanity", made.shorturl]);
assert.equal((await call("expand", "missing")).errorCode, "404");
assert.equal((await caller(new Yourls("http://short.test", "0000000000"))("dbstats")).message, "Please log in");
