
// Errors as fractions of their bounds, on a logarithmic axis with one step for each bucket.

const BUCKETS = 12;
const TICKS = ["exact", "", "2⁻¹⁰", "", "2⁻⁸", "", "2⁻⁶", "", "2⁻⁴", "", "2⁻²", ""];

// With two digits, or as many as keep it from looking like the bound.
function ratio(value) {
  const rounded = [2, 3, 4, 5, 6, 7, 8].map((digits) => Number(value.toPrecision(digits)));
  return String(rounded.find((it) => it !== 1) ?? 1);
}

// Rounded down, so that 100% means all.
const percent = (share) => `${Math.floor(1000 * share + 1e-9) / 10}%`;

// Where a ratio lies along the axis, from 0 to 1.
const position = (value) => (value ? Math.max(1.5, BUCKETS + Math.log2(value)) : 0.5) / BUCKETS;

function axis() {
  const ticks = TICKS.map((tick) => el("span", {}, el("i", {}, tick)));
  return el("div.axis", {}, ticks, el("b", {}, "bound"));
}

// Bars for the inputs of all the trials, and a mark for each trial's worst error.
function errorPlot(trials) {
  const counts = Array(BUCKETS).fill(0);
  for (const trial of trials) trial.errors.forEach((count, bucket) => (counts[bucket] += count));
  const most = Math.max(...counts);
  const bars = counts.map((count) =>
    el("span", { title: `${number(count)} inputs` },
      count > 0 && el("i", { style: `height:${Math.max(5, 100 * Math.sqrt(count / most))}%` })));
  const marks = [...groupBy(trials, (trial) => trial.error)].map(([error, alike]) =>
    el("b", {
      style: `left:${100 * Math.min(1, position(error))}%`,
      title: `${ratio(error)}: ${alike.map((trial) => trial.build).join(", ")}`,
    }));
  return el("div.plot", {}, bars, marks);
}
