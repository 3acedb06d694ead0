
// A comparison, in full. Each section shows the trials that pass the filter.

const [{ blocks }, changed] = embedded("data");
changed.forEach((symbol, index) => {
  const [before, after] = symbol.sizes;
  Object.assign(symbol, { index, before, after, bytes: after - before, share: (after - before) / (before || 1) });
});
const changeOf = new Map(changed.map((symbol) => [symbol.name, symbol]));
let diffs;

function showDiff({ index }) {
  const text = (diffs ??= embedded("deferred"))[index];
  const tones = { "-": "fail", "+": "pass" };
  const lines = text.trimEnd().split("\n").map((line) => el(`span.${tones[line[0]] ?? "muted"}`, {}, line + "\n"));
  return text ? el("pre.diff", {}, lines) : el("p.muted", {}, "The reports hold no differing instructions.");
}

// A name opens the diff of its code, if that has changed.
function showName(name, symbol = changeOf.get(name)) {
  return symbol ? lazy(el("code", {}, name), () => showDiff(symbol)) : el("code", {}, name);
}

const codes = (names) => el("div.names", {}, names.map((name) => showName(name)));

function showItem({ text, names, detail }) {
  const rest = names.slice(3);
  return el("div.item", {},
    el("strong", {}, text),
    codes(names.slice(0, 3)),
    rest.length > 0 && lazy(`and ${number(rest.length)} more`, () => codes(rest)),
    detail && el("pre", {}, detail));
}

const signed = (options) => new Intl.NumberFormat("en", { signDisplay: "exceptZero", ...options }).format;
const [inBytes, inPercent] = [signed({}), signed({ style: "percent", maximumFractionDigits: 1 })];
const COLUMNS = { name: "Symbol", before: "Old bytes", after: "New bytes", bytes: "Difference", share: "In percent" };
let order = { field: "bytes", sign: -1 };

function codeTable(shown) {
  const [body, footer] = [el("tbody"), el("div")];
  const row = (symbol) => el("tr", {}, el("td", {}, showName(symbol.name, symbol)),
    [number(symbol.before), number(symbol.after), inBytes(symbol.bytes), inPercent(symbol.share)]
      .map((text) => el("td", {}, text)));
  const headings = Object.entries(COLUMNS).map(([field, title]) => {
    const onclick = () => sort({ field, sign: field === order.field ? -order.sign : field === "name" ? 1 : -1 });
    return el("th", {}, el("button.link", { onclick }, title));
  });
  function sort(wanted) {
    const { field, sign } = (order = wanted);
    Object.keys(COLUMNS).forEach((name, column) => {
      headings[column].ariaSort = name !== field ? null : sign > 0 ? "ascending" : "descending";
    });
    const sorted = [...shown].sort((a, b) => sign * ((a[field] > b[field]) - (a[field] < b[field])));
    body.replaceChildren();
    footer.replaceChildren(paged(body, sorted, 25, row));
  }
  sort(order);
  const table = el("table.trials", {}, el("thead", {}, el("tr", {}, headings)), body);
  return el("section", {}, el("h2", {}, `Changed code (${number(shown.length)})`), el("div.scroll", {}, table), footer);
}

const search = el("input", { type: "search", placeholder: "Filter by name or glob", ariaLabel: "name", oninput: update });
const results = el("div");

function update() {
  const tests = search.value.split(/\s+/).map(matcher);
  const passes = (name) => tests.every((test) => test({ name, symbol: name.split("::").pop() }));
  const sections = blocks.filter(({ block }) => block === "section").map(({ title, status, items }) => {
    const shown = items.map((item) => ({ ...item, names: item.names.filter(passes) })).filter((it) => it.names.length);
    return shown.length > 0 && el("section", {}, el(`h2.${status ?? "plain"}`, {}, title), list(shown, 8, showItem));
  });
  const symbols = changed.filter(({ name }) => passes(name));
  results.replaceChildren(...[...sections, symbols.length > 0 && codeTable(symbols)].filter(Boolean));
}

const verdict = blocks.find(({ block }) => block === "verdict");
document.title += `: ${verdict.text}`;
main.append(
  el("p.brand", {}, "stencilcheck"), el(`h1.${verdict.status}`, {}, verdict.text),
  ...blocks.filter(({ block }) => block === "paragraph").map(({ text }) => el("p.muted", {}, text)),
  el("nav", {}, search), results);
update();
