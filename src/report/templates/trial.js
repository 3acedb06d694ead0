
// Everything about one trial.

const STATUSES = { fail: "failed", xfail: "known to fail", skip: "skipped", pass: "passed", read: "only read" };
const badge = (status, text = status) => el(`span.badge.${status}`, {}, text);
const bytes = (count) => (count == null ? null : `${number(count)} bytes`);

const quoted = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

// A page on disk knows where its folder is. Any other can only name the file within the folder.
function showCommand([before, after], replay, href) {
  const isOnDisk = location.protocol === "file:";
  const path = isOnDisk ? decodeURIComponent(new URL(href, location).pathname) : replay;
  const text = el("code", {}, before + quoted(path) + after);
  const copy = el("button", {}, "Copy");
  copy.addEventListener("click", () => {
    getSelection().selectAllChildren(text);
    // Unlike navigator.clipboard, this also works on a page that is served without TLS.
    if (document.execCommand("copy")) copy.textContent = "Copied";
  });
  return el("p.command", {}, copy, text, !isOnDisk && el("span.muted", {}, "in a downloaded copy of this folder"));
}

function showFailure({ failure: { message, replay, command }, reason, status }) {
  const href = "./" + replay?.split("/").map(encodeURIComponent).join("/");
  return [
    status === "xfail" && el("p", {}, `Known failure: ${reason}`),
    el("pre.message", {}, message.split("\n").map((line) => el("span", {}, line + "\n"))),
    command && showCommand(command, replay, href),
    replay && el("p.muted", {}, "Saved input: ", el("a", { href }, replay)),
  ];
}

let code;
const deferred = () => (code ??= embedded("deferred"));
const unreachedOf = ({ branches }) => (branches ? deferred().unreached[branches.unreached] : []);
const never = ({ jumps }) => (jumps ? "never jumps" : "never falls through");

function showUnreached(trial) {
  const lines = unreachedOf(trial).map((it) => `${it.place}${it.source ? ` (${it.source})` : ""} ${never(it)}`);
  return lines.length > 0 && [el("h3", {}, "Unreached directions"), el("pre", {}, lines.join("\n"))];
}

function showListing(trial) {
  const { offsets, instructions } = deferred().listings[trial.listing];
  const unreached = groupBy(unreachedOf(trial), ({ place }) => place);
  const lines = instructions.map((instruction, line) => {
    const { text, relocation, hole } = code.instructions[instruction];
    const missed = unreached.get(`${trial.symbol}+0x${(offsets[line] - offsets[0]).toString(16)}`);
    return el(missed ? "tr.unreached" : hole ? "tr.hole" : "tr", {},
      el("td.muted", {}, offsets[line].toString(16)),
      el("td", {}, text, missed && el("span.xfail", {}, "  ", missed.length > 1 ? "never runs" : never(missed[0]))),
      el("td.relocation", {}, hole && "hole: ", relocation));
  });
  return lines.length > 0 && [el("h3", {}, "Disassembly"), el("div.scroll", {}, el("table.listing", {}, lines))];
}

function exhaustion({ exhaustive, enumerated: { total, start, end, outside_contract } }) {
  if (exhaustive) return `yes: ${number(total)} inputs, ${number(outside_contract)} of them outside the contract`;
  return end - start < total ? `no: this shard has ${number(end - start)} of ${number(total)} inputs` : "no: it failed";
}

function structureFacts(structure) {
  const others = structure.landing_pads - structure.starts_with_landing_pad;
  return {
    Section: structure.section,
    "Sections it reaches": structure.sections.join(", "),
    Holes: structure.holes.join(", "),
    Imports: structure.imports.join(", "),
    "Landing pads": [structure.starts_with_landing_pad && "at its start", others > 0 && `${others} within`]
      .filter(Boolean).join(", "),
    "Frame pointer": structure.sets_frame_pointer ? "is set up" : "is not set up",
    "Conditional branches": number(structure.conditional_branches),
    "Indirect jumps": number(structure.indirect_jumps),
    "Not checked": structure.not_decoded && "it has instructions that no disassembler here knows",
  };
}

function describeTrial(trial) {
  return [
    el("h2", {}, badge(trial.status), " ", el("code", {}, trial.name)),
    trial.failure ? showFailure(trial) : trial.reason && el("p", {}, trial.reason),
    facts({
      Inputs: trial.only_read ? "none: it was only read" : `${number(trial.inputs)} in ${ratio(trial.seconds)} s`,
      Exhaustive: trial.enumerated && exhaustion(trial),
      Outputs: trial.error != null && `${number(trial.judged)} judged, ${number(trial.unjudged)} unjudged`,
      "Worst error": trial.error && `${ratio(trial.error)} of the bound`,
      Instructions: trial.instructions != null && `${number(trial.instructions)} for an input, on average`,
      Coverage: trial.coverage != null
        && `${trial.branches.reached} of ${trial.branches.total} branch directions (${percent(trial.coverage)})`,
      "Code size": bytes(trial.size),
      "With all it reaches": bytes(trial.total),
      "Peak stack": bytes(trial.stack),
      "Final jump": trial.droppable != null && (trial.droppable ? "can be dropped" : "cannot be dropped"),
      "Relocation types": trial.relocations?.join(", "),
      "Support symbols": trial.support?.join(", "),
      ...(trial.structure && structureFacts(trial.structure)),
    }),
    trial.error > 0 && [el("h3", {}, "Error against bound"), errorPlot([trial]), axis()],
    showUnreached(trial),
    trial.listing != null && showListing(trial),
  ];
}
