import { withQuery } from "./address.js";
import { call } from "./api.js";
import { $, h } from "./dom.js";
import { leaders } from "./leaders.js";
import { keepRangeInAddress } from "./range.js";
import { isAdmin, isFor, ownTeams } from "./roles.js";
import { start } from "./shell.js";
import { live, notice, signInState, state } from "./states.js";
import { chosenTeam } from "./team-choice.js";
import { t } from "./text.js";

const refreshMs = 5000;
const places = 25;
let stop;

const draw = (team) => ({ links, partial }) =>
  h("div", { class: "stack" },
    team && h("p", { class: "hint" }, t("top.ofTeam", { name: team === "-" ? t("team.none") : team })),
    partial && notice(t("top.partial")),
    links.length ? leaders(links) : state("chart", "top.empty"));

function show() {
  stop?.();
  if (!isFor("member")) return $("#view").replaceChildren(signInState("app.adminOnly"));
  const team = chosenTeam() || (!isAdmin() && ownTeams()[0].name);
  stop = live($("#view"), refreshMs, () => call("GET", withQuery("/api/v1/top", { window: $("#range :checked").value, limit: places, team, partial: "true" })), draw(team));
}

keepRangeInAddress();
$("#range").addEventListener("change", show);
start(show);
