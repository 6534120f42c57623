import { call } from "./api.js";
import { ask } from "./ask.js";
import { h } from "./dom.js";
import { input } from "./fields.js";
import { panel } from "./panel.js";
import { rowButton, table } from "./table.js";
import { hasText, t } from "./text.js";

const path = "/api/v1/settings";
const keyOfSetting = (name) => `settings.name.${name}`;
// A newer node may have a setting that this page has no words for.
const labelOfSetting = (name) => (hasText(keyOfSetting(name)) ? t(keyOfSetting(name)) : name);

const askToChange = (name, value) =>
  ask("settings.change", {
    name: labelOfSetting(name),
    fields: [input(name, hasText(keyOfSetting(name)) ? keyOfSetting(name) : "settings.value", { value })],
    send: (fields) => call("PATCH", path, { body: { [name]: fields[name].value.trim() || null } }),
  });

const row = ([name, value]) => [
  [labelOfSetting(name), hasText(`${keyOfSetting(name)}.hint`) && h("p", { class: "hint" }, t(`${keyOfSetting(name)}.hint`))],
  value ? h("code", { class: "value" }, value) : "–",
  rowButton("settings.change", labelOfSetting(name), () => askToChange(name, value)),
];

panel({
  audience: "admin",
  load: () => call("GET", path),
  draw: (settings) => h("div", { class: "card flush" }, table(["settings.setting", "settings.value"], Object.entries(settings).map(row))),
});
