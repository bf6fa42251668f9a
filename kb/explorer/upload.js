// One file on its way into the store: how the service understands it, and the options that change that.
"use strict";

const COLUMN_OPTIONS = {
  step_column: "Steps",
  case_column: "Sequence of a row",
  order_column: "Order or time",
  scenario_column: "Scenario of a row",
  label_column: "Event labels",
};
const TEXT_OPTIONS = {
  format: "Format",
  encoding: "Encoding",
  sheet: "Sheet",
  step_separator: "Between steps in a cell",
  date_format: "Date format",
  missing: "Marks what never happened",
  sections: "Sections are: parts, sequences or scenarios",
  steps_under: "Only under this heading",
};
const SWITCH_OPTIONS = {
  file_order: "Keep the rows in their order",
  single_steps: "Accept sequences of one step",
  ignore_labels: "Ignore event labels",
};
const STEPS_PREVIEWED = 8;

/** Each label names the option of `kb ingest` too, since the loaders' messages do. */
function optionField(name, label, [tag, attributes, ...children]) {
  return ["label", {}, ["span", {}, label, " ", ["code", {}, `--${name.replaceAll("_", "-")}`]], [tag, { ...attributes, name }, ...children]];
}

const optionFields = (options, control) => Object.entries(options).map(([name, label]) => optionField(name, label, control));

class Upload {
  preview = null;
  isReading = false;
  isRemoved = false;
  #turn = 0;
  #columns = "[]";

  /** `changed` is called whenever the preview comes or goes. */
  constructor(file, changed) {
    Object.assign(this, { file, changed });
    this.outcome = build(["div", { "aria-live": "polite" }]);
    this.columnChoices = build(["div", { class: "options" }]);
    this.columnNames = build(["div", { class: "options" }, ...optionFields(COLUMN_OPTIONS, ["input", {}])]);
    this.element = build([
      "form",
      { class: "upload", "aria-label": file.name, change: () => this.read(), submit: (submitted) => submitted.preventDefault() },
      ["h3", {}, file.name, button("Remove", () => this.remove())],
      this.outcome,
      ["div", { class: "options" }, optionField("scenario", "Scenario's name", ["input", { placeholder: "As the file says" }])],
      this.columnChoices,
      [
        "details",
        {},
        ["summary", {}, "More options"],
        this.columnNames,
        ["div", { class: "options" }, ...optionFields(TEXT_OPTIONS, ["input", {}]), ...optionFields(SWITCH_OPTIONS, ["input", { type: "checkbox" }])],
      ],
    ]);
    this.read();
  }

  async send(route) {
    const { file } = this;
    if (file.size > service.most_file_bytes) {
      throw new Error(`This file is over the limit of ${service.most_file_bytes >> 20} MB. Use kb ingest for larger files.`);
    }
    const options = [...new FormData(this.element)].filter(([, value]) => value);
    const unreadable = () => Promise.reject(new Error(`${file.name} can't be read. If it is a folder, or has changed, choose its files again.`));
    return post(route, new Blob([await file.arrayBuffer().catch(unreadable)]), [["name", file.name], ...options]);
  }

  async read() {
    const turn = ++this.#turn;
    this.isReading = this.outcome.ariaBusy = true;
    if (turn === 1) fill(this.outcome, [remark("Reading…")]);
    this.changed();
    const result = await this.send("ingest/preview").catch((error) => error);
    if (turn !== this.#turn) return;
    this.preview = result instanceof Error ? null : result;
    this.isReading = this.outcome.ariaBusy = false;
    fill(this.outcome, this.preview ? previewed(result) : [warning(result.message)]);
    this.#offer(this.preview?.files[0].columns ?? result.columns ?? []);
    this.changed();
  }

  /** A table's columns are chosen from lists. Other files have fields, whose names are typed. */
  #offer(headers) {
    const columns = [...new Set(headers.filter(Boolean))];
    if (!columns.length || JSON.stringify(columns) === this.#columns) return;
    this.#columns = JSON.stringify(columns);
    const chosen = new FormData(this.element);
    const stems = Map.groupBy(columns.filter((name) => /\D\d+$/.test(name)), (name) => name.replace(/\d+$/, ""));
    const choices = [
      ["", "Automatic"],
      ...[...stems].filter(([, names]) => names.length > 1).map(([stem, names]) => [stem, `${names[0]} to ${names.at(-1)}`]),
      ...columns.map((name) => [name, name]),
    ];
    fill(this.columnNames, []);
    fill(this.columnChoices, optionFields(COLUMN_OPTIONS, ["select", {}, ...choices.map(([value, name]) => ["option", { value }, name])]));
    for (const list of this.columnChoices.querySelectorAll("select")) {
      const value = chosen.get(list.name);
      if (!choices.some(([offered]) => offered === value)) list.add(new Option(value, value));
      list.value = value;
    }
  }

  remove() {
    this.element.remove();
    this.isRemoved = true;
    this.changed();
  }
}

function previewed({ sequences, notes, files: [{ format, understood, scenarios, steps, first }] }) {
  const names = Object.keys(scenarios);
  const where = names.length > 3 ? counted(names.length, "scenario") : names.map(quoted).join(", ");
  const row = (sequence) => {
    const more = sequence.steps.length > STEPS_PREVIEWED ? [`${sequence.steps.length - STEPS_PREVIEWED} more`] : [];
    return ["li", { class: "witness" }, [...sequence.steps.slice(0, STEPS_PREVIEWED), ...more].join(" → ")];
  };
  return [
    ["p", {}, ["b", {}, `${counted(sequences, "sequence")} with ${counted(steps, "step")}`], ` for ${where}`],
    remark([format, ...understood].join(" · ")),
    ["ul", {}, ...first.map(row)],
    ...notes.slice(0, MOST_NOTES).map((note) => warning(note)),
  ];
}
