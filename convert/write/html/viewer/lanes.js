// The timeline's rows: one for each thread, but that a pool's threads share one until it is opened. All of them together are
// one stop for the Tab key.

const ROWS_SHOWN = 256;

function threadName({ name, tid }) {
  return `${name || "Unnamed thread"}${tid < 0 ? "" : ` ${tid}`}`;
}

// The rows while every pool is closed, the busiest first. A row has the `key` of its thread or pool, and its `lanes`. A pool's has `members`.
function groupLanes(model) {
  const { measure } = model;
  const [threads, rows] = [new Map(), new Map()];
  for (const lane of model.lanes) {
    const { thread } = lane;
    if (!threads.has(thread)) threads.set(thread, { key: thread.key, thread, name: threadName(thread), lanes: [], size: 0 });
    threads.get(thread).lanes.push(lane);
    threads.get(thread).size += measure.scaleOf(lane) * (lane.samples - lane.idleSamples);
  }
  for (const row of [...threads.values()].sort((a, b) => b.size - a.size)) {
    const owner = row.thread.pool ?? row.thread;
    if (!rows.has(owner)) rows.set(owner, []);
    rows.get(owner).push(row);
  }
  const poolRow = ({ key, name }, members) => ({
    key,
    name,
    members,
    lanes: members.flatMap((row) => row.lanes),
    size: sum(members.map((row) => row.size)),
  });
  return [...rows]
    .map(([owner, members]) => (members.length > 1 ? poolRow(owner, members) : members[0]))
    .sort((a, b) => b.size - a.size);
}

const laneRows = (model) => model.remember("laneRows", ["pid", "event"], () => groupLanes(model));

class LaneList {
  // `onRebuild` is called when the user has changed which rows there are.
  constructor(model, onRebuild) {
    Object.assign(this, { model, onRebuild, list: $("#lanes"), limit: ROWS_SHOWN, openPools: new Set() });
    this.list.addEventListener("keydown", (event) => this.onKey(event));
    this.list.addEventListener("focusin", ({ target }) => this.setTabStop(target));
  }

  get buttons() {
    return [...this.list.querySelectorAll(".name, .more")];
  }

  setTabStop(stop) {
    const { buttons } = this;
    if (buttons.includes(stop)) for (const button of buttons) button.tabIndex = button === stop ? 0 : -1;
  }

  // A pool opens when one of its threads is chosen elsewhere.
  update() {
    const { model } = this;
    const { threads } = model.state;
    const keys = new Set(threads === this.threads ? [] : threads.split(","));
    const opened = laneRows(model).filter(
      (row) => !this.openPools.has(row.key) && row.members?.some((member) => keys.has(member.key)),
    );
    for (const { key } of opened) this.openPools.add(key);
    if (laneRows(model) !== this.closedRows || opened.length) this.build();
    this.showFilters();
    if (keys.size) this.list.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
    this.threads = threads;
  }

  build() {
    this.closedRows = laneRows(this.model);
    const all = this.closedRows.flatMap((row) =>
      row.members && this.openPools.has(row.key) ? [row, ...row.members.map((member) => ({ ...member, pool: row }))] : row,
    );
    const focused = this.buttons.indexOf(document.activeElement);
    const { scrollTop } = this.list;
    const showMore = () => this.rebuild((this.limit += ROWS_SHOWN));
    this.rows = all.slice(0, this.limit);
    const more =
      all.length > this.limit &&
      element("button.more", { type: "button", onclick: showMore }, `and ${countText(all.length - this.limit)} more`);
    fill(
      this.list,
      this.rows.map((row) => this.makeRow(row)),
      more,
    ).scrollTop = scrollTop;
    this.setTabStop(this.buttons[0]);
    this.buttons[focused]?.focus();
  }

  rebuild() {
    this.build();
    this.showFilters();
    this.onRebuild();
  }

  // A long name loses its middle, since its end is what tells it from the next.
  makeRow(row) {
    const { members, thread, name } = row;
    const isOpen = this.openPools.has(row.key);
    const title = members ? `${name}: a pool of ${members.length} threads` : `${name} of process ${thread.pid}`;
    const [, start, end] = (members ? name : thread.name || "Unnamed thread").match(/^(.*?)(.{0,7})$/su);
    const note = members ? `×${members.length}` : thread.tid >= 0 && String(thread.tid);
    const opener = {
      type: "button",
      tabindex: -1,
      "aria-label": isOpen ? "Close the pool" : "Open the pool",
      onclick: () => this.setOpen(row, !isOpen),
    };
    return element(
      `div.lane.${row.pool ? "member" : ""}`,
      null,
      members && element("button.opener", opener, isOpen ? "▾" : "▸"),
      element(
        "button.name",
        { type: "button", title, onclick: (event) => this.choose(row, event), ...(members && { "aria-expanded": isOpen }) },
        element("span.cut", null, start),
        element("span", null, end),
        element("span.faint.wide", null, note && ` ${note}`),
        element("span.share.number.wide"),
      ),
      element("div.plot", null, element("canvas")),
    );
  }

  // Shares are of what passes the other filters, so that the rows still add up while one is chosen.
  showFilters() {
    const { model } = this;
    const sums = model.remember(
      "laneSums",
      FILTER_KEYS,
      () => new Map([...model.laneCounts].map(([lane, counts]) => [lane, sum(counts)])),
    );
    const all = sum([...sums.values()]);
    this.rows.forEach(({ lanes }, i) => {
      const node = this.list.children[i];
      const count = sum(lanes.map((lane) => sums.get(lane)));
      node.classList.toggle("left-out", !lanes.some((lane) => model.isChosen(lane.thread)));
      node
        .querySelector(".name")
        .setAttribute("aria-pressed", Boolean(model.state.threads) && lanes.every((lane) => model.isChosen(lane.thread)));
      fill(node.querySelector(".share"), shareText(count, all)).title = model.measure.text(count);
    });
  }

  setOpen(pool, isOpen) {
    this.openPools[isOpen ? "add" : "delete"](pool.key);
    this.rebuild();
  }

  choose({ key }, { ctrlKey, metaKey, shiftKey }) {
    const { state } = this.model;
    const chosen = state.threads.split(",").filter(Boolean);
    const others = chosen.filter((each) => each !== key);
    const toggled = others.length < chosen.length ? others : [...others, key];
    this.threads = String(ctrlKey || metaKey || shiftKey || !others.length ? toggled : key);
    state.change({ threads: this.threads });
  }

  onKey(event) {
    const { buttons, rows } = this;
    const at = buttons.indexOf(event.target.closest(".lane")?.querySelector(".name") ?? event.target);
    const row = rows[at];
    const moves = {
      ArrowUp: at - 1,
      ArrowDown: at + 1,
      Home: 0,
      End: buttons.length - 1,
      ArrowRight: at,
      ArrowLeft: row?.pool ? rows.indexOf(row.pool) : at,
    };
    if (!(event.key in moves) || event.altKey) return;
    event.preventDefault();
    buttons[moves[event.key]]?.focus({ preventScroll: true });
    document.activeElement.scrollIntoView({ block: "nearest" });
    if (row?.members && /Left|Right/.test(event.key)) this.setOpen(row, event.key === "ArrowRight");
  }
}
