
// A summary or a comparison, in full.

const codes = (names) => el("p.names", {}, names.map((name) => el("code", {}, name)));

function showItem({ text, names, detail }) {
  const rest = names.slice(3);
  return el("div.item", {},
    el("strong", {}, text),
    codes(names.slice(0, 3)),
    rest.length > 0 && lazy(`and ${number(rest.length)} more`, () => codes(rest)),
    detail && el("pre", {}, detail));
}

const showRow = (tag) => (cells) =>
  el("tr", {}, cells.map(({ text, status }) => el(`${tag}.${status ?? "plain"}`, {}, text)));

const blocks = {
  verdict({ text, status }) {
    document.title += `: ${text}`;
    main.prepend(el("p.brand", {}, "stencilcheck"), el(`h1.${status}`, {}, text));
  },
  paragraph: ({ text }) => main.append(el("p.muted", {}, text)),
  section: ({ title, status, items }) =>
    main.append(el("section", {}, el(`h2.${status ?? "plain"}`, {}, title), list(items, 8, showItem))),
  table: ({ header, rows }) =>
    main.append(el("section.scroll", {}, el("table", {}, showRow("th")(header), rows.map(showRow("td"))))),
};
for (const block of embedded("data").blocks) blocks[block.block](block);
