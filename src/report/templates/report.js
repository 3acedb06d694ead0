
// The page of a run. Each section shows the trials that pass the filters.

const { version, finished, totals, builds, trials: judged, read } = embedded("data");
// A run also reads the functions that have no case. They do not decide its verdict.
const trials = [...judged, ...read.map((trial) => ({ ...trial, status: "read" }))];
for (const trial of trials) {
  trial.build = `${trial.target}::${trial.toolchain}`;
  trial.name = `${trial.build}::${trial.symbol}`;
  trial.kind = trial.failure?.kind;
  trial.severity = -Object.keys(STATUSES).indexOf(trial.status);
  trial.conditions = trial.structure?.conditional_branches;
  trial.jumps = trial.structure?.indirect_jumps;
  if (trial.only_read) trial.inputs = null;
  trial.coverage = trial.branches?.total ? trial.branches.reached / trial.branches.total : null;
}
const distinct = (items, field) => [...new Set(items.map((item) => item[field]))].filter(Boolean).sort();
const withStatus = (items, status) => items.filter((trial) => trial.status === status);

searchBox("Name, glob or kind");
const FIELDS = { target: "targets", toolchain: "toolchains", family: "families", status: "statuses", kind: "kinds" };
for (const [field, plural] of Object.entries(FIELDS)) {
  select(field, [["", `All ${plural}`], ...distinct(trials, field).map((value) => [value, value])]);
}
const FILTERS = Object.keys(controls);
const filterBy = (values) => go(Object.fromEntries(FILTERS.map((name) => [name, values[name]])));

function filtered() {
  const chosen = Object.keys(FIELDS).map((field) => [field, setting(field)]).filter(([, value]) => value);
  const matches = matcher(setting("name"));
  return trials.filter((trial) => chosen.every(([field, value]) => trial[field] === value) && matches(trial));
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
const shades = Object.entries(MEASURES).filter(([field]) => anyHas(trials, field)).map(([field, { label }]) => [field, label]);
const shade = select("colour", [["", "status"], ...shades]);

function matrixCell(cell, most) {
  if (!cell) return el("td");
  const { target, toolchain, family } = cell[0];
  const properties = {
    onclick: () => filterBy({ target, toolchain, family }),
    title: [...groupBy(cell, (trial) => trial.status)]
      .map(([status, alike]) => `${alike.length} ${STATUSES[status]}`).join(", "),
  };
  const status = Object.keys(STATUSES).find((status) => withStatus(cell, status).length > 0);
  if (!shade.value) {
    const count = status === "pass" ? withStatus(cell, status).length : `${withStatus(cell, status).length}/${cell.length} ${status}`;
    return el("td", {}, el(`button.${status}`, properties, count));
  }
  if (cell.every((trial) => trial[shade.value] == null)) return el("td", {}, el(`button.${status}`, properties, "–"));
  const { of = largest, format, heat } = MEASURES[shade.value];
  const value = of(cell, shade.value);
  const style = `--heat:${65 * Math.min(1, heat(value, most))}%`;
  return el("td", {}, el(status === "fail" ? "button.fail" : "button.heat", { ...properties, style }, format(value)));
}

function matrix(shown) {
  // Failing columns come first, where a narrow screen shows them.
  const families = [...new Set([...distinct(withStatus(shown, "fail"), "family"), ...distinct(shown, "family")])];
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

const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const faultsOf = (failed) => [...groupBy(failed, (trial) => trial.failure.cause).values()];

// The first few faults are shown in full, and the others by one line, so that none is far down the page.
function faults(failed, noun, inFull) {
  const all = faultsOf(failed);
  const item = (fault) => {
    const [trial, ...alike] = fault;
    const story = () => showFailure(trial);
    const targets = distinct(fault, "target");
    return el("div.item", {},
      badge(trial.status, trial.kind), " ", link(trial), " ",
      el("span.muted", {}, "on ", targets.length > 3 ? counted(targets.length, "target") : targets.join(", ")),
      all.indexOf(fault) < inFull ? story() : lazy(trial.failure.message.split("\n")[0], story),
      alike.length > 0 && lazy(`Alike in ${counted(alike.length, "other trial")}`,
        () => el("p.names", {}, alike.map((other) => link(other)))));
  };
  return all.length > 0
    && section(`${counted(all.length, noun)}, in ${counted(failed.length, "trial")}`, list(all, 20, item));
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

function table(shown) {
  const measure = (field) => measured(shown, field, MEASURES[field]?.format ?? whole);
  return sortedTable("Trials", shown, {
    name: ["Trial", (trial) => el("td", {}, link(trial))],
    severity: ["Status", (trial) => el("td", {}, badge(trial.status))],
    inputs: ["Inputs", plain("inputs", number)],
    error: ["Error / bound", measure("error")],
    coverage: ["Coverage", measure("coverage")],
    instructions: ["Instructions", measure("instructions")],
    size: ["Code bytes", measure("size")],
    total: ["With all it reaches", measure("total")],
    stack: ["Stack bytes", measure("stack")],
    conditions: ["Branches", measure("conditions")],
    jumps: ["Indirect jumps", measure("jumps")],
  }, "severity");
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

function showResults() {
  const shown = filtered();
  const sections = [
    faults(withStatus(shown, "fail"), "distinct fault", 2), matrix(shown),
    faults(withStatus(shown, "xfail"), "known fault", 0),
    faults(withStatus(shown, "read").filter((trial) => trial.failure), "audit finding", 0), errors(shown), table(shown), tools(shown),
  ];
  results.replaceChildren(...(shown.length > 0 ? sections.filter(Boolean) : [section("No trial matches")]));
}

watch([...FILTERS, "colour"], showResults);
watch(["sort"], () => sortTable());
watch(["trial"], () => showDialog(trials, describeTrial));

const tallies = Object.entries(STATUSES).map(([status, words]) => {
  const those = withStatus(trials, status);
  const lead = status === "fail" && `${counted(faultsOf(those).length, "fault")}: `;
  return those.length > 0
    && el(`button.${status}`, { onclick: () => filterBy({ status }) }, lead, `${number(those.length)} ${words}`);
});
const date = finished != null && ` · ${new Date(1000 * finished).toISOString().slice(0, 16).replace("T", " ")} UTC`;
main.append(
  el("p.brand", {}, "stencilcheck ", el("span.muted", {}, version, date)),
  el("h1.tallies", {}, trials.length > 0 ? tallies : "No trials"),
  el("p.muted", {}, totals.join(" ")),
  el("nav", {}, FILTERS.map((name) => controls[name]), el("button", { onclick: () => filterBy({}) }, "Reset"),
    el("label.muted", {}, "Colour by ", shade)),
  results);
update();
