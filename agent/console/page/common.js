// Users write most of what the page shows, so strings only ever become text nodes.
export function el(tag, classes, ...children) {
  const node = document.createElement(tag);
  if (classes) node.className = classes;
  node.append(...children.flat().filter((child) => child));
  return node;
}

export const byId = (id) => document.getElementById(id);

// Calls a method of cuttle.v1.Inspect.
export async function call(method, request = {}) {
  const response = await fetch(`api/${method}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(request),
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const shown = new WeakMap();

// Drawing again would drop the reader's selection, so it waits until `data` is different.
export function show(node, data, draw) {
  const text = JSON.stringify(data);
  if (shown.get(node) === text) return;
  shown.set(node, text);
  node.replaceChildren(...[draw(data)].flat().filter((child) => child));
}

export const pathOf = (source) => (source.namespace ? `${source.namespace}/` : "") + source.name;
export const nameOf = (source) => `${source.kind} ${pathOf(source)}`.trim();
export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${number(100 * share)}%`;

export function problemItem(problem) {
  return el("li", "",
    el("div", "line", el("b", "", nameOf(problem.object)), problem.reason && el("span", "tag bad", problem.reason)),
    el("p", "faint", problem.message));
}
