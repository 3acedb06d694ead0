
// The page of a run. Each section shows the trials that pass the filters.

const { version, totals, builds, trials } = embedded("data");
for (const trial of trials) {
  trial.build = `${trial.target}::${trial.toolchain}`;
  trial.name = `${trial.build}::${trial.symbol}`;
  trial.severity = -Object.keys(STATUSES).indexOf(trial.status);
  trial.coverage = trial.branches?.total ? trial.branches.reached / trial.branches.total : null;
}
const distinct = (items, field) => [...new Set(items.map((item) => item[field]))].sort();
const withStatus = (items, status) => items.filter((trial) => trial.status === status);
const section = (title, ...content) => el("section", {}, el("h2", {}, title), content);

function select(label, options, onchange) {
  return el("select", { ariaLabel: label, onchange }, options.map(([value, text]) => el("option", { value }, text)));
}

const search = el("input", { type: "search", placeholder: "Filter by name", ariaLabel: "Name", oninput: update });
const filters = Object.entries({ target: "targets", toolchain: "toolchains", family: "families", status: "statuses" })
  .map(([field, plural]) => {
    const options = distinct(trials, field).map((value) => [value, value]);
    return { field, control: select(field, [["", `All ${plural}`], ...options], update) };
  });

function filterBy(values) {
  search.value = values.search ?? "";
  for (const { field, control } of filters) control.value = values[field] ?? "";
  update();
}

const whole = (value) => number(Math.round(value));
const relative = (value, most) => Math.sqrt(value / (most || 1));

function covered(cell) {
  const sum = (field) => cell.reduce((sum, trial) => sum + (trial.branches?.[field] ?? 0), 0);
  return sum("reached") / sum("total");
}

// How each measure sums up a cell, is written, and is shaded. Darker is worse.
const MEASURES = {
  error: { label: "worst error", format: ratio, heat: (value) => value },
  coverage: { label: "branch coverage", of: covered, format: percent, heat: (value) => Math.sqrt(1 - value) },
  instructions: { label: "most instructions for an input", format: whole, heat: relative },
  size: { label: "largest code, in bytes", format: whole, heat: relative },
  stack: { label: "deepest stack, in bytes", format: whole, heat: relative },
};
const shades = Object.entries(MEASURES).map(([field, { label }]) => [field, label]);
const shade = select("Colour", [["status", "status"], ...shades], update);

function matrixCell(cell, most) {
  if (!cell) return el("td");
  const { target, toolchain, family } = cell[0];
  const properties = {
    onclick: () => filterBy({ target, toolchain, family }),
    title: [...groupBy(cell, (trial) => trial.status)]
      .map(([status, alike]) => `${alike.length} ${STATUSES[status]}`).join(", "),
  };
  const status = Object.keys(STATUSES).find((status) => withStatus(cell, status).length > 0);
  if (shade.value === "status") {
    const count = status === "pass" ? cell.length : `${withStatus(cell, status).length}/${cell.length} ${status}`;
    return el("td", {}, el(`button.${status}`, properties, count));
  }
  if (cell.every((trial) => trial[shade.value] == null)) return el("td", {}, el(`button.${status}`, properties, "–"));
  const { of = largest, format, heat } = MEASURES[shade.value];
  const value = of(cell, shade.value);
  const style = `--heat:${65 * Math.min(1, heat(value, most))}%`;
  return el("td", {}, el(status === "fail" ? "button.fail" : "button.heat", { ...properties, style }, format(value)));
}

function matrix(shown) {
  const families = distinct(shown, "family");
  const most = largest(shown, shade.value);
  const rows = [...groupBy(shown, (trial) => trial.build).values()].map((row) => {
    const cells = groupBy(row, (trial) => trial.family);
    return el("tr", {},
      el("th", {}, row[0].target, " ", el("span.muted", {}, row[0].toolchain)),
      families.map((family) => matrixCell(cells.get(family), most)));
  });
  const header = el("tr", {}, el("td"), families.map((family) => el("th", { scope: "col" }, family)));
  return section("Matrix", el("div.scroll", {}, el("table.matrix", {}, header, rows)));
}

function failures(shown) {
  const failed = [...withStatus(shown, "fail"), ...withStatus(shown, "xfail")];
  // The same words on other targets are one item.
  const cause = ({ status, symbol, failure }) => [status, symbol, failure.message.split("\n")[0]].join();
  const item = ([trial, ...alike]) => el("div.item", {},
    badge(trial.status, trial.failure.kind), " ", link(trial),
    alike.length > 0 && el("span.muted", {}, " and alike on", alike.map((other) => [" ", link(other, other.build)])),
    showFailure(trial));
  const causes = [...groupBy(failed, cause).values()];
  return failed.length > 0 && section(`Failures (${number(failed.length)})`, list(causes, 5, item));
}

function errors(shown) {
  const cases = [...groupBy(shown.filter((trial) => trial.error != null), (trial) => trial.symbol)]
    .map(([symbol, trials]) => ({ symbol, trials, worst: largest(trials, "error") }));
  const inexact = cases.filter(({ worst }) => worst > 0).sort((a, b) => b.worst - a.worst);
  const row = ({ symbol, trials, worst }) => el("div.case", {},
    link(trials.find((trial) => trial.error === worst), symbol), errorPlot(trials), el("span", {}, ratio(worst)));
  return inexact.length > 0 && section("Error against bound",
    el("p.muted", {}, "Bars count the inputs that passed. Each mark is the worst error of one target and toolchain. ",
      `Symbols without any error, ${number(cases.length - inexact.length)} here, are left out.`),
    el("div.case", {}, el("span"), axis(), el("span.muted", {}, "worst")),
    list(inexact, 12, row));
}

const COLUMNS = {
  name: "Trial", severity: "Status", inputs: "Inputs", error: "Error / bound",
  coverage: "Coverage", instructions: "Instructions",
  size: "Code bytes", total: "With all it reaches", stack: "Stack bytes",
};
let order = "severity";

function table(shown) {
  const sorted = order === "name" ? shown : [...shown].sort((a, b) => (b[order] ?? -1) - (a[order] ?? -1));
  const heading = ([field, title]) => el("th", { ariaSort: field === order ? "other" : null },
    el("button.link", { onclick: () => { order = field; update(); } }, title));
  const measure = (field, format) => {
    const most = largest(shown, field) || 1;
    return ({ [field]: value }) =>
      el("td.measure", { style: `--share:${(100 * (value ?? 0)) / most}%` }, value != null && format(value));
  };
  const measures = ["error", "coverage", "instructions", "size", "total", "stack"]
    .map((field) => measure(field, MEASURES[field]?.format ?? whole));
  const body = el("tbody");
  const more = paged(body, sorted, 25, (trial) => el("tr", {},
    el("td", {}, link(trial)), el("td", {}, badge(trial.status)), el("td", {}, number(trial.inputs)),
    measures.map((cell) => cell(trial))));
  const head = el("thead", {}, el("tr", {}, Object.entries(COLUMNS).map(heading)));
  return section(`Trials (${number(shown.length)})`, el("div.scroll", {}, el("table.trials", {}, head, body)), more);
}

function tools(shown) {
  const names = new Set(shown.map((trial) => trial.build));
  const describe = (tool) => tool && `${tool.description} ${tool.version}`;
  const row = (build) => lazy(
    [el("code", {}, `${build.target}::${build.toolchain}`), " ",
      el("span.muted", {}, [build.compiler, build.emulator].filter(Boolean).map(describe).join(" · "))],
    () => facts({
      Flags: build.compiler?.arguments.join(" "),
      "Emulator arguments": build.emulator?.arguments.join(" "),
      Checks: build.checks.join(", "),
      "Missing checks": build.missing_checks.join(", "),
      Objects: build.objects.map(({ name, hash, comment }) => `${name} ${hash} ${comment ?? ""}`).join("\n"),
      "Cases not defined": build.not_defined.join(", "),
      "Symbols without a case": build.without_case.join(", "),
    }));
  return section("Tools", list(builds.filter((build) => names.has(`${build.target}::${build.toolchain}`)), 15, row));
}

const results = el("div");

function update() {
  const words = search.value.toLowerCase().split(/\s+/);
  const chosen = filters.map(({ field, control }) => ({ field, value: control.value })).filter(({ value }) => value);
  const shown = trials.filter((trial) => chosen.every(({ field, value }) => trial[field] === value)
    && words.every((word) => trial.name.toLowerCase().includes(word)));
  const sections = [matrix, failures, errors, table, tools].map((render) => render(shown)).filter(Boolean);
  results.replaceChildren(...(shown.length > 0 ? sections : [section("No trial matches")]));
}

const tallies = Object.entries(STATUSES).map(([status, words]) => {
  const count = withStatus(trials, status).length;
  return count > 0 && el(`button.${status}`, { onclick: () => filterBy({ status }) }, `${number(count)} ${words}`);
});
main.append(
  el("p.brand", {}, "stencilcheck ", el("span.muted", {}, version)),
  el("h1.tallies", {}, trials.length > 0 ? tallies : "No trials"),
  el("p.muted", {}, totals.join(" ")),
  el("nav", {}, search, filters.map(({ control }) => control), el("button", { onclick: () => filterBy({}) }, "Reset"),
    el("label.muted", {}, "Colour by ", shade)),
  results);
update();
