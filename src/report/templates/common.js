"use strict";

const main = document.querySelector("main");
const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const number = new Intl.NumberFormat("en").format;

// Makes an element from "tag.class". Strings become text nodes, so no data turns into markup.
function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}

const section = (title, ...content) => el("section", {}, el("h2", {}, title), content);

// Renders the first `step` items into a container, and more of them on request.
function paged(container, items, step, render) {
  let shown = 0;
  const button = el("button.more", { onclick: showMore });
  function showMore() {
    container.append(...items.slice(shown, shown + step).map(render));
    shown += step;
    step *= 2;
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${number(items.length - shown)} left)`;
  }
  showMore();
  return button;
}

function list(items, step, render) {
  const container = el("div.list");
  return [container, paged(container, items, step, render)];
}

// A disclosure whose content is made when it is first opened.
function lazy(summary, content) {
  const details = el("details", {}, el("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(el("div", {}, content())), { once: true });
  return details;
}

// Each word must match. A plain one is a kind, or part of a name. A glob is a whole name or a whole symbol.
function matcher(words) {
  const tests = words.split(/\s+/).map((word) => {
    const source = word.replace(/[.+^${}()|[\]\\]/g, "\\$&").replace(/\*+/g, ".*").replaceAll("?", ".");
    const pattern = new RegExp(/[*?]/.test(word) ? `^${source}$` : source, "i");
    return ({ name, symbol, kind }) => pattern.test(name) || pattern.test(symbol) || kind === word;
  });
  return (trial) => tests.every((test) => test(trial));
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  }
  return groups;
}

const largest = (items, field) => items.reduce((most, item) => Math.max(most, item[field] ?? 0), 0);
