// Mounts Shlink's web component as its web client does. The test's /server.js sets SERVER to a baseUrl and an apiKey.

import "./page.css";
import { createElement } from "react";
import { createRoot } from "react-dom/client";
import { ShlinkWebComponent } from "@shlinkio/shlink-web-component";
import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";

const apiClient = new ShlinkApiClient(new FetchHttpClient(), window.SERVER);
const { version } = await apiClient.health();
createRoot(document.getElementById("root")).render(createElement(ShlinkWebComponent, { apiClient, serverVersion: version }));
