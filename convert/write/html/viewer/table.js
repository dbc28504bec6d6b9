// The table of functions. A column has a key for the state, a value to sort by, and a cell.

const ROWS_AT_A_TIME = 200;

// A bar of a function's or a runtime's time by tier. `runtime` is a managed one of profile.runtimes.
function tierBar(tiers, runtime) {
  const parts = largestFirst(tiers ?? []);
  const title = partsText(tiers);
  return element(
    "div.mix",
    { title },
    parts.map(([tier, size]) => element("span", { style: `flex: ${size}; background: ${tierColour(tier, runtime)}` })),
  );
}

const inferredBadge = (isInferred) =>
  isInferred && element("span.badge", { title: "The name or line is mostly inferred" }, "approximate");

function nameCell({ function: subject, remark }, { tallies }) {
  const badge = remark && element("span.badge", null, remark);
  return element(
    "td.cut",
    { title: wholeName(subject) },
    subject.shortName,
    badge,
    inferredBadge(isInferredIn(tallies, subject, "self")),
  );
}

const NAME_COLUMN = { key: "name", title: "Function", value: (row) => row.function.shortName, cell: nameCell };
const ORIGIN_COLUMN = {
  key: "where",
  title: "Where",
  width: "24%",
  isWide: true,
  value: (row) => fileName(row.function.origin),
  cell: ({ function: { origin } }) => element("td.cut.faint.wide", { title: origin }, fileName(origin)),
};

function profileColumns(model) {
  const { profile, measure } = model;
  const hasAmount = !measure.isInSamples;
  const cell = (key) => (row) => heatCell(model, "td", row[key], { hasAmount });
  const share = (key) => ({
    ...TIME_KINDS[key],
    key,
    width: hasAmount ? "min(132px, 20vw)" : "76px",
    isNumber: true,
    value: (row) => row[key],
    cell: cell(key),
  });
  const tiers = {
    key: "tier",
    title: "Self by tier",
    width: "22%",
    isWide: true,
    value: (row) => row.tiers?.get("interpreted") ?? 0,
    cell: ({ tiers: parts, function: { runtime } }) =>
      element(
        "td.wide",
        null,
        runtime > KERNEL &&
          parts &&
          element("div.tiers", null, tierBar(parts, profile.runtimes[runtime]), element("span.cut.faint", null, partsText(parts))),
      ),
  };
  return [
    share("self"),
    share("total"),
    NAME_COLUMN,
    profile.hasRuntimes && !hasAmount && tiers,
    profile.hasRuntimes && ORIGIN_COLUMN,
  ].filter(Boolean);
}

function changeCell(tag, change) {
  const kind = !change.isReal ? "faint" : change.growth > 0 ? "grew" : "shrank";
  return element(`${tag}.number.${kind}`, { title: changeText(change) }, `${change.isReal ? "" : "≈ "}${signedText(change.growth)}`);
}

// Real changes come before any amount of noise.
const changeRank = ({ isReal, growth }) => growth + (isReal ? Math.sign(growth) * 1e9 : 0);

function comparisonColumns() {
  const number = { width: "104px", isNumber: true };
  const change = (key, title) => ({
    ...number,
    key,
    title,
    value: (row) => changeRank(row[key]),
    cell: (row) => changeCell("td", row[key]),
  });
  const share = (key, title, side) => ({
    ...number,
    key,
    title,
    isWide: true,
    value: (row) => row.self.percents[side],
    cell: (row) => element("td.number.wide", null, percentText(row.self.percents[side])),
  });
  return [
    change("self", "Self change"),
    change("total", "Total change"),
    share("before", "Self before", 0),
    share("after", "Self after", 1),
    NAME_COLUMN,
    ORIGIN_COLUMN,
  ];
}

// A row for each function that either side has, with a change in place of each count.
function compareRows(model) {
  return model.remember("comparedRows", ["frames", ...FILTER_KEYS], () => {
    const [counts, squares] = [model.tallies, model.squares.map((side) => tally(model, side))];
    const change = (key, i) => model.judge(...[counts, squares].map((sides) => sides.map(({ rows }) => rows[i][key])));
    return counts[1].rows.flatMap((row, i) =>
      row.total || counts[0].rows[i].total
        ? { function: row.function, self: change("self", i), total: change("total", i), own: change("own", i) }
        : [],
    );
  });
}

// Of self or own time, from what grew most to what shrank most.
const realChanges = (model, key) =>
  compareRows(model)
    .filter((row) => row[key].isReal)
    .sort((a, b) => b[key].growth - a[key].growth);

class FunctionTable {
  constructor(model) {
    this.model = model;
    this.view = $("#table-view");
    this.limit = ROWS_AT_A_TIME;
    this.view.addEventListener("keydown", (event) => this.onKey(event));
  }

  // The state's `sort` is a column's key, with "-" before it for the reverse of its usual order.
  sortedRows(columns) {
    const { model } = this;
    const column = columns.find(({ key }) => key === model.state.sort.replace(/^-/, "")) ?? columns[0];
    const all = model.profile.isComparison ? compareRows(model) : model.tallies[0].rows.filter((row) => row.total);
    const keyed = all.filter((row) => !model.matcher || model.matcher.test(row.function)).map((row) => [column.value(row), row]);
    const isText = column === NAME_COLUMN || column === ORIGIN_COLUMN;
    const direction = isText === model.state.sort.startsWith("-") ? -1 : 1;
    keyed.sort(([a], [b]) => direction * (isText ? a.localeCompare(b) : a - b));
    return { column, direction, rows: keyed.map(([, row]) => row) };
  }

  heading({ key, title, meaning = "", width, isNumber, isWide }, sorted) {
    const { state } = this.model;
    const isSorted = key === sorted.column.key;
    const onclick = () => state.change({ sort: isSorted && !state.sort.startsWith("-") ? `-${key}` : key });
    const order = !isSorted ? "none" : sorted.direction < 0 ? "descending" : "ascending";
    return element(
      `th.${isNumber ? "number" : ""}.${isWide ? "wide" : ""}`,
      { style: `width: ${width ?? "auto"}`, "aria-sort": order },
      element("button", { type: "button", "data-key": key, title: meaning, onclick }, title),
    );
  }

  update() {
    const { model, view } = this;
    const columns = model.profile.isComparison ? comparisonColumns() : profileColumns(model);
    const sorted = this.sortedRows(columns);
    const chosen = model.state.item("function", model.profile.functions);
    const focusedKey = view.contains(document.activeElement) && document.activeElement.dataset.key;
    const shown = sorted.rows.slice(0, this.limit);
    const tabStop = shown.find((row) => row.function === chosen) ?? shown[0];
    const makeRow = (row) =>
      element(
        `tr.${row.function === chosen ? "chosen" : ""}`,
        {
          tabindex: row === tabStop ? 0 : -1,
          "data-key": row.function.index,
          onclick: () => model.state.change({ function: row.function.index, place: "" }),
        },
        columns.map((column) => column.cell(row, model)),
      );
    const showMore = () => this.update((this.limit += ROWS_AT_A_TIME));
    const left = sorted.rows.length - this.limit;
    const { scrollTop } = view;
    fill(
      view,
      element(
        "table",
        null,
        element(
          "thead",
          null,
          element(
            "tr",
            null,
            columns.map((column) => this.heading(column, sorted)),
          ),
        ),
        element("tbody", null, shown.map(makeRow)),
      ),
      left > 0 && element("button", { type: "button", onclick: showMore }, `Show more of the other ${countText(left)}`),
      !sorted.rows.length && element("p.empty", null, "No function matches."),
    );
    view.scrollTop = scrollTop;
    if (focusedKey) view.querySelector(`[data-key="${focusedKey}"]`)?.focus({ preventScroll: true });
  }

  onKey(event) {
    const row = event.target.closest("tbody tr");
    const target = row && { ArrowUp: row.previousSibling, ArrowDown: row.nextSibling, Enter: row }[event.key];
    if (!target) return;
    event.preventDefault();
    target.focus({ preventScroll: true });
    target.scrollIntoView({ block: "nearest" });
    this.model.state[event.key === "Enter" ? "change" : "adjust"]({ function: target.dataset.key, place: "" });
  }
}
