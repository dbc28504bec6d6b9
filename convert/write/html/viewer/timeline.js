// A lane for each thread: how busy it was, in the colours of what it ran, over the time in which it did not run.

const LANES_SHOWN = 256;
const BAR_WIDTH = 3;
const SAMPLES_IN_A_BAR = 4;

function laneName(lane) {
  const name = lane.name || "Unnamed thread";
  return lane.tid < 0 ? name : `${name} ${lane.tid}`;
}

class Timeline {
  constructor(model) {
    this.model = model;
    this.list = $("#lanes");
    this.list.addEventListener("pointerdown", (event) => this.drag(event));
  }

  update() {
    const { model, list } = this;
    const lanes = model.lanes.slice(0, LANES_SHOWN);
    if (model.lanes !== this.lanes) this.build(lanes);
    const look = `${list.clientWidth} ${model.state.frames} ${themeColour("--idle")}`;
    if (model.lanes !== this.lanes || look !== this.look) this.draw(lanes);
    Object.assign(this, { lanes: model.lanes, look });
    lanes.forEach((lane, i) => {
      list.children[i].classList.toggle("left-out", !model.isChosen(lane));
      list.children[i].firstChild.setAttribute("aria-pressed", Boolean(model.state.threads) && model.isChosen(lane));
    });
    this.showRange(model.state.range());
  }

  build(lanes) {
    const all = this.model.lanes.reduce((sum, lane) => sum + lane.samples, 0);
    const row = (lane) =>
      element(
        "div.lane",
        null,
        element(
          "button",
          { type: "button", title: `${laneName(lane)} of process ${lane.pid}`, onclick: (event) => this.choose(lane, event) },
          element("span.cut", null, laneName(lane)),
          element("span.faint.wide", null, shareText(lane.samples, all)),
        ),
        element("div.plot", null, element("canvas")),
      );
    const hidden = this.model.lanes.length - lanes.length;
    fill(this.list, lanes.map(row), hidden > 0 && element("p.faint", null, `The Thread menu has ${countText(hidden)} more`));
  }

  choose(lane, { ctrlKey, metaKey, shiftKey }) {
    const { state } = this.model;
    const chosen = state.threads.split(",").filter(Boolean);
    const others = chosen.filter((each) => each !== String(lane.index));
    const toggled = others.length < chosen.length ? others : [...others, lane.index];
    state.change({ threads: ctrlKey || metaKey || shiftKey || !others.length ? toggled : lane.index });
  }

  draw(lanes) {
    const plot = this.list.querySelector(".plot");
    if (!plot) return;
    const { clientWidth: width, clientHeight: height } = plot;
    const bars = lanes.map((lane) => this.countBars(lane, width));
    const tallest = Math.max(...bars.map((each) => each.tallest));
    const idleColour = themeColour("--idle");
    this.list.querySelectorAll("canvas").forEach((canvas, i) => {
      const context = prepareCanvas(canvas, width, height);
      context.fillStyle = idleColour;
      drawIdleTime(context, lanes[i].idle, width, height);
      drawBars(context, bars[i], bars[i].full || tallest, width, height);
    });
    this.drawAxis(width, lanes.some((lane) => lane.idle.length));
  }

  // For a clock, a bar is full if the thread ran all the while.
  countBars(lane, width) {
    const { profile, leafShades } = this.model;
    const { times, stacks, counts, length } = lane;
    const periods = lane.isClock ? profile.duration / lane.meanWeight : 0;
    const count = Math.max(Math.floor(Math.min(width / BAR_WIDTH, periods / SAMPLES_IN_A_BAR || Infinity)), 1);
    const samples = new Float32Array(count * shades.length);
    const totals = new Float32Array(count);
    const scale = count / (profile.duration / profile.tick + 1);
    for (let i = 0; i < length; i++) {
      const bar = Math.floor(times[i] * scale);
      samples[bar * shades.length + leafShades[stacks[i]]] += counts[i];
      totals[bar] += counts[i];
    }
    return { samples, totals, full: periods / count, tallest: Math.max(...totals) };
  }

  drawAxis(width, hasIdleTime) {
    const { seconds } = this.model.profile;
    const least = (seconds * 70) / width || 1;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => each >= least);
    const marks = [];
    for (let i = 0; i * step < seconds * (1 - 40 / width); i++) {
      marks.push(element("span", { style: `left: ${(width * i * step) / seconds}px` }, `${+(i * step).toPrecision(6)} s`));
    }
    fill($("#axis"), element("span.key", null, hasIdleTime && [swatch("var(--idle)"), "Not running"]), marks);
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

// Idle time hangs from the top, as running time rises from the bottom.
function drawIdleTime(context, idle, width, height) {
  const step = Math.ceil((idle.length * BAR_WIDTH) / width);
  for (let bin = 0; bin < idle.length; bin += step) {
    const part = idle.subarray(bin, bin + step);
    const share = part.reduce((sum, each) => sum + each, 0) / (255 * part.length);
    const [x, end] = [bin, bin + step].map((edge) => Math.round((edge * width) / idle.length));
    context.fillRect(x, 1, end - x, share * (height - 1));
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
