// The panel for a story.
"use strict";

const LIKELY = 0.5;

/**
 * The story as its own scenario reads it, or the open one if that fits too.
 * With `anyway` the open one reads it, however unlikely that is.
 */
async function readingOf(text, open, anyway) {
  const { scenario: best, candidates } = await post("detect", { text });
  let own = candidates.find((candidate) => candidate.scenario === open);
  if (open && anyway) own ??= (await post("detect", { text, scenario: open })).candidates[0];
  const fits = own && own.score >= own.needed && 2 * own.probability >= candidates[0].probability;
  const scenario = open && (anyway || fits) ? open : best;
  const others = [...new Set([...candidates.slice(0, 3).map((candidate) => candidate.scenario), open])].filter((name) => name && name !== scenario);
  if (!scenario) return { others };
  const chance = (scenario === open ? own : candidates[0])?.probability ?? 0;
  return { ...(await post("read", { text, scenario })), chance, others };
}

/** What is typed outlasts the view. It gives way only to a link to another story. */
function storyForm(story) {
  const draft = JSON.parse(sessionStorage.getItem("draft")) ?? { text: "" };
  const keep = (text, over) => sessionStorage.setItem("draft", JSON.stringify({ text, over }));
  const map = ({ story: { value } }) => {
    keep(value, value);
    go(linkTo({ story: value }));
  };
  const field = {
    name: "story",
    rows: story || narrowScreen.matches ? 4 : 9,
    "aria-label": "Story",
    placeholder: "Paste a story.",
    required: true,
    autofocus: !story,
    input: ({ target }) => keep(target.value, story),
  };
  return [
    heading("Story", "What does it tell, and imply?"),
    form(map, ["textarea", field, story && story !== draft.over ? story : draft.text], ["button", { class: "primary" }, "Map it"]),
  ];
}

function storyDetails(story, reading) {
  if (!reading) return { content: storyForm(story) };
  const { scenario, chance, others, sentences, implied } = reading;
  const readAs = (name) => ["a", { href: address({ scenario: name, story, anyway: 1 }) }, name];
  const choices = chipSection(sentences ? "Or read it as" : "Read it anyway as", others.map(readAs));
  if (!sentences) return { content: [...storyForm(story), ["div", { class: "outcome" }, warning("This story is about no known scenario.")], choices] };

  const isLikely = (event) => chance * event.score >= LIKELY;
  const tag = (event) => ["span", { class: isLikely(event) ? "" : "doubtful" }, eventLink(event), ` ${percent(chance * event.score)}`];
  const undone = (words) => (event) => ["span", {}, words, eventLink(event)];
  const row = ({ text, events, denied, unrealised }, index) =>
    numbered(index + 1, text, [...events.map(tag), ...denied.map(undone("not: ")), ...unrealised.map(undone("not said to be done: "))]);
  const told = sentences.flatMap(({ events }) => events);
  const likelyImplied = implied.filter((event) => chance * event.probability >= LIKELY);
  const about = `The chance that it is about ${quoted(scenario)} is ${percent(chance)}.`;
  return {
    badges: badgesFor(sentences.map(({ events }) => events.filter(isLikely))),
    marks: new Map([...marked(likelyImplied, "implied"), ...marked(told, "related"), ...marked(told.filter(isLikely), "chosen")]),
    content: [
      ...storyForm(story),
      ["div", { class: "outcome" }, chance < SURE ? warning(about) : remark(about)],
      !told.length && warning("No sentence tells an event of this scenario."),
      section("Told · how likely", sentences.map(row), { shown: 30 }),
      section("Implied · how likely", likelyImplied.map((event) => measured(eventLink(event), chance * event.probability)), { kind: "implied" }),
      choices,
    ],
  };
}
