// The view stands in the address after the #, which browsers keep to themselves.
"use strict";

const currentView = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function address(view) {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value != null))}`;
}

/** A link to one thing in the graph as it is now shown. */
function linkTo(subject) {
  const { scenario, min, via } = currentView();
  return address({ scenario, min, via, ...subject });
}

/** Shows a view, and shows it anew if it is the present one. */
function go(hash) {
  if (hash === address(currentView())) showView();
  else location.hash = hash;
}

/** The [scenario, event] pairs from which the user stepped into this scenario, outermost first. */
function trail() {
  const steps = new URLSearchParams(currentView().via);
  return [...steps];
}

function linkAlong(steps, view) {
  return address({ ...view, via: steps.length ? `${new URLSearchParams(steps)}` : undefined });
}

const linkInto = (scenario, event) => linkAlong([...trail(), [currentView().scenario, event]], { scenario });
