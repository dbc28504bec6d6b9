// The flame graph, with its root at the top. The canvas is as large as the view, and only the rows in view are drawn.

const ROW_HEIGHT = 18;
const NARROWEST_FRAME = 1.5;
const NARROWEST_LABEL = 26;
const MIX_HEIGHT = 3;
const MARK_WIDTH = 3; // for a match that is too narrow to draw
const ROWS_ABOVE_OWN_CODE = 3;
const LEAST_OWN_SHARE = 0.15;
const FONT = "12px system-ui, sans-serif";

function makeHatching(context) {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const pen = tile.getContext("2d");
  pen.strokeStyle = "#0004";
  pen.stroke(new Path2D("M-1 1L1 -1M0 6L6 0M5 7L7 5"));
  return context.createPattern(tile, "repeat");
}

class Flame {
  constructor(model) {
    this.model = model;
    this.scroller = $("#flame");
    this.canvas = $("#flame canvas");
    this.cursor = null;
    this.scroller.addEventListener("scroll", () => this.draw());
    this.scroller.addEventListener("keydown", (event) => this.onKey(event));
    this.scroller.addEventListener("blur", () => this.point(null));
    this.canvas.addEventListener("pointermove", (event) => this.showTooltip(this.nodeAt(event), event.clientX, event.clientY));
    this.canvas.addEventListener("pointerleave", () => this.showTooltip(null));
    this.canvas.addEventListener("click", (event) => this.choose(this.nodeAt(event)));
  }

  update() {
    const { tree, state, matches } = this.model;
    const focus = tree.find(state.zoom);
    const width = this.scroller.clientWidth;
    const isFirstView = !this.tree;
    if (tree !== this.tree) this.cursor = null;
    if (focus !== this.focus || width !== this.width) {
      const hasMoved = focus !== this.focus;
      Object.assign(this, { tree, focus, width, scale: width / focus.size, deepest: tree.deepestUnder(focus) });
      this.rows = Array(focus.depth + 1);
      for (let node = focus; node; node = node.parent) this.rows[node.depth] = [node];
      this.hasAllRows = false;
      this.layOut(focus.depth + this.scroller.clientHeight / ROW_HEIGHT);
      if (isFirstView && !focus.depth) this.skipLaunchers();
      else if (hasMoved) this.reveal(focus);
    }
    if (matches && (matches !== this.matches || this.isMatchWanted)) this.revealMatch();
    Object.assign(this, { matches, isMatchWanted: false });
    this.draw();
    this.drawLegend();
  }

  // Until a row turns out empty, the graph is taken to be as deep as its deepest stack.
  layOut(depth) {
    while (!this.hasAllRows && this.rows.length <= depth) {
      const row = [];
      for (const node of this.rows.at(-1)) {
        for (const child of this.tree.children(node)) {
          if (child.size * this.scale < NARROWEST_FRAME) break;
          row.push(child);
        }
      }
      if (row.length) this.rows.push(row);
      else this.hasAllRows = true;
    }
    $("#flame-extent").style.height = `${((this.hasAllRows ? this.rows.length : this.deepest) + 1) * ROW_HEIGHT}px`;
  }

  // Launchers and frameworks can fill the view before any code of the user's comes. The page then opens further down: always if
  // that code has most of the time, and else if it has a good part and would be out of sight.
  skipLaunchers() {
    const { model, tree, scroller } = this;
    const node =
      !tree.isInverted &&
      tree.findMatch(
        tree.root,
        model.findBoxes((box) => box.isOwn),
      );
    const share = node ? node.size / tree.root.size : 0;
    if (share < LEAST_OWN_SHARE || node.depth * ROW_HEIGHT < scroller.clientHeight * (share > 0.5 ? 1 / 3 : 0.9)) return;
    this.layOut(node.depth + scroller.clientHeight / ROW_HEIGHT);
    scroller.scrollTop = (node.depth - ROWS_ABOVE_OWN_CODE) * ROW_HEIGHT;
  }

  reveal(node) {
    const { scrollTop, clientHeight } = this.scroller;
    const top = node.depth * ROW_HEIGHT;
    if (top < scrollTop || top + 2 * ROW_HEIGHT > scrollTop + clientHeight) this.scroller.scrollTop = top - clientHeight / 3;
  }

  // If the match is too narrow to draw, this shows the mark that stands for it.
  revealMatch() {
    let node = this.tree.findMatch(this.focus, this.model.matches);
    if (!node || node.depth <= this.focus.depth) return;
    while (node.parent.size * this.scale < NARROWEST_FRAME) node = node.parent;
    this.layOut(node.depth + this.scroller.clientHeight / ROW_HEIGHT);
    this.reveal(node);
  }

  // Zooms in or out, unless the zoom has a match whose name can be read.
  zoomToMatch() {
    const { tree, matches, state } = this.model;
    const near = matches && tree.findMatch(this.focus, matches);
    const match = near ?? (matches && tree.findMatch(tree.root, matches));
    if (!match) return;
    let focus = match;
    while (focus.parent && (match.size / focus.parent.size) * this.width >= NARROWEST_LABEL) focus = focus.parent;
    this.isMatchWanted = true;
    state.change(near && near.size * this.scale >= NARROWEST_LABEL ? {} : { zoom: tree.address(focus) });
  }

  // The focus and its ancestors fill the width.
  extentOf(node) {
    return node.depth <= this.focus.depth ? [0, this.width] : [(node.offset - this.focus.offset) * this.scale, node.size * this.scale];
  }

  draw() {
    const height = this.scroller.clientHeight;
    this.layOut((this.scroller.scrollTop + height) / ROW_HEIGHT + 1);
    const context = prepareCanvas(this.canvas, this.width, height);
    const top = this.scroller.scrollTop;
    Object.assign(this.canvas.style, { width: `${this.width}px`, height: `${height}px` });
    context.textBaseline = "middle";
    this.pen = {
      context,
      hatching: makeHatching(context),
      matches: this.model.matches?.boxes,
      rest: themeColour("--narrow"),
      marks: [],
    };
    const first = Math.max(Math.floor(top / ROW_HEIGHT) - 1, 0);
    for (const row of this.rows.slice(first, Math.ceil((top + height) / ROW_HEIGHT))) {
      for (const node of row) this.drawNode(node, node.depth * ROW_HEIGHT - top);
    }
    context.fillStyle = MATCH_COLOUR;
    for (const [x, y] of this.pen.marks) context.fillRect(x, y, MARK_WIDTH, ROW_HEIGHT - 1);
    if (!this.cursor) return;
    const [x, width] = this.extentOf(this.cursor);
    Object.assign(context, { strokeStyle: themeColour("--text"), lineWidth: 2 });
    context.strokeRect(x + 1, this.cursor.depth * ROW_HEIGHT - top, Math.max(width - 2, 1), ROW_HEIGHT - 1);
  }

  colourOf(node) {
    const { model, tree, pen } = this;
    if (pen.matches?.[node.box]) return MATCH_COLOUR;
    if (model.profile.isComparison) return (node.colour ??= shadeOfChange(tree.changeOf(node)).colour);
    return node.depth ? shades[tree.partsOf(node)[0].shade].colour : "#dedede";
  }

  drawNode(node, y) {
    const { context, matches } = this.pen;
    const [x, extent] = this.extentOf(node);
    const width = extent > 4 ? extent - 1 : extent - 0.4;
    const box = this.tree.boxes.list[node.box];
    context.globalAlpha = node.depth < this.focus.depth || (matches && !matches[node.box]) ? 0.62 : 1;
    context.fillStyle = this.colourOf(node);
    context.fillRect(x, y, width, ROW_HEIGHT - 1);
    if (box && !this.model.profile.isComparison) this.drawMakeup(node, box, x, y, width);
    context.globalAlpha = 1;
    if (width >= NARROWEST_LABEL) this.drawLabel(box ?? { shortName: this.rootLabel() }, x, y, width);
    if (node.depth >= this.focus.depth) this.drawNarrowChildren(node, y + ROW_HEIGHT);
  }

  // A strip shows the parts of a frame that ran in several ways. Hatching covers the share that is not certain.
  drawMakeup(node, box, x, y, width) {
    const { context, hatching } = this.pen;
    const [parts, { approximate }] = [this.tree.partsOf(node), node];
    let left = x;
    for (const { shade, size } of parts.length > 1 && width > 4 ? parts : []) {
      context.fillStyle = shades[shade].colour;
      context.fillRect(left, y + ROW_HEIGHT - 1 - MIX_HEIGHT, (width * size) / node.size, MIX_HEIGHT);
      left += (width * size) / node.size;
    }
    if (!approximate && !box.function.isTruncation) return;
    context.fillStyle = hatching;
    context.fillRect(x, y, width * (approximate / node.size || 1), ROW_HEIGHT - 1);
  }

  drawLabel(box, x, y, width) {
    const { context } = this.pen;
    const room = width - 6;
    let text = box.shortName;
    context.font = box.isOwn ? `bold ${FONT}` : FONT;
    box.textWidth ??= context.measureText(text).width;
    if (box.textWidth > room) {
      text = `${text.slice(0, Math.max(Math.floor((text.length * (room - 10)) / box.textWidth), 1)).replace(/[\ud800-\udbff]$/, "")}…`;
    }
    context.fillStyle = "#14171a";
    context.fillText(text, x + 3, y + ROW_HEIGHT / 2, room);
  }

  // Without this, what is too narrow to draw would look like the node's self time.
  drawNarrowChildren(node, y) {
    const last = node.children?.at(-1);
    if (!last || last.size * this.scale >= NARROWEST_FRAME) return;
    const { context, rest } = this.pen;
    const { matches } = this.model;
    const narrow = node.children.filter((child) => child.size * this.scale < NARROWEST_FRAME);
    const [start] = this.extentOf(narrow[0]);
    const [x, width] = this.extentOf(last);
    context.fillStyle = rest;
    context.fillRect(start, y, x + width - start, ROW_HEIGHT / 3);
    const marked = matches && !matchingAncestor(node, matches) && narrow.find((child) => this.tree.sizeAmong(child, matches.stacks));
    if (marked) this.pen.marks.push([Math.min(Math.round(this.extentOf(marked)[0]), this.width - MARK_WIDTH), y]);
  }

  rootLabel() {
    return this.model.samples ? "all" : "No samples pass the filters";
  }

  usedShades() {
    const { measure, shadesOfFrames, tags, selection } = this.model;
    const { tree } = this;
    if (measure.hasWaits) return tree.partsOf(tree.root).map(({ shade }) => shades[shade]);
    const hasTypes = tags.some((tag, s) => tag >= 0 && selection[0].counts[s]);
    const used = [...shadesOfFrames, ...(hasTypes ? [typeShade()] : [])].map((shade) => shades[shade]);
    return used.filter(({ isUnlisted }) => !isUnlisted).sort((a, b) => a.name.localeCompare(b.name));
  }

  drawLegend() {
    const { profile, matches } = this.model;
    const items = profile.isComparison ? CHANGE_SHADES : this.model.remember("legend", FILTER_KEYS, () => this.usedShades());
    const isUncertain = !profile.isComparison && profile.sites.some((site) => site.isApproximate || site.function.isTruncation);
    fill(
      $("#legend"),
      items.map(({ name, colour }) => element("li", null, swatch(colour), name)),
      isUncertain && element("li", null, element("span.swatch.hatched"), "Approximate or truncated"),
      matches && element("li", null, swatch(MATCH_COLOUR), "Matches"),
      profile.sites.some((site) => site.isOwn) && element("li", null, element("b", null, "Your code"), " is bold"),
    );
  }

  nodeAt({ offsetX, offsetY }) {
    return this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)]?.find((node) => {
      const [x, width] = this.extentOf(node);
      return offsetX >= x && offsetX < x + width;
    });
  }

  choose(node) {
    if (!node) return;
    const box = this.tree.boxes.list[node.box];
    this.model.state.change({
      zoom: this.tree.address(node),
      function: box && !box.function.isTag ? box.function.index : "",
      place: box?.site ?? "",
    });
  }

  point(node) {
    const hadCursor = this.cursor;
    this.cursor = node;
    if (node) this.reveal(node);
    if (node || hadCursor) this.draw();
    const { left, top } = this.scroller.getBoundingClientRect();
    this.showTooltip(
      node,
      node && left + this.extentOf(node)[0],
      node && top + (node.depth + 0.5) * ROW_HEIGHT - this.scroller.scrollTop,
    );
  }

  onKey(event) {
    const node = this.cursor && this.rows[this.cursor.depth]?.includes(this.cursor) ? this.cursor : this.focus;
    this.layOut(node.depth + 1);
    const row = this.rows[node.depth];
    const targets = {
      ArrowUp: node.parent,
      ArrowDown: this.rows[node.depth + 1]?.find((child) => child.parent === node),
      ArrowLeft: row[row.indexOf(node) - 1],
      ArrowRight: row[row.indexOf(node) + 1],
      Enter: node,
    };
    if (!(event.key in targets) || event.altKey) return;
    event.preventDefault();
    if (event.key === "Enter") this.choose(node);
    this.point(targets[event.key] ?? node);
  }

  describe(node) {
    const { model, tree } = this;
    if (model.profile.isComparison) return [changeText(tree.changeOf(node))];
    const samples = tree.samplesOf(node);
    const own = samples[0] - sum(tree.children(node).map((child) => child.size));
    const lines = [`${shareText(samples[0], model.samples)}, ${model.measure.text(samples[0])}`];
    if (own > samples[0] * ROUNDING && !tree.isInverted) lines[0] += `; self ${shareText(own, model.samples)}`;
    const [objects] = model.measure.unit === "bytes" ? tree.samplesOf(node, [model.objects.counts]) : [];
    if (objects) lines.push(objectsText(objects));
    if (!node.depth || !model.profile.hasRuntimes) return lines;
    const [parts, { approximate }] = [tree.partsOf(node), node];
    const share = (size) => (parts.length > 1 ? ` ${shareText(size, node.size)}` : "");
    lines.push(...parts.map(({ shade, size }) => [swatch(shades[shade].colour), shades[shade].name, share(size)]));
    return approximate ? [...lines, `${shareText(approximate, node.size)} of it has an inferred name or line`] : lines;
  }

  showTooltip(node, x, y) {
    const tooltip = $("#tooltip");
    tooltip.hidden = !node;
    if (!node) return;
    const box = this.tree.boxes.list[node.box];
    const note = box?.function.isTruncation ? "These stacks go on past the part that was copied" : box?.function.origin;
    fill(
      tooltip,
      element("b", null, box ? box.name + box.function.signature : "all"),
      element("div.faint", null, note),
      this.describe(node).map((line) => element("div", null, line)),
    );
    tooltip.style.left = "0";
    tooltip.style.left = `${Math.max(Math.min(x + 12, innerWidth - tooltip.offsetWidth - 8), 0)}px`;
    tooltip.style.top = `${y + 16 + tooltip.offsetHeight > innerHeight ? y - 12 - tooltip.offsetHeight : y + 16}px`;
  }
}

function changeText({ percents, growth, noise, isReal }) {
  const verdict = isReal ? "beyond" : "within";
  return `${percents.map(percentText).join(" → ")}: ${signedText(growth)}, ${verdict} the noise of ±${noise.toFixed(1)}`;
}
