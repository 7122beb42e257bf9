// Gateways, routes and backends in three columns, with a line for each way that traffic can go.
import { byId, count, el, nameOf, number, pathOf, percent, show } from "./common.js";

const SVG = "http://www.w3.org/2000/svg";
const MAX_IDLE_GATEWAYS = 10;
const MAX_LINES = 6;

const picture = byId("picture");
const canvas = document.createElementNS(SVG, "svg");
let edges = [];
let rates = [];

function few(items, total, draw) {
  const more = total - Math.min(items.length, MAX_LINES);
  return [...items.slice(0, MAX_LINES).map(draw), more > 0 && el("div", "faint", `and ${number(more)} more`)];
}

function card(kind, health, source, ...lines) {
  const words = { good: "healthy", warn: "partly healthy", bad: "unhealthy" };
  const dot = el("span", `dot ${health}`);
  dot.role = "img";
  dot.title = dot.ariaLabel = words[health];
  const node = el("article", `card ${kind} ${health}`,
    el("div", "line", dot, el("b", "", pathOf(source)), el("span", "kind", source.kind)), ...lines);
  node.onmouseenter = () => highlight(node);
  node.onmouseleave = () => highlight(null);
  return node;
}

function gatewayCard({ source, healthy, listeners }) {
  return card("gateway", healthy ? "good" : "bad", source, few(listeners, listeners.length, (listener) =>
    el("div", "faint", listener.port ? `${listener.protocol} :${listener.port} ${listener.hostname}` : `${listener.name}: not served`)));
}

function routeCard(route) {
  const health = route.problems.length === 0 ? "good" : route.backends.some((one) => one.healthyCount) ? "warn" : "bad";
  const reasons = new Map(route.problems.map((problem) => [problem.reason || "NotServed", problem.message]));
  const tags = [...reasons].map(([reason, message]) => Object.assign(el("span", `tag ${health}`, reason), { title: message }));
  const node = card("route", health, route.source,
    el("div", "line wrap", route.hostnames.length > 0 && el("span", "faint", route.hostnames.join(", ")),
      few(route.matches, route.matchCount, (match) => el("code", "", match)), tags));
  rates.push(node.firstChild.appendChild(el("span", "rate")));
  return node;
}

function healthOf({ healthyCount, endpointCount, breakerOpen }) {
  if (healthyCount === 0 || breakerOpen) return "bad";
  return healthyCount < endpointCount ? "warn" : "good";
}

function backendCard(backend) {
  const { healthyCount, endpointCount, breakerOpen } = backend;
  const text = endpointCount ? `${healthyCount} of ${count(endpointCount, "endpoint")} healthy` : "no ready endpoints";
  return card("backend", healthOf(backend), backend.source, el("div", "faint", breakerOpen ? "circuit breaker open" : text));
}

// A Gateway or a backend is drawn once, beside the first route that has it.
function draw({ routes, gateways, searching }) {
  edges = [];
  rates = [];
  const known = new Map(gateways.map((gateway) => [nameOf(gateway.source), gateway]));
  const nodes = new Map();
  const place = (key, cell, make) => nodes.get(key) ?? nodes.set(key, cell.appendChild(make())).get(key);
  const cells = routes.flatMap((route, row) => {
    const [left, node, right] = [el("div", "stack"), routeCard(route), el("div", "stack")];
    for (const source of route.gateways) {
      const gateway = known.get(nameOf(source)) ?? { source, healthy: true, listeners: [] };
      edges.push({ from: place(nameOf(source), left, () => gatewayCard(gateway)), to: node, row });
    }
    for (const backend of route.backends) {
      const to = place(`backend ${backend.cluster}`, right, () => backendCard(backend));
      edges.push({ from: node, to, row, broken: healthOf(backend) === "bad" });
    }
    return [left, node, right];
  });
  const idle = gateways.filter((gateway) => !searching && gateway.listeners.every((one) => !one.port || !one.attachedRoutes) &&
    !nodes.has(nameOf(gateway.source)));
  if (idle.length > 0 || routes.length === 0) {
    cells.push(el("div", "stack", idle.slice(0, MAX_IDLE_GATEWAYS).map(gatewayCard)),
      el("p", "empty", searching ? "No route fits." : "No routes are attached."), el("div"));
  }
  for (const edge of edges) edge.path = document.createElementNS(SVG, "path");
  canvas.replaceChildren(...edges.map((edge) => edge.path));
  return [canvas, ...cells];
}

function connect() {
  const origin = picture.getBoundingClientRect();
  const middle = (box) => box.top + box.height / 2 - origin.top;
  for (const { from, to, path, broken } of edges) {
    const [a, b] = [from.getBoundingClientRect(), to.getBoundingClientRect()];
    const [x1, x2] = [a.right - origin.left, b.left - origin.left];
    const half = (x1 + x2) / 2;
    path.setAttribute("d", `M${x1} ${middle(a)}C${half} ${middle(a)} ${half} ${middle(b)} ${x2} ${middle(b)}`);
    path.classList.toggle("broken", Boolean(broken));
  }
}

function highlight(node) {
  for (const { from, to, path } of edges) path.classList.toggle("lit", node === from || node === to);
}

export function showPicture(routes, gateways, searching) {
  const still = routes.map(({ requestsPerSecond, errorsPerSecond, ...rest }) => rest);
  show(picture, { routes: still, gateways, searching }, draw);
  routes.forEach(({ requestsPerSecond: requests, errorsPerSecond: errors }, row) => {
    rates[row].replaceChildren(errors ? el("span", "errors", `${percent(errors / requests)} 5xx`) : "",
      requests ? `${number(requests)} req/s` : "");
  });
  for (const { path, row } of edges) path.classList.toggle("busy", routes[row].requestsPerSecond > 0);
  connect();
}

new ResizeObserver(connect).observe(picture);
