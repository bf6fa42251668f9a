// Making the page's elements.
"use strict";

const byId = (id) => document.getElementById(id);
const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";
const narrowScreen = matchMedia("(max-width: 820px)");

/** An element from nested lists. Strings become text nodes, so nobody's text is ever markup. */
function build([tag, attributes, ...children], namespace = HTML) {
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children, namespace);
}

/** Gives an element these children in place of its own, but for those that are false or empty. */
function fill(element, children, namespace = HTML) {
  element.replaceChildren();
  for (const child of children.filter(Boolean)) {
    element.append(Array.isArray(child) ? build(child, namespace) : child);
  }
  return element;
}

/** A form whose fields go to `act`, not to the server. */
function form(act, ...children) {
  const submit = (submitted) => {
    submitted.preventDefault();
    act(submitted.target.elements);
  };
  return ["form", { submit }, ...children];
}
