// Paths are from the repository's root, where ../eslint runs.

import js from "@eslint/js";
import globals from "globals";

const app = "node/internal/web/static/js";

// The first release's modules are not linted. Every other file is, so add nothing here.
const firstRelease = [
  "address", "api", "chart", "cluster-page", "docs-page", "dom", "figures", "form", "home-page", "link-dialogs", "link-page",
  "link-row", "links-page", "openapi", "share", "shell", "states", "statistics", "storage", "text", "top-page",
];

export default [
  { ignores: firstRelease.map((name) => `${app}/${name}.js`) },
  { ignores: [".ci/shlink.d/dist"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-shadow": "error", "no-var": "error", "prefer-const": "error" } },
  { files: [`${app}/**`], languageOptions: { globals: globals.browser } },
  { files: [".ci/shlink.d/page.js"], languageOptions: { globals: globals.browser } },
  { files: [".ci/shlink.d/sdk.js"], languageOptions: { globals: globals.node } },
];
