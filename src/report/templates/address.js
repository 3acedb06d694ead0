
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

addEventListener("popstate", () => update());

// Calls `render` when any of these settings has changed, so that all else keeps its focus and its place.
function watching(names, render) {
  let seen;
  return () => {
    const now = JSON.stringify(names.map(setting));
    if (now !== seen) render();
    seen = now;
  };
}
