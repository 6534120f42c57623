import { call } from "./api.js";
import { ask } from "./ask.js";
import { toast } from "./dom.js";
import { required, textarea, words } from "./fields.js";
import { button, listPanel } from "./panel.js";
import { rowButton } from "./table.js";
import { plural } from "./text.js";

const path = "/api/v1/blocklist";

const askToBlock = () =>
  ask("blocklist.add", {
    fields: [textarea("hosts", "blocklist.hosts")],
    send: ({ hosts }) => call("POST", path, { body: { hosts: words(required(hosts).replace(/^\s*#.*$/gm, "")) } }),
    done: ({ hosts }) => toast(plural("blocklist.added", hosts.length)),
  });

const askToUnblock = (host) => ask("blocklist.remove", { name: host, send: () => call("DELETE", `${path}/${encodeURIComponent(host)}`) });

listPanel("blocklist", {
  audience: "admin",
  symbol: "blocked",
  load: async () => ({ items: (await call("GET", path)).hosts }),
  textOf: (host) => host,
  columns: ["blocklist.host"],
  cells: (host) => [host, rowButton("blocklist.remove", host, () => askToUnblock(host))],
  actions: () => [button("blocklist.add.heading", askToBlock, "primary", "plus")],
});
