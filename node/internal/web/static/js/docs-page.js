import { call } from "./api.js";
import { $, h } from "./dom.js";
import { flattened, operations, resolved, sample, typeName } from "./openapi.js";
import "./shell.js";
import { failure, loading } from "./states.js";
import { t } from "./text.js";

// An operation is in the first group whose pattern its path matches.
const groups = [
  ["links", /^\/(api\/v1\/links(\/\{slug\}(\/qr\.\w+)?)?|\{slug\})$/],
  ["statistics", /\/(stats|top)$/],
  ["data", /^\/api\/v1\/(batch|export|backup|restore|import)/],
  ["admin", /^\/api\/v1\/(cluster|keys|blocklist)/],
  ["compatibility", /^\/(shorten|api|api\/v1\/(urls|shortlink))$/],
  ["service", /./],
];
const tones = { GET: "good", POST: "warning", PUT: "warning", PATCH: "warning", DELETE: "bad" };

// The document's own words are English, with `code` in backticks.
const prose = (text = "") => h("span", { lang: "en" }, text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part)));

const member = (name, { required, description, schema }, nested) =>
  h("div", {},
    h("dt", {}, h("code", {}, name), required && h("span", { class: "badge warning" }, t("docs.required"))),
    h("dd", {},
      schema && h("span", { class: "muted" }, typeName(schema), schema.default !== undefined && `, ${t("docs.default", { value: schema.default })}`, description && " · "),
      prose(description)),
    nested);

// Only in a request does "required" ask something of the reader.
function members(given, inRequest = false) {
  const schema = flattened(given?.items ?? given);
  const rows = Object.entries(schema.properties).map(([name, property]) => {
    const required = inRequest && schema.required.includes(name);
    return member(name, { required, description: flattened(property).description, schema: property }, members(property, inRequest));
  });
  return rows.length > 0 && h("dl", { class: "members" }, rows);
}

const jsonOf = (content = {}) => content["application/json"];
const needsToken = ({ security = [] }) => security.length > 0 && security.every((way) => Object.keys(way).length > 0);

function curl(operation) {
  const { method, path, requestBody, parameters } = operation;
  const query = parameters.filter((parameter) => parameter.in === "query" && parameter.required).map(({ name }) => `${name}=${name.toUpperCase()}`);
  const url = location.origin + path.replace(/\{(\w+)\}/g, (_, name) => name.toUpperCase()) + (query.length ? `?${query.join("&")}` : "");
  const json = jsonOf(requestBody?.content);
  return [
    `curl ${method === "GET" ? "" : `-X ${method} `}'${url}'`,
    needsToken(operation) && '-H "Authorization: Bearer $TOKEN"',
    json ? `-d '${JSON.stringify(json.example ?? sample(json.schema))}'` : requestBody && "--data-binary @FILE",
  ].filter(Boolean).join(" \\\n  ");
}

function operationView(operation) {
  const { method, path, parameters, requestBody, responses } = operation;
  const part = (key, ...content) => [h("h3", {}, t(key)), content];
  const anchor = operation.operationId;
  return h("details", { class: "operation", id: anchor, open: location.hash === `#${anchor}` && "" },
    h("summary", {},
      h("span", { class: `badge method ${tones[method]}` }, method),
      h("code", {}, path),
      h("span", { class: "purpose" }, prose(operation.summary))),
    h("div", {},
      operation.description && h("p", {}, prose(operation.description)),
      h("pre", {}, curl(operation)),
      parameters.length > 0 && part("docs.parameters", h("dl", { class: "members" }, parameters.map((parameter) => member(parameter.name, parameter)))),
      requestBody && part("docs.body", requestBody.description && h("p", {}, prose(requestBody.description)), members(jsonOf(requestBody.content)?.schema, true)),
      part("docs.responses", h("dl", { class: "members" }, Object.entries(responses).map(([status, { description, content }]) =>
        member(status === "default" ? t("docs.otherwise") : status, { description }, members(jsonOf(content)?.schema)))))));
}

function draw(document) {
  const all = operations(document);
  const groupOf = ({ path }) => groups.find(([, pattern]) => pattern.test(path))[0];
  return h("div", { class: "stack" },
    h("div", { class: "card start" },
      h("h2", {}, t("docs.start")),
      h("pre", {}, `curl ${location.origin}/api/v1/links -d '{"destination": "https://example.com"}'`),
      h("p", { class: "muted" }, t("docs.tokens"))),
    groups.map(([name]) => {
      const own = all.filter((operation) => groupOf(operation) === name);
      return own.length > 0 && h("section", {}, h("h2", {}, t(`docs.group.${name}`)), h("div", { class: "card operations" }, own.map(operationView)));
    }));
}

async function load() {
  $("#view").replaceChildren(loading());
  try {
    $("#view").replaceChildren(draw(resolved(await call("GET", "/openapi.json"))));
    $(".operation[open]")?.scrollIntoView();
  } catch (problem) {
    $("#view").replaceChildren(failure(problem, load));
  }
}

load();
