import { call } from "./api.js";
import { ask, showSecret } from "./ask.js";
import { h, toast } from "./dom.js";
import { checkbox, input, required } from "./fields.js";
import { button, panel } from "./panel.js";
import { messageOf } from "./problem.js";
import { isAdmin } from "./roles.js";
import { notice, state } from "./states.js";
import { badge, minute, rowButton, table } from "./table.js";
import { number, t } from "./text.js";

const path = "/api/v1/webhooks";
const eventTypes = ["created", "updated", "deleted", "clicked", "viral"].map((what) => `link.${what}`);
const refreshMs = 5000;
// A node waits 15 s for the receiver of a test.
const testTimeoutMs = 30_000;

// What the last test of each webhook came to, by its id.
const trials = new Map();

// The rest of a URL is often a secret.
const nameOf = ({ description, url }) => description || URL.parse(url)?.host || url;
const reveal = (webhook) => showSecret("webhooks.secret", nameOf(webhook), webhook.secret);

const fields = ({ url = "", description = "", events = [] }) => [
  input("url", "webhooks.url", { value: url, inputmode: "url", maxlength: 2048, placeholder: "https://" }),
  input("description", "webhooks.description", { value: description, maxlength: 200, autocapitalize: "sentences" }),
  h("fieldset", { class: "choices" },
    h("legend", {}, t("webhooks.events")),
    eventTypes.map((type) => checkbox(type, `webhooks.event.${type}`, events.includes(type)))),
];

const bodyOf = (elements) => ({
  url: required(elements.url), description: elements.description.value, events: eventTypes.filter((type) => elements[type].checked),
});

const askToCreate = () => ask("webhooks.create", { fields: fields({}), send: (elements) => call("POST", path, { body: bodyOf(elements) }), done: reveal });

const askToEdit = (webhook) => ask("webhooks.edit", {
  name: nameOf(webhook),
  fields: [fields(webhook), checkbox("paused", "webhooks.pause", webhook.paused)],
  send: (elements) => call("PATCH", `${path}/${webhook.id}`, { body: { ...bodyOf(elements), paused: elements.paused.checked } }),
});

const askToRotate = (webhook) => ask("webhooks.rotate", { name: nameOf(webhook), send: () => call("POST", `${path}/${webhook.id}/rotate`), done: reveal });

const askToDelete = (webhook) => ask("webhooks.delete", { name: nameOf(webhook), danger: true, send: () => call("DELETE", `${path}/${webhook.id}`) });

async function test({ id }, control) {
  if (trials.get(id)?.running) return;
  trials.set(id, { running: true, text: t("webhooks.test.running") });
  reload();
  let text;
  try {
    const trial = await call("POST", `${path}/${id}/test`, { timeoutMs: testTimeoutMs, quiet: true, isWrite: false });
    text = trial.delivered ? t("webhooks.test.passed", { status: trial.status, time: number(trial.milliseconds) }) : t("webhooks.test.failed", { reason: trial.error });
  } catch (problem) {
    text = messageOf(problem);
  }
  trials.set(id, { text });
  toast(text, control);
  reload();
}

function stateOf({ id, paused, failing, lastError, lastErrorAt }) {
  return [
    paused ? badge(t("webhooks.paused"), "warning") : failing ? badge(t("webhooks.failing"), "bad") : badge(t("webhooks.active"), "good"),
    lastError && h("p", { class: "hint last-error" }, t("webhooks.lastError"), " ", minute(lastErrorAt), `: ${lastError}`),
    trials.has(id) && h("p", { class: "hint trial" }, trials.get(id).text),
  ];
}

function cells(webhook) {
  const action = (kind, onclick, symbol) => Object.assign(rowButton(`webhooks.${kind}`, nameOf(webhook), onclick, symbol), { id: `${kind}-${webhook.id}` });
  return [
    [h("bdi", {}, nameOf(webhook)), h("p", { class: "hint" }, webhook.events.join(", "))],
    stateOf(webhook),
    h("span", { class: "backlog" }, number(webhook.backlog)),
    [number(webhook.delivered), webhook.dropped > 0 && [" ", badge(t("webhooks.dropped", { count: number(webhook.dropped) }), "bad")]],
    [
      action("edit", () => askToEdit(webhook), "edit"), action("rotate", () => askToRotate(webhook), "key"),
      action("delete", () => askToDelete(webhook), "delete"), action("test", (event) => test(webhook, event.currentTarget)),
    ],
  ];
}

const draw = ({ webhooks }) =>
  h("div", { class: "stack" },
    webhooks.some(({ partial }) => partial) && notice(t("webhooks.partial")),
    webhooks.length
      ? h("div", { class: "card flush" }, table(["webhooks.receiver", "list.state", "webhooks.backlog", "webhooks.delivered"], webhooks.map(cells)))
      : state("arrow", "webhooks.empty"));

// What is on the page, or null while nothing is.
let drawn = null;

const reload = panel({
  audience: "admin",
  load() {
    drawn = null;
    return call("GET", path);
  },
  draw(list) {
    drawn = JSON.stringify(list);
    return draw(list);
  },
  actions: () => [button("webhooks.create.heading", askToCreate, "primary", "plus")],
});

// A redraw would lose the button that an open dialog returns the focus to.
const isWatched = () => drawn && isAdmin() && !document.hidden && !document.querySelector("dialog[open]");

async function watch() {
  // A failure differs too, and the reload then shows it.
  if (isWatched() && JSON.stringify(await call("GET", path, { quiet: true }).catch(() => null)) !== drawn && isWatched()) await reload();
  setTimeout(watch, refreshMs);
}

setTimeout(watch, refreshMs);
