import { withQuery } from "./address.js";
import { showAlert } from "./alerts.js";
import { call, exchange } from "./api.js";
import { ask } from "./ask.js";
import { domainsPath, inheritField, pageOfDomain, readTeams, teamsField, urlFields, urlNames } from "./domain-fields.js";
import { $, h, icon } from "./dom.js";
import { input, required, textarea } from "./fields.js";
import { refusal } from "./form.js";
import { button, panel, section } from "./panel.js";
import { messageOf } from "./problem.js";
import { notice } from "./states.js";
import { rowButton, table } from "./table.js";
import { date, number, t } from "./text.js";

const host = decodeURIComponent(location.pathname.split("/")[3]);
const isDefault = host === "default";
const pathOf = (name) => `${domainsPath}/${encodeURIComponent(name)}`;
const maxFileBytes = 32 << 10;
const usualFiles = `robots.txt favicon.ico favicon.svg sitemap.xml apple-touch-icon.png manifest.webmanifest
  .well-known/apple-app-site-association .well-known/assetlinks.json .well-known/security.txt`.split(/\s+/);

const filePath = (name) => `${pathOf(host)}/files/${name.split("/").map(encodeURIComponent).join("/")}`;

// Only what was changed is sent, so that another admin's changes to the rest survive.
function changes(domain, fields) {
  const now = Object.fromEntries(urlNames.map((name) => [name, fields[name].value.trim()]));
  if (!isDefault) Object.assign(now, { inherit: fields.inherit.checked, teams: readTeams(fields) });
  return Object.fromEntries(Object.entries(now).filter(([name, value]) => String(value) !== String(domain[name] ?? "")));
}

const askToEdit = (domain) =>
  ask("domain.edit", {
    fields: [urlFields(domain), !isDefault && [inheritField(domain.inherit), teamsField(domain.teams ?? [])]],
    send: (fields) => Object.keys(changes(domain, fields)).length > 0 && call("PATCH", pathOf(host), { body: changes(domain, fields) }),
  });

const askForAlias = () =>
  ask("domain.addAlias", {
    fields: [input("host", "domains.host", { inputmode: "url" })],
    send: (fields) => call("POST", domainsPath, { body: { host: required(fields.host), aliasOf: host } }),
  });

const askToDelete = (kind, name, done) => ask(kind, { name, danger: true, send: () => call("DELETE", pathOf(name)), done });

function putFile({ path, file, text }) {
  const name = required(path).replace(/^\/+/, "");
  // The browser would resolve the dots, and send the file to another route.
  if (name.split("/").some((segment) => /^\.{1,2}$/.test(segment))) throw refusal(path, "problem.path_invalid");
  const content = file.files[0] ?? new Blob([text.value]);
  if (content.size === 0) throw refusal(file, "domain.noContent");
  if (content.size > maxFileBytes) throw refusal(file.files[0] ? file : text, "domain.tooLarge");
  return call("PUT", filePath(name), { file: content });
}

function askForFile(name, text) {
  const dialog = ask("domain.putFile", {
    fields: [
      input("path", "domain.path", { value: name, list: "usual-files" }),
      h("datalist", { id: "usual-files" }, usualFiles.map((value) => h("option", { value }))),
      input("file", "domain.upload", { type: "file" }),
      textarea("text", "domain.content", text),
    ],
    send: putFile,
  });
  const fields = $("form", dialog).elements;
  fields.file.onchange = ({ target: { files: [chosen] } }) => {
    fields.text.parentElement.hidden = Boolean(chosen);
    fields.path.value ||= usualFiles.find((usual) => usual.split("/").pop() === chosen?.name) ?? "";
  };
}

async function askToReplace(file) {
  const fileType = "application/octet-stream";
  try {
    const text = /^text\/|json|xml/.test(file.contentType) ? await (await exchange("GET", filePath(file.path), { fileType })).blob.text() : "";
    if (!$("dialog[open]")) askForFile(file.path, text);
  } catch (problem) {
    showAlert(messageOf(problem), t("action.retry"), () => askToReplace(file));
  }
}

const askToDeleteFile = ({ path }) => ask("domain.deleteFile", { name: path, danger: true, send: () => call("DELETE", filePath(path)) });

function optionRows(domain) {
  const { inherit, teams, certificate } = domain;
  return [
    ...urlNames.map((name) => [t(`domains.${name}`), domain[name] || t("domain.ownPage")]),
    !isDefault && [t("domains.inherit"), t(inherit ? "edit.on" : "edit.off")],
    !isDefault && [t("domains.usedBy"), teams?.join(", ") || t("domains.everyone")],
    certificate && [t("domain.certificate"), certificate.expiresAt ? t("link.expires", { when: date(certificate.expiresAt) }) : t("domains.noCertificate")],
  ].filter(Boolean);
}

function draw(domain) {
  const { aliasOf, aliases = [], files = [], certificate } = domain;
  if (aliasOf) location.replace(pageOfDomain(aliasOf));
  $("h1").textContent = isDefault ? t("domains.default") : domain.displayHost;
  const fileRow = (file) => [
    file.path, file.contentType, number(file.size),
    [rowButton("domain.putFile", file.path, () => askToReplace(file)), rowButton("domain.deleteFile", file.path, () => askToDeleteFile(file))],
  ];
  const aliasRow = (alias) => [alias, rowButton("domain.deleteAlias", alias, () => askToDelete("domain.deleteAlias", alias))];
  return h("div", { class: "stack" },
    certificate?.error && notice(h("span", {}, t("domain.certificateFailed"), " ", h("span", { lang: "en" }, certificate.error))),
    section("domain.options", button("domain.edit.heading", () => askToEdit(domain), "", "edit"), table(["settings.setting", "settings.value"], optionRows(domain))),
    !isDefault && section("domains.aliases", button("domain.addAlias.heading", askForAlias, "", "plus"), aliases?.length > 0 && table(["domains.host"], aliases.map(aliasRow))),
    section("domain.files", button("domain.addFile", () => askForFile(), "", "plus"), files?.length > 0 && table(["domain.path", "domain.type", "domain.size"], files.map(fileRow))));
}

document.title = `${isDefault ? t("domains.default") : host} · slugring`;
panel({
  audience: "admin",
  missing: "domain.missing",
  load: () => call("GET", pathOf(host)),
  draw,
  actions: (domain) => [
    h("a", { class: "button", href: withQuery("/app/links", { domain: isDefault ? host : domain.host }) }, icon("link"), t("nav.links")),
    !isDefault && button("domain.delete.submit", () => askToDelete("domain.delete", host, () => location.replace("/app/domains")), "", "delete"),
  ],
});
