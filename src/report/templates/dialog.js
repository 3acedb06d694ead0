
// The dialog shows the trial that the setting `trial` names.

const dialog = document.body.appendChild(el("dialog"));
dialog.addEventListener("close", () => !dialog.open && setting("trial") && go({ trial: "" }));
// On the press, as a selection of text that ends outside would count as a click there.
dialog.addEventListener("pointerdown", (event) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  const { clientX: x, clientY: y } = event;
  if (x < left || x > right || y < top || y > bottom) dialog.close();
});

function showDialog(trials, describe) {
  const trial = trials.find(({ name }) => name === setting("trial"));
  if (!trial) return dialog.close();
  const close = el("button.close", { onclick: () => dialog.close() }, "Close");
  dialog.replaceChildren(el("div", {}, close, describe(trial)));
  if (!dialog.open) dialog.showModal();
}

// A narrow screen breaks a name between its parts.
const breakable = (name) => name.split(/(?<=::|_)/).map((part) => [part, el("wbr")]);
const link = ({ name }, text = name) => el("button.link", { onclick: () => go({ trial: name }) }, breakable(text));

// A definition list of those facts that have a value.
function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value);
  return el("dl", {}, known.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}
