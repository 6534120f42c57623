// The API page's curl commands. They work one after another, in the order of the table below.

import { sample } from "./openapi.js";

// Each reader has names of their own, since a slug or a key's name can be used only once.
const own = `example-${Math.random().toString(36).slice(2, 8)}`;
const destination = "https://example.com/a/long/address";
const host = "spam.example";

// By operationId. What an entry lacks comes from the schema, or is a placeholder in capitals.
const examples = {
  createLink: { body: { destination, slug: own, tags: ["example"] } },
  getLink: {},
  editLink: { body: { destination: "https://example.com/another/address", title: "An example" } },
  listLinks: { query: { tag: "example" } },
  visit: { options: "-i" },
  getQRCodePNG: { options: "-o qr.png" },
  getQRCodeSVG: { options: "-o qr.svg" },
  getStats: {},
  getLinkHistory: {},
  deleteLink: {},
  createBatch: { body: { links: [{ destination }] } },
  exportLinks: {},
  listTags: {},
  changeLinks: { body: { filter: { tag: "example" }, addTags: ["seen"], dryRun: true } },
  renameTag: { body: { from: "example", to: "sample", dryRun: true } },
  backUp: { options: "-o links.backup" },
  beginRestore: {},
  restoreRecords: {},
  finishRestore: {},
  createTeam: { body: { name: own } },
  deleteTeam: { path: { name: own } },
  getTopLinks: { query: { team: "TEAM" } },
  getCluster: {},
  removeNode: {},
  createKey: { body: { name: own } },
  listKeys: {},
  rotateKey: { path: { name: own } },
  revokeKey: { path: { name: own } },
  blockHosts: { body: { hosts: [host] } },
  listBlockedHosts: {},
  unblockHost: { path: { host } },
  findOrCreate: { body: { url: destination } },
  findLink: { query: { url: destination } },
  getProfile: { path: { profile: "heap" }, options: "-o heap.pprof" },
};

const order = Object.keys(examples);
const rank = ({ operationId }) => (order.includes(operationId) ? order.indexOf(operationId) : order.length);

export const inExampleOrder = (operations) => [...operations].sort((a, b) => rank(a) - rank(b));

/** Returns an operation's command, and whether it has placeholders to fill in. */
export function example(operation) {
  const { method, path, requestBody, parameters, security } = operation;
  const given = examples[operation.operationId] ?? {};
  let hasPlaceholders = false;
  const placeholder = (name) => {
    hasPlaceholders = true;
    return name.toUpperCase();
  };
  const required = parameters.filter((parameter) => parameter.in === "query" && parameter.required);
  const query = String(new URLSearchParams(given.query ?? required.map(({ name }) => [name, placeholder(name)])));
  const filled = path.replace(/\{(\w+)\}/g, (_, name) => ({ slug: operation.operationId in examples ? own : null, ...given.path })[name] ?? placeholder(name));
  const json = requestBody?.content["application/json"];
  const body = json && JSON.stringify(given.body ?? json.example ?? sample(json.schema));
  hasPlaceholders ||= /"[A-Z]+"/.test(body) || /=[A-Z]+$/.test(query);
  const command = [
    ["curl", given.options, method !== "GET" && `-X ${method}`, `'${location.origin}${filled}${query && `?${query}`}'`].filter(Boolean).join(" "),
    // Where a token is optional it is sent too: it then owns the link, and the later commands may edit and list that.
    security && '-H "Authorization: Bearer $TOKEN"',
    json ? `-d '${body}'` : requestBody && `--data-binary @${placeholder("file")}`,
  ].filter(Boolean).join(" \\\n  ");
  // These need a user's cookie, or the provider's pages.
  const needsBrowser = operation["x-access"] === "user" || path.includes("/sso/");
  return { command, hasPlaceholders, needsBrowser };
}
