// What the page can show: each of the profile's events, and wall-clock time, which is CPU time and waits together.

const UNIT_STEPS = { nanoseconds: ["ns", "µs", "ms", "s"], bytes: ["B", "kB", "MB", "GB", "TB"] };

// As format_amount in weight.c words it.
function amountText(weight, unit) {
  const steps = UNIT_STEPS[unit];
  let [value, step] = [weight, 0];
  for (; value >= 999.5 && step + 1 < steps.length; step++) value /= 1000;
  return `${value.toFixed(step ? (value < 99.95) + (value < 9.995) : 0)} ${steps[step]}`;
}

// The time of day at so many seconds into the profile, in the reader's zone. Swedish has the order of ISO 8601.
function clockText({ startedAt }, seconds, digits, more) {
  const fractionalSecondDigits = Math.min(digits, 3) || undefined;
  const format = { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits, ...more };
  return new Date(Math.round(startedAt + 1000 * seconds)).toLocaleString("sv-SE", format).replace(",", ".");
}

// Counts are in samples of the mean weight of a measure's first lane on their side. Only those of a plain profile are shown
// as such: for waits and allocations, the number of samples says nothing.
class Measure {
  constructor(event, lanes) {
    Object.assign(this, event, { key: event.name, lanes });
    this.title = event.noun ? capitalized(event.noun) : event.name;
    this.meanWeights = [0, 1].map((side) => lanes.find((lane) => lane.side === side)?.meanWeight);
    this.hasAmounts = event.unit in UNIT_STEPS && lanes.length > 0 && lanes.every((lane) => lane.hasPeriods);
    this.isInSamples = !this.hasAmounts || event.isCpuTime;
  }

  amountText(count, side = 0) {
    return amountText(count * this.meanWeights[side], this.unit);
  }

  text(count, side = 0) {
    return this.isInSamples ? samplesText(count) : this.amountText(count, side);
  }

  // For a column of numbers.
  shortText(count) {
    return this.isInSamples ? countText(count) : this.amountText(count);
  }

  sumOfLanes(field) {
    return sum(this.lanes.map((lane) => lane[field] * this.scaleOf(lane)));
  }

  // What a lane's counts are multiplied by.
  scaleOf(lane) {
    return lane.meanWeight / this.meanWeights[lane.side];
  }
}

// The first is the one that the page opens with.
function listMeasures({ events, lanes, comparisons, mainEvent, strings }) {
  const named = (string) => events.find((event) => event.name === strings[string]) ?? { name: "" };
  const compared = (comparison) =>
    new Measure(
      { ...named(comparison.sides[1].event), comparison },
      lanes.filter((lane) => lane.event === strings[comparison.sides[lane.side].event]),
    );
  if (comparisons.length) return comparisons.map(compared);
  const ordered = [...new Set([named(mainEvent), ...events])];
  const measures = ordered.map(
    (event) =>
      new Measure(
        event,
        lanes.filter((lane) => lane.event === event.name),
      ),
  );
  for (const measure of measures)
    if (measures.some((other) => other !== measure && other.noun === measure.noun)) measure.title = measure.name;
  const parts = ["isCpuTime", "hasWaits"].map((kind) => measures.find((measure) => measure[kind] && measure.hasAmounts));
  if (!parts.every(Boolean)) return measures;
  const wall = { name: "wall", noun: "wall-clock time", unit: "nanoseconds", hasWaits: true };
  return [
    new Measure(
      wall,
      parts.flatMap((part) => part.lanes),
    ),
    ...measures,
  ];
}
