
// A table that sorts by any column. The setting `sort` names one, with a minus where it is reversed.

// Fills the table in the current order. Its headings stay, and so does the focus.
let sortTable = () => {};

const anyHas = (items, field) => items.some((item) => item[field] != null);

// `offered` has, by field, a column's title and what makes an item's cell. Empty columns are left out.
function sortedTable(title, items, offered, usualOrder) {
  const columns = Object.fromEntries(Object.entries(offered).filter(([field]) => anyHas(items, field)));
  const order = () => setting("sort") || usualOrder;
  const headings = Object.entries(columns).map(([field, [title]]) => el("th", {},
    el("button.link", { onclick: () => go({ sort: order() === field ? `-${field}` : field }) }, title)));
  const row = (item) => el("tr", {}, Object.values(columns).map(([, cell]) => cell(item)));
  const [body, footer] = [el("tbody"), el("div")];
  sortTable = () => {
    // Names start with the least, and numbers with the greatest.
    const field = order().replace("-", "");
    const sign = (field === "name") === (field === order()) ? 1 : -1;
    Object.keys(columns).forEach((name, column) => {
      headings[column].ariaSort = name !== field ? null : sign > 0 ? "ascending" : "descending";
    });
    // Items without a value come last either way.
    const sorted = [...items].sort(({ [field]: a }, { [field]: b }) =>
      (a == null) - (b == null) || sign * ((a > b) - (a < b)));
    const length = Math.max(25, body.children.length);
    body.replaceChildren();
    footer.replaceChildren(paged(body, sorted, length, row));
  };
  sortTable();
  const table = el("table.trials", {}, el("thead", {}, el("tr", {}, headings)), body);
  return section(`${title} (${number(items.length)})`, el("div.scroll", {}, table), footer);
}

const plain = (field, format) => ({ [field]: value }) => el("td", {}, value != null && format(value));

// A column of numbers, each with a bar for its share of the greatest.
function measured(items, field, format) {
  const most = largest(items, field) || 1;
  return ({ [field]: value }) =>
    el("td.measure", { style: `--share:${(100 * (value ?? 0)) / most}%` }, value != null && format(value));
}
