// The page's elements, its address, and the service behind it.
"use strict";

const byId = (id) => document.getElementById(id);
const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";

/** An element from nested lists. Strings become text nodes, so nobody's text is ever markup. */
function build([tag, attributes, ...children], namespace = HTML) {
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.filter(Boolean)) {
    element.append(Array.isArray(child) ? build(child, namespace) : child);
  }
  return element;
}

/** The view stands after the #, which browsers keep to themselves. */
const currentView = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function address(view) {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value !== undefined))}`;
}

/** A link to one thing in the graph as it is now shown. */
function linkTo(subject) {
  const { scenario, min } = currentView();
  return address({ scenario, min, ...subject });
}

/** An exported page carries its graph and has no service. */
const carriedGraph = JSON.parse(byId("graph")?.textContent ?? "null");

async function call(route, query, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`v1/${route}?${new URLSearchParams(query)}`, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The service can't be reached. Is kb serve still running?")));
  if (response.ok) return response;
  throw Object.assign(new Error((await response.json()).error), { status: response.status });
}

const get = async (route, query) => (await call(route, query)).json();
const post = async (route, body) => (await call(route, {}, body)).json();
