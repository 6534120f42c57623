// The statistics and the visits on a link's page.

import { linkPath, ownersToken, readStatistics } from "./api.js";
import { $ } from "./dom.js";
import { csvButton } from "./download.js";
import { reportQuery, watchChoice } from "./report-choice.js";
import { live } from "./states.js";
import { statisticsView, steady } from "./statistics.js";
import { t } from "./text.js";
import { visitsSection } from "./visits.js";

const refreshMs = 3000;
let shown, stop;

export function showStatistics(link) {
  stop?.();
  shown = link;
  $("#statistics").hidden = false;
  const query = () => reportQuery(link.createdAt);
  const download = () => csvButton({
    id: "save-csv", label: t("stats.csv"), name: `clicks-${link.slug}`, token: ownersToken(link), path: linkPath(link, "/stats", { ...query(), format: "csv" }),
  });
  stop = live($("#figures"), refreshMs, async () => steady(await readStatistics(link, query())), (stats) => statisticsView(stats, download()));
  $("#visits").replaceChildren(visitsSection(link, query(), Boolean($("#visits [data-open]")), () => showStatistics(link)));
}

export function hideStatistics() {
  stop?.();
  shown = null;
  $("#statistics").hidden = true;
  $("#visits").replaceChildren();
}

watchChoice(() => shown && showStatistics(shown));
