// The size and lines of an event's card. It measures nothing, so it needs no browser.
"use strict";

const CARD = { leastHeight: 42, line: 15, padding: 11, usualText: 150, mostText: 300, leastWidth: 84, share: 37 };

function cardOf(event) {
  const lines = wrapped(event.label.trim().replace(/(?<!\.)\.$/, "") + (event.repeats ? " ↻" : ""));
  const text = Math.max(...lines.map(textWidth));
  return {
    event,
    lines,
    width: Math.max(CARD.leastWidth, text + 2 * CARD.padding + CARD.share),
    height: Math.max(CARD.leastHeight, CARD.line * lines.length + 12),
  };
}

/** The whole label, in lines that are as even as they can be. A very long one gets a wider card. */
function wrapped(label) {
  const whole = textWidth(label);
  const most = Math.min(CARD.mostText, Math.max(CARD.usualText, whole / 5));
  const words = label.split(/\s+/).flatMap((word) => (textWidth(word) > most ? filled([...word], most, "") : word));
  const count = Math.max(filled(words, most, " ").length, whole > 0.8 * CARD.usualText ? 2 : 1);
  for (let width = whole / count; width < most; width += 4) {
    const lines = filled(words, width, " ");
    if (lines.length <= count) return lines;
  }
  return filled(words, most, " ");
}

/** Lines that each take as many of the pieces as fit. */
function filled(pieces, width, joint) {
  const lines = [];
  for (const piece of pieces) {
    if (lines.length && textWidth(lines.at(-1) + joint + piece) <= width) lines.push(lines.pop() + joint + piece);
    else lines.push(piece);
  }
  return lines;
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
