// The explain form, and its answer.
import { byId, call, count, el, nameOf, percent, problemItem } from "./common.js";

const VERDICTS = {
  OUTCOME_FORWARDED: "Forwarded",
  OUTCOME_NOT_CONNECTED: "Not connected",
  OUTCOME_LEFT_TO_FILTERS: "Left to filters",
};
const STATES = {
  STATE_FAILS_CHECK: "fails its health check",
  STATE_EJECTED: "ejected",
  STATE_BREAKER_OPEN: "circuit breaker open",
};

const part = (title, items) => items.length > 0 && el("div", "part", el("h3", "", title), el("ul", "", items));

function verdict({ outcome, status, cause, summary }) {
  const bad = outcome === "OUTCOME_REFUSED" || outcome === "OUTCOME_NOT_CONNECTED";
  const label = VERDICTS[outcome] ?? `${status} ${cause}`;
  const rest = summary.startsWith(label) ? summary.slice(label.length) : ` ${summary}`;
  return el("p", `verdict ${bad ? "bad" : "good"}`, el("b", "", label), rest);
}

function listenerItem({ source, name, protocol, port, hostname }) {
  return el("li", "", el("b", "", nameOf(source)), " ", el("span", "faint", `${name}, ${protocol} :${port} ${hostname}`));
}

function candidateItem({ route, rule, hostname, match, reasons }) {
  return el("li", "",
    el("div", "line wrap", el("b", "", nameOf(route)), rule && el("span", "faint", `rule ${rule}`),
      (hostname || match) && el("code", "", `${hostname} ${match}`.trim())),
    reasons.map((reason) => el("p", "faint", reason)));
}

function valueLine({ field, value, source, overrides }) {
  return el("p", "", el("code", "", `${field}: ${value}`), " ",
    source && el("span", "faint", `${overrides ? "imposed by" : "from"} ${nameOf(source)}`));
}

function filterItem({ id, source, refuses, values }) {
  return el("li", "", el("b", "", id), " ", el("span", "faint", nameOf(source)),
    refuses && el("p", "faint", `answers ${refuses}`), values.map(valueLine));
}

function shareItem({ backend, share, result, request, filters, values }, alone) {
  return el("li", "",
    el("div", "line wrap", el("b", "", backend.source ? nameOf(backend.source) : "Unresolved"),
      !alone && el("span", "tag", percent(share)),
      backend.endpointCount > 0 && el("span", "faint", `${backend.healthyCount} of ${count(backend.endpointCount, "endpoint")} healthy`)),
    !alone && el("p", "faint", result.summary),
    backend.endpoints.filter((one) => one.proxies).map((one) => el("p", "errors", `${one.address}: ${STATES[one.state]}`)),
    filters.length > 0 && el("ul", "", filters.map(filterItem)),
    values.map(valueLine),
    request && el("pre", "", [`${request.method} ${request.target}`, `Host: ${request.host}`, ...request.headers].join("\n")));
}

function draw(answer) {
  return [
    verdict(answer.result),
    part("Listener", answer.listener ? [listenerItem(answer.listener)] : []),
    part("Route", answer.winner ? [candidateItem(answer.winner)] : []),
    part("Problems on the way", answer.problems.map(problemItem)),
    part("Also fit, and lost", answer.losers.map(candidateItem)),
    part("Nearest routes that do not get it", answer.nearest.map(candidateItem)),
    part("Filters, in order", answer.filters.map(filterItem)),
    part("Settings", answer.values.map((value) => el("li", "", valueLine(value)))),
    part("Backends", answer.backends.map((share) => shareItem(share, answer.backends.length === 1))),
    part("Other Gateways that take this URL", answer.otherGateways.map((one) => el("li", "", nameOf(one)))),
  ].filter((node) => node);
}

let asked = 0;

byId("ask").onsubmit = async (event) => {
  event.preventDefault();
  const form = Object.fromEntries(new FormData(event.target));
  const turn = ++asked;
  const nodes = await call("Explain", {
    url: form.url.trim(),
    method: form.verb.trim(),
    headers: form.headers.split(/\r?\n/).filter((line) => line.trim()),
    clientAddress: form.client.trim(),
    gateway: form.gateway.trim(),
  }).then(draw, (error) => [el("p", "verdict bad", error.message)]);
  if (turn === asked) byId("explanation").replaceChildren(...nodes);
};
