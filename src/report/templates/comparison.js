
// A comparison, in full. Each section shows the trials that pass the filter.

const [{ blocks }, changed] = embedded("data");
const growth = ([before, after]) => (after - before) / (before || 1);
changed.forEach((trial, index) => {
  const { sizes, sizes: [before, after], instructions } = trial;
  const slowdown = instructions && growth(instructions);
  Object.assign(trial, { index, before, after, bytes: after - before, share: growth(sizes), slowdown });
});
const sections = blocks.filter(({ block }) => block === "section");
const changedNames = new Set(changed.map(({ name }) => name));

const signed = (options) => new Intl.NumberFormat("en", { signDisplay: "exceptZero", ...options }).format;
const [inBytes, inPercent] = [signed({}), signed({ style: "percent", maximumFractionDigits: 1 })];
let diffs;

function describeChange({ name, only_read, index, sizes, bytes, share, instructions, slowdown }) {
  const text = (diffs ??= embedded("deferred"))[index];
  const tones = { "-": "fail", "+": "pass" };
  const lines = text.trimEnd().split("\n").map((line) => el(`span.${tones[line[0]] ?? "muted"}`, {}, line + "\n"));
  const fromTo = (values) => values.map(number).join(" → ");
  return [
    el("h2", {}, el("code", {}, name)),
    facts({
      "Code size": `${fromTo(sizes)} bytes (${inBytes(bytes)}, ${inPercent(share)})`,
      Instructions: instructions && `${fromTo(instructions)} for an input (${inPercent(slowdown)})`,
      Inputs: only_read && "none: it was only read",
    }),
    sections.flatMap(({ title, status, items }) => items.filter(({ names }) => names.includes(name)).map(({ text }) =>
      el("p", {}, el(`strong.${status ?? "plain"}`, {}, title.split(" (")[0]), " ", text))),
    text ? el("pre.diff", {}, lines) : el("p.muted", {}, "The reports hold no differing instructions in this symbol's own code."),
  ];
}

const showNames = (names) =>
  el("div.names", {}, names.map((name) => (changedNames.has(name) ? link({ name }) : el("code", {}, name))));

function showItem({ text, names, detail }) {
  const rest = names.slice(3);
  return el("div.item", {},
    el("div.change", {}, el("strong", {}, text), showNames(names.slice(0, 3))),
    rest.length > 0 && lazy(`and ${number(rest.length)} more`, () => showNames(rest)),
    detail && el("pre", {}, detail));
}

function codeTable(shown) {
  return sortedTable("Changed code", shown, {
    name: ["Symbol", (trial) => el("td", {}, link(trial), trial.only_read && el("span.muted", {}, " only read"))],
    bytes: ["Bytes", plain("bytes", inBytes)],
    share: ["Percent", plain("share", inPercent)],
    before: ["Old size", plain("before", number)],
    after: ["New size", plain("after", number)],
    slowdown: ["Instructions executed", plain("slowdown", inPercent)],
  }, "bytes");
}

const results = el("div");

function showResults() {
  const matches = matcher(setting("name"));
  const passes = (name) => matches({ name, symbol: name.split("::").pop() });
  const findings = sections.map(({ title, status, items }) => {
    const shown = items.map((item) => ({ ...item, names: item.names.filter(passes) })).filter((it) => it.names.length);
    return shown.length > 0 && el("section", {}, el(`h2.${status ?? "plain"}`, {}, title), list(shown, 8, showItem));
  });
  const trials = changed.filter(({ name }) => passes(name));
  results.replaceChildren(...[...findings, trials.length > 0 && codeTable(trials)].filter(Boolean));
}

const verdict = blocks.find(({ block }) => block === "verdict");
const [headline, ...remarks] = verdict.text.split("; ");
document.title += `: ${headline}`;
main.append(
  el("p.brand", {}, "stencilcheck"), el(`h1.${verdict.status}`, {}, headline),
  ...remarks.map((text) => el("p.remark", {}, text)),
  ...blocks.filter(({ block }) => block === "paragraph").map(({ text }) => el("p.muted", {}, text)),
  el("nav", {}, searchBox("Name or glob")), results);
watch(["name"], showResults);
watch(["sort"], () => sortTable());
watch(["trial"], () => showDialog(changed, describeChange));
update();
