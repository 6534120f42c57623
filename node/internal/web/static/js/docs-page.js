import { call } from "./api.js";
import { $, h } from "./dom.js";
import { example, inExampleOrder } from "./examples.js";
import { flattened, operations, resolved, typeName } from "./openapi.js";
import "./shell.js";
import { failure, loading } from "./states.js";
import { hasText, number, t } from "./text.js";

// An operation is in the first group whose pattern its path matches.
const groups = [
  ["links", /^\/(api\/v1\/links(\/\{slug\}(\/.+)?)?|\{slug\})$/],
  ["data", /^\/api\/v1\/(batch|bulk|tags|claim|export|backup|restore|import)/],
  ["access", /^\/api\/v1\/(me|session|sign-in|sso|invitations|users|teams)\b/],
  ["admin", /^\/api\/v1\/(top|stats|cluster|keys|blocklist|settings|audit|domains|webhooks)/],
  ["compatibility", /^\/(shorten|api|api\/v1\/(urls|shortlink))$/],
  ["service", /./],
];
const tones = { GET: "good", POST: "warning", PUT: "warning", PATCH: "warning", DELETE: "bad" };

// The document's own words are English, with `code` in backticks.
const prose = (text = "") => h("span", { lang: "en" }, text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part)));

const limitNames = ["default", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern"];

function traits(given) {
  const schema = flattened(given);
  // typeName shows a range that has both ends.
  const isRange = (name) => /^m..imum$/.test(name) && "minimum" in schema && "maximum" in schema;
  const limits = limitNames.filter((name) => name in schema && !isRange(name));
  return [typeName(given), ...limits.map((name) => t(`docs.${name}`, { value: typeof schema[name] === "number" ? number(schema[name]) : schema[name] }))].join(", ");
}

const member = (name, { required, description, schema, in: place }, nested) =>
  h("div", {},
    h("dt", {},
      h("code", {}, name),
      place && h("span", { class: "badge" }, t(`docs.in.${place}`)),
      required && h("span", { class: "badge warning" }, t("docs.required"))),
    h("dd", {}, schema && h("span", { class: "muted" }, traits(schema), description && " · "), prose(description)),
    nested && h("dd", { class: "nested" }, nested));

// In a request a required member must be sent. In a response it is the others that need a mark.
function members(given, inRequest = false) {
  const schema = flattened(given?.items ?? given);
  const rows = Object.entries(schema.properties).map(([name, property]) => {
    const required = schema.required.includes(name);
    const { description } = flattened(property);
    return member(inRequest || required ? name : `${name}?`, { required: inRequest && required, description, schema: property }, members(property, inRequest));
  });
  const rule = inRequest && schema.description && h("p", { class: "rule" }, prose(schema.description));
  return rows.length > 0 && [rule, h("dl", { class: "members" }, rows)];
}

const jsonOf = (content = {}) => content["application/json"];

const headerList = (headers) =>
  headers && h("dl", { class: "members" }, Object.entries(headers).map(([name, header]) => member(name, { ...header, in: "header", required: false })));
const mediaTypes = (content) => content && h("p", { class: "rule muted" }, Object.keys(content).join(", "));

function operationView(operation) {
  const { method, path, parameters, requestBody, responses } = operation;
  const part = (key, ...content) => [h("h3", {}, t(key)), content];
  const anchor = operation.operationId;
  const access = operation["x-access"];
  const { command, hasPlaceholders, needsBrowser } = example(operation);
  return h("details", { class: "operation", id: anchor, open: location.hash === `#${anchor}` && "" },
    h("summary", {},
      h("span", { class: `badge method ${tones[method]}` }, method),
      h("code", {}, path),
      h("span", { class: "purpose" }, prose(operation.summary), hasText(`docs.${access}`) && h("span", { class: "badge warning" }, t(`docs.${access}`)))),
    h("div", {},
      operation.description && h("p", {}, prose(operation.description)),
      hasText(`docs.access.${access}`) && h("p", { class: "access" }, t(`docs.access.${access}`)),
      !needsBrowser && h("pre", { class: hasPlaceholders && "template" }, command),
      !needsBrowser && hasPlaceholders && h("p", { class: "hint" }, t("docs.placeholders")),
      parameters.length > 0 && part("docs.parameters", h("dl", { class: "members" }, parameters.map((parameter) => member(parameter.name, parameter)))),
      requestBody && part("docs.body", mediaTypes(requestBody.content), requestBody.description && h("p", {}, prose(requestBody.description)), members(jsonOf(requestBody.content)?.schema, true)),
      part("docs.responses", h("dl", { class: "members" }, Object.entries(responses).map(([status, { description, content, headers }]) =>
        member(status === "default" ? t("docs.otherwise") : status, { description },
          [mediaTypes(content), headerList(headers), members(jsonOf(content)?.schema ?? content?.["application/problem+json"]?.schema)]))))));
}

function draw(document) {
  const all = inExampleOrder(operations(document));
  const groupOf = ({ path }) => groups.find(([, pattern]) => pattern.test(path))[0];
  return h("div", { class: "stack" },
    groups.map(([name]) => {
      const own = all.filter((operation) => groupOf(operation) === name);
      return own.length > 0 && h("section", {}, h("h2", {}, t(`docs.group.${name}`)), h("div", { class: "card operations" }, own.map(operationView)));
    }));
}

async function load() {
  $("#view").replaceChildren(loading());
  try {
    $("#view").replaceChildren(draw(resolved(await call("GET", "/openapi.json", { token: null }))));
    $(".operation[open]")?.scrollIntoView();
  } catch (problem) {
    $("#view").replaceChildren(failure(problem, load));
  }
}

load();
