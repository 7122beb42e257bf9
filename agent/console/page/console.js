// Keeps the page up to date. The agent searches and pages, so the page holds few routes at a time.
import { byId, call, count, el, nameOf, number, percent, problemItem, show } from "./common.js";
import "./explain.js";
import { showPicture } from "./picture.js";

const PAGE = 25;
const REFRESH_MS = 2000;
const TYPING_MS = 150;
const MAX_PROBLEMS = 8;
const MAX_CHANGES = 8;
const MAX_CAUSES = 3;

let offset = 0;
let turns = 0;
let timer;

function showFigures(status, page) {
  const current = status.proxies.filter((proxy) => proxy.appliedVersion === status.version).length;
  show(byId("figures"), [
    ["Gateways", number(status.gateways.length)],
    ["Routes", number(page.total)],
    ["Requests/s", number(page.requestsPerSecond)],
    ["5xx", percent(page.errorsPerSecond / (page.requestsPerSecond || 1)), page.errorsPerSecond > 0],
    ["Problems", number(status.problemCount), status.problemCount > 0],
    [`Proxies at version ${status.version}`, `${current} of ${status.proxies.length}`, current < (status.proxies.length || 1)],
  ], (figures) => figures.map(([label, value, bad]) => el("div", "", el("dt", "", label), el("dd", bad && "errors", value))));
}

function showProblems({ problems, problemCount }) {
  show(byId("problems"), [problems.slice(0, MAX_PROBLEMS), problemCount - MAX_PROBLEMS], ([first, more]) => [
    ...first.map(problemItem),
    first.length === 0 && el("li", "faint", "None."),
    more > 0 && el("li", "faint", `and ${number(more)} more, which cuttle status lists`),
  ]);
}

function changeItem({ version, time, causes, causeCount, changedCount, removedCount }) {
  const effects = [changedCount && `${count(changedCount, "resource")} changed`, removedCount && `${number(removedCount)} removed`];
  const cause = ({ object, action }) => el("p", "", el("b", "", nameOf(object)), " ", action.replace("ACTION_", "").toLowerCase());
  return el("li", "",
    el("div", "line faint", el("span", "tag", `v${version}`), new Date(time).toLocaleTimeString("en-GB"),
      el("span", "", effects.filter((one) => one).join(", "))),
    version === "1" ? el("p", "", "The agent started") : causes.slice(0, MAX_CAUSES).map(cause),
    version !== "1" && causeCount > MAX_CAUSES && el("p", "faint", `and ${number(causeCount - MAX_CAUSES)} more`));
}

function showPaging({ found, routes }) {
  byId("range").textContent = found ? `${number(offset + 1)}–${number(offset + routes.length)} of ${number(found)}` : "";
  byId("previous").disabled = offset === 0;
  byId("next").disabled = offset + PAGE >= found;
}

async function refresh() {
  const turn = ++turns;
  const [search, onlyUnhealthy] = [byId("search").value, byId("unhealthy").checked];
  const began = performance.now();
  try {
    const [page, status, { changes }] = await Promise.all([
      call("ListRoutes", { search, onlyUnhealthy, offset, limit: PAGE }), call("GetStatus"), call("ListChanges")]);
    if (turn !== turns) return;
    if (offset > 0 && page.routes.length === 0) return moveTo(0);
    showFigures(status, page);
    showPaging(page);
    showPicture(page.routes, status.gateways, Boolean(search.trim()) || onlyUnhealthy);
    showProblems(status);
    show(byId("changes"), changes.slice(0, MAX_CHANGES), (recent) => recent.map(changeItem));
    byId("notice").hidden = true;
  } catch (error) {
    if (turn !== turns) return;
    byId("notice").textContent = `The agent does not answer, so this page may be out of date: ${error.message}`;
    byId("notice").hidden = false;
  }
  // A large snapshot is asked for less often, and a hidden page asks for none.
  if (!document.hidden) refreshIn(Math.max(REFRESH_MS, 4 * (performance.now() - began)));
}

function refreshIn(delay) {
  ++turns;
  clearTimeout(timer);
  timer = setTimeout(refresh, delay);
}

function moveTo(place, delay = 0) {
  offset = Math.max(place, 0);
  refreshIn(delay);
}

byId("search").oninput = () => moveTo(0, TYPING_MS);
byId("unhealthy").onchange = () => moveTo(0);
byId("previous").onclick = () => moveTo(offset - PAGE);
byId("next").onclick = () => moveTo(offset + PAGE);
document.onvisibilitychange = () => document.hidden || refreshIn(0);
refresh();
