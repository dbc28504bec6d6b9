// The plots beside the timeline's rows: how busy each thread was, in the colours of what it ran or waited for, over the time in
// which it had nothing to do.

const BAR_WIDTH = 3;
const SAMPLES_IN_A_BAR = 4;
const IDLE_FULL = 255;
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600]; // seconds

class Timeline {
  constructor(model) {
    this.model = model;
    this.list = $("#lanes");
    this.laneList = new LaneList(model, () => this.update());
    this.list.addEventListener("pointerdown", (event) => this.drag(event));
  }

  update() {
    const { model, list, laneList } = this;
    laneList.update();
    const { frames, only, label, idle, clock } = model.state;
    const look = JSON.stringify([list.clientWidth, frames, only, label, idle, clock, themeColour("--idle")]);
    if (laneList.rows !== this.rows || look !== this.look) this.draw(laneList.rows);
    Object.assign(this, { rows: laneList.rows, look });
    this.showRange(model.state.range());
  }

  draw(rows) {
    const plot = this.list.querySelector(".plot");
    if (!plot) return;
    const { profile, measure } = this.model;
    const { clientWidth: width, clientHeight: height } = plot;
    // For a clock, a bar is full if a thread ran or waited all the while.
    const periods = measure.hasAmounts && measure.unit === "nanoseconds" ? profile.duration / measure.meanWeights[0] : 0;
    const isSampled = periods && (measure.isCpuTime || measure.key === "wall");
    const count = Math.max(Math.floor(Math.min(width / BAR_WIDTH, isSampled ? periods / SAMPLES_IN_A_BAR : Infinity)), 1);
    const bars = rows.map((row) => this.countBars(row, count, periods / count));
    const tallest = Math.max(...bars.map((each) => each.tallest));
    const idleColour = themeColour("--idle");
    this.list.querySelectorAll("canvas").forEach((canvas, i) => {
      const context = prepareCanvas(canvas, width, height);
      context.fillStyle = idleColour;
      drawIdleTime(context, bars[i].idle, width, height);
      drawBars(context, bars[i], !periods ? tallest : Math.max(periods / count, rows[i].members ? bars[i].tallest : 0), width, height);
    });
    this.drawAxis(width, bars.some(({ idle }) => idle.some(Boolean)) && (measure.hasWaits ? "Idle" : "Not running"));
  }

  // `full` is the count of one thread that is busy for a whole bar. In `idle`, 1 stands for all of the row's threads.
  countBars({ lanes, members }, count, full) {
    const { profile, measure, stackShades, wantedStacks, waitShades } = this.model;
    const samples = new Float32Array(count * shades.length);
    const [totals, idleWaits] = [0, 1].map(() => new Float32Array(count));
    const scale = count / (profile.duration / profile.tick + 1);
    const [running, idleShade] = ["", "idle"].map((wait) => waitShades.get(wait));
    const hasSpans = measure.hasWaits && full > 0;
    const threads = members?.length ?? 1;
    const add = (bar, stack, amount) => {
      if (!wantedStacks[stack]) {
        if (stackShades[stack] === idleShade) idleWaits[bar] += amount / full / threads;
        return;
      }
      samples[bar * shades.length + stackShades[stack]] += amount;
      totals[bar] += amount;
    };
    for (const lane of lanes) {
      const { times, stacks, counts, length } = lane;
      const laneScale = measure.scaleOf(lane);
      for (let i = 0; i < length; i++) {
        const [start, amount] = [times[i] * scale, counts[i] * laneScale];
        if (!hasSpans || stackShades[stacks[i]] === running) add(Math.floor(start), stacks[i], amount);
        else spread(start, Math.min(start + amount / full, count), (bar, part) => add(bar, stacks[i], part * full));
      }
    }
    return { samples, totals, tallest: Math.max(...totals), idle: measure.hasWaits ? idleWaits : meanIdleTime(lanes) };
  }

  drawAxis(width, idleName) {
    const { profile, state } = this.model;
    const { seconds, startedAt } = profile;
    const hasClock = Boolean(state.clock && startedAt);
    const least = (seconds * (hasClock ? 90 : 70)) / width || 1;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [...(hasClock && least > 1 ? CLOCK_STEPS : []), ...[1, 2, 5, 10].map((factor) => factor * power)].find(
      (each) => each >= least,
    );
    const marks = [];
    for (let time = hasClock ? (step - ((startedAt / 1000) % step)) % step : 0; time < seconds * (1 - 50 / width); time += step) {
      const text = hasClock ? clockText(profile, time, Math.max(-Math.floor(Math.log10(step)), 0)) : `${+time.toPrecision(6)} s`;
      marks.push(element("span", { style: `left: ${(width * time) / seconds}px` }, text));
    }
    fill($("#axis"), element("span.key", null, idleName && [swatch("var(--idle)"), idleName]), marks);
  }

  showRange(range) {
    const { seconds } = this.model.profile;
    this.list.classList.toggle("has-range", Boolean(range));
    ["--from", "--to"].forEach((name, i) => this.list.style.setProperty(name, `${Math.min(range?.[i] / seconds, 1) * 100}%`));
  }

  // A click without a drag clears the range.
  drag(start) {
    const plot = start.target.closest(".plot");
    if (!plot || start.button) return;
    const { left, width } = plot.getBoundingClientRect();
    const { seconds } = this.model.profile;
    const timeAt = ({ clientX }) => Math.min(Math.max((clientX - left) / width, 0), 1) * seconds;
    const rangeTo = (event) => [timeAt(start), timeAt(event)].sort((a, b) => a - b);
    plot.setPointerCapture(start.pointerId);
    start.preventDefault();
    plot.onpointermove = (event) => this.showRange(rangeTo(event));
    plot.onlostpointercapture = () => {
      plot.onpointermove = plot.onpointerup = null;
      this.showRange(this.model.state.range());
    };
    plot.onpointerup = (event) => {
      const [from, to] = Math.abs(event.clientX - start.clientX) < 3 ? [0, seconds] : rangeTo(event);
      this.model.state.change({ from: from ? from.toFixed(3) : "", to: to < seconds ? to.toFixed(3) : "" });
    };
  }
}

// Calls `visit(bar, part)` for each bar that lies between two places, with the part of it that does.
function spread(start, end, visit) {
  for (let bar = Math.floor(start); bar < end; bar++) visit(bar, Math.min(end, bar + 1) - Math.max(start, bar));
}

// From what a recording notes of its threads even without waits.
function meanIdleTime(lanes) {
  const known = lanes.filter((lane) => lane.idle.length);
  const shares = new Float32Array(known[0]?.idle.length ?? 0);
  for (const { idle } of known) for (let bin = 0; bin < idle.length; bin++) shares[bin] += idle[bin] / (IDLE_FULL * known.length);
  return shares;
}

// Idle time hangs from the top, as busy time rises from the bottom.
function drawIdleTime(context, idle, width, height) {
  const step = Math.max(Math.round((idle.length * BAR_WIDTH) / width), 1);
  for (let bin = 0; bin < idle.length; bin += step) {
    const part = idle.subarray(bin, bin + step);
    const [x, end] = [bin, bin + step].map((edge) => Math.round((edge * width) / idle.length));
    context.fillRect(x, 1, end - x, (sum(part) / part.length) * (height - 1));
  }
}

function drawBars(context, { samples, totals }, full, width, height) {
  totals.forEach((total, bar) => {
    const [x, end] = [bar, bar + 1].map((edge) => Math.round((edge * width) / totals.length));
    let y = height;
    for (let shade = 0; total && shade < shades.length; shade++) {
      const part = ((height - 1) * samples[bar * shades.length + shade]) / Math.max(full, total);
      if (!part) continue;
      context.fillStyle = shades[shade].colour;
      context.fillRect(x, (y -= part), end - x, part);
    }
  });
}
