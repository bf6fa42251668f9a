// The page that adds the user's files, or the library, to the store.
"use strict";

function addingPage(title = "Add scenarios") {
  const chooser = {
    type: "file",
    multiple: true,
    change: ({ target }) => {
      takeFiles(target.files);
      target.value = ""; // so that the same file can be chosen again
    },
  };
  return {
    title,
    subtitle: "Bring your own step lists, or start from the library.",
    content: [
      [
        "section",
        { class: "box" },
        ["h2", {}, "Your files"],
        remark("Spreadsheets, CSV, JSON, Markdown, text, web pages or event logs. You see how each is understood before anything is stored."),
        ["label", { class: "drop" }, "Drop files here, or choose them", ["input", chooser]],
        uploadList,
        addButton,
      ],
      libraryBox(),
    ],
  };
}

const uploads = new Set();
const uploadList = build(["div", {}]);
const addButton = build(button("", () => change("Adding", addUploads), { class: "primary", hidden: true }));

function takeFiles(files) {
  for (const file of files) {
    const upload = new Upload(file, showReadiness);
    uploads.add(upload);
    uploadList.append(upload.element);
  }
  showReadiness();
}

function showReadiness() {
  for (const upload of uploads) if (upload.isRemoved) uploads.delete(upload);
  const sequences = [...uploads].reduce((sum, { preview }) => sum + (preview?.sequences ?? 0), 0);
  addButton.hidden = !uploads.size;
  addButton.disabled = !sequences || [...uploads].some(({ isReading, preview }) => isReading && !preview);
  addButton.textContent = `Add ${counted(sequences, "sequence")} and induce`;
}

/** A file that is stored leaves the list, so after a failure the list holds just what is left to do. */
async function addUploads() {
  const reports = [];
  for (const upload of [...uploads].filter(({ preview }) => preview)) {
    showProgress(`Adding ${upload.file.name}`);
    reports.push(await upload.send("ingest/file"));
    upload.remove();
  }
  return induceAdded(reports);
}

async function induceAdded(reports) {
  const total = (field) => reports.reduce((sum, report) => sum + report[field], 0);
  const names = new Set(reports.flatMap((report) => report.scenarios));
  const stale = (await refreshScenarios()).filter(({ name, stale }) => stale && names.has(name)).map(({ name }) => name);
  const warnings = stale.length ? await induce(stale) : [];
  const only = names.size === 1 ? [...names][0] : undefined;
  const present = total("already_present") ? ` Already there: ${total("already_present").toLocaleString("en")}.` : "";
  const kept = total("missing") ? [`Kept ${counted(total("missing"), "sequence")} that only an earlier version had. Use kb remove to drop any.`] : [];
  return {
    outcome: [`Added ${counted(total("added"), "sequence")} to ${only ? quoted(only) : counted(names.size, "scenario")}.${present}`],
    notes: [...kept, ...reports.flatMap((report) => report.notes), ...warnings],
    next: uploads.size ? address({ add: 1 }) : address({ scenario: only }),
  };
}

function libraryBox() {
  const add = (names) => change("Adding from the library", async () => induceAdded([await post("ingest/library", { names })]));
  const offers = build(["datalist", { id: "library" }]);
  const whole = build(button("Add the whole library", () => add([]), { class: "primary" }));
  get("ingest/library").then(
    ({ names }) => {
      offers.replaceChildren(...names.map((name) => new Option(name)));
      whole.textContent = `Add all ${counted(names.length, "scenario")}`;
    },
    (error) => offers.replaceWith(build(warning(error.message))),
  );
  const field = { name: "wanted", list: "library", required: true, "aria-label": "A scenario of the library", placeholder: "Or just one, such as mailing a letter" };
  return [
    "section",
    { class: "box" },
    ["h2", {}, "The library"],
    remark("Everyday activities, recipes and work procedures. A model wrote them, and they are marked so. Inducing them all takes some minutes."),
    actions(whole, form(({ wanted }) => add([wanted.value]), ["input", field], ["button", {}, "Add this one"])),
    offers,
  ];
}

// A file may be dropped anywhere. Otherwise the browser would leave the page to show it.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (dragged) => {
    if (!service.writes || !dragged.dataTransfer.types.includes("Files")) return;
    dragged.preventDefault();
    if (kind !== "drop") return;
    takeFiles(dragged.dataTransfer.files);
    if (!uploadList.isConnected) go(address({ add: 1 }));
  });
}
