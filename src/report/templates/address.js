
// All that the page shows follows from its address, so it can be linked to, and Back works.

const setting = (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "";

// The address with these settings changed. An empty one is left out.
function address(changes) {
  const settings = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) value ? settings.set(name, value) : settings.delete(name);
  return `#${settings}`;
}

function go(changes, how = "pushState") {
  history[how](null, "", address(changes));
  update();
}

// By setting, the control that shows it. The browser must not restore what they showed before.
const controls = {};
const views = [];

// Calls `render` when any of these settings has changed, so that all else keeps its focus and its place.
const watch = (names, render) => views.push({ names, render });

function update() {
  for (const [name, control] of Object.entries(controls)) {
    if (control.value !== setting(name)) control.value = setting(name);
  }
  for (const view of views) {
    const now = JSON.stringify(view.names.map(setting));
    if (now !== view.seen) view.render();
    view.seen = now;
  }
}

addEventListener("popstate", update);

function searchBox(placeholder) {
  // Typing makes one step of the history.
  const oninput = ({ target }) => go({ name: target.value }, setting("name") ? "replaceState" : "pushState");
  return (controls.name = el("input", { type: "search", placeholder, ariaLabel: "name", autocomplete: "off", oninput }));
}

function select(name, options) {
  const onchange = ({ target }) => go({ [name]: target.value });
  const choices = options.map(([value, text]) => el("option", { value }, text));
  return (controls[name] = el("select", { ariaLabel: name, autocomplete: "off", onchange }, choices));
}
