// The size and lines of an event's card. It measures nothing, so it needs no browser.
"use strict";

const CARD = { height: 42, padding: 11, mostText: 150, leastWidth: 84, share: 37 };

function cardOf(event) {
  const label = event.label.trim().replace(/(?<!\.)\.$/, "") + (event.repeats ? " ↻" : "");
  const lines = wrapped(label);
  const text = Math.max(...lines.map(textWidth));
  return { event, lines, width: Math.max(CARD.leastWidth, text + 2 * CARD.padding + CARD.share) };
}

/** One line, or the two most even ones. What doesn't fit ends in an ellipsis. */
function wrapped(label) {
  const letters = [...label.replace(/\s+/g, " ")].slice(0, 100);
  const whole = letters.join("");
  if (textWidth(whole) <= 0.8 * CARD.mostText) return [whole];
  const fitting = (some) => some.findLastIndex((_, n) => textWidth(some.slice(0, n + 1)) <= CARD.mostText) + 1;
  const most = fitting(letters);
  const widest = (at) => Math.max(textWidth(letters.slice(0, at)), textWidth(letters.slice(at)));
  const spaces = [...letters.keys()].filter((at) => letters[at] === " " && at <= most);
  const at = spaces.sort((a, b) => widest(a) - widest(b))[0] ?? most;
  const rest = [...letters.slice(at).join("").trim()];
  const second = fitting(rest) < rest.length ? [...rest.slice(0, fitting(rest) - 1), "…"] : rest;
  return [letters.slice(0, at).join(""), second.join("")].filter(Boolean);
}

/** A little over what common sans-serif fonts need at 13 px. */
function textWidth(text) {
  const width = (letter) => {
    if (letter > "\u2e7f") return 14;
    if ("ijlftr .,:;!'()".includes(letter)) return 4.5;
    if ("mwMW@".includes(letter)) return 12;
    return letter === letter.toLowerCase() ? 7.7 : 9.5;
  };
  return Math.ceil([...text].reduce((sum, letter) => sum + width(letter), 0));
}
