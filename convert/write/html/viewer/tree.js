// The tree of stacks behind the flame graph. It may have millions of nodes, of which few are wide enough to see, so a
// node is only a range in a list of stacks until its children are asked for, which sorts that range.

class Tree {
  constructor(model) {
    const { comparison } = model.measure;
    this.model = model;
    this.stacks = model.stacks;
    this.tags = model.tags;
    this.groups = model.groups;
    this.boxes = model.boxes;
    this.isInverted = Boolean(model.state.inverted);
    this.sides = model.selection.map((side) => side.counts);
    // In a comparison a stack is as wide as its two shares together, so that what has gone stays in view.
    const [before, after] = comparison?.sides.map((side) => side.percentPerSample) ?? [];
    this.sizes = comparison ? this.sides[0].map((count, s) => count * before + this.sides[1][s] * after) : this.sides[0];
    this.order = new Int32Array(this.sizes.length).map((_, s) => s).filter((s) => this.sizes[s] > 0);
    [this.spare, this.keys] = [this.order.slice(), this.order.slice()];
    this.childOfBox = new Int32Array(this.boxes.list.length);
    this.sizeOfSite = new Float64Array(model.profile.sites.length);
    const size = sum(this.sizes);
    this.root = { box: -1, depth: 0, parent: null, start: 0, end: this.order.length, size, offset: 0, children: null };
  }

  depthOf(stack) {
    return this.stacks.starts[stack + 1] - this.stacks.starts[stack] + (this.tags[stack] >= 0) + (this.groups[stack] >= 0);
  }

  // The site that a stack has in the node at that depth; -1 past its end.
  siteAt(stack, depth) {
    const { starts, sites } = this.stacks;
    const length = this.depthOf(stack);
    if (depth > length) return -1;
    const isGrouped = this.groups[stack] >= 0;
    if (isGrouped && depth === 1) return this.groups[stack];
    const at = starts[stack] + (this.isInverted ? length - depth : depth - 1 - isGrouped);
    return at < starts[stack + 1] ? sites[at] : this.tags[stack];
  }

  // The widest first. Each knows how much of it is of each shade, and how much is approximate.
  children(node) {
    if (node.children) return node.children;
    const { childOfBox, sizeOfSite } = this;
    const children = [];
    for (const site of this.weighSites(node)) {
      const box = this.boxes.ofSite[site];
      childOfBox[box] ||= children.push({
        box,
        depth: node.depth + 1,
        parent: node,
        start: 0,
        end: 0,
        size: 0,
        offset: 0,
        children: null,
        parts: [],
        approximate: 0,
      });
      this.addSite(children[childOfBox[box] - 1], site, sizeOfSite[site]);
      sizeOfSite[site] = 0;
    }
    this.partition(node, children);
    if (children.length > 1) children.sort((a, b) => b.size - a.size || a.box - b.box);
    let { offset } = node;
    for (const child of children) {
      childOfBox[child.box] = 0;
      child.offset = offset;
      if (child.parts.length > 1) child.parts.sort((a, b) => b.size - a.size);
      offset += child.size;
    }
    return (node.children = children);
  }

  // Notes in `keys` where each of the node's stacks goes on, and in `sizeOfSite` how much goes to each site. Returns those sites.
  weighSites({ start, end, depth }) {
    const { order, keys, sizes, sizeOfSite } = this;
    const { ofSite } = this.boxes;
    const found = [];
    for (let i = start; i < end; i++) {
      const site = this.siteAt(order[i], depth + 1);
      keys[i] = site < 0 ? -1 : ofSite[site];
      if (site < 0) continue;
      if (!sizeOfSite[site]) found.push(site);
      sizeOfSite[site] += sizes[order[i]];
    }
    return found;
  }

  addSite(node, site, size) {
    const shade = this.model.siteShades[site];
    const part = node.parts.find((each) => each.shade === shade);
    if (part) part.size += size;
    else node.parts.push({ shade, size });
    node.size += size;
    if (this.model.profile.sites[site].isApproximate) node.approximate += size;
  }

  // How much of the node is of each shade, the largest part first. Where there are waits, the shades are their kinds.
  partsOf(node) {
    if (!this.model.measure.hasWaits) return node.parts;
    if (node.kinds) return node.kinds;
    const { stackShades } = this.model;
    const sizes = new Map();
    for (let i = node.start; i < node.end; i++) addTo(sizes, stackShades[this.order[i]], this.sizes[this.order[i]]);
    return (node.kinds = largestFirst(sizes).map(([shade, size]) => ({ shade, size })));
  }

  // Gives each child its range, after the stacks that end in the node.
  partition({ start, end }, children) {
    const { order, keys, spare, childOfBox } = this;
    const places = new Int32Array(children.length + 1);
    for (let i = start; i < end; i++) places[keys[i] < 0 ? 0 : childOfBox[keys[i]]]++;
    let next = start + places[0];
    places[0] = start;
    children.forEach((child, i) => {
      child.start = next;
      child.end = next += places[i + 1];
      places[i + 1] = child.start;
    });
    if (!children.length || (children.length === 1 && children[0].start === start)) return;
    for (let i = start; i < end; i++) spare[places[keys[i] < 0 ? 0 : childOfBox[keys[i]]]++] = order[i];
    order.set(spare.subarray(start, end), start);
  }

  // A short text from which `find` gets the node again, whatever the filters are then.
  address(node) {
    return node.depth ? `${this.order[node.start]}.${node.depth}` : "";
  }

  // As far towards the address as there are samples.
  find(address) {
    const [stack, depth] = address.split(".").map(Number);
    let node = this.root;
    while (Number.isInteger(stack) && stack >= 0 && stack < this.stacks.count && node.depth < depth) {
      const box = this.boxes.ofSite[this.siteAt(stack, node.depth + 1)];
      const child = this.children(node).find((each) => each.box === box);
      if (!child) break;
      node = child;
    }
    return node;
  }

  // How much of the node is in the stacks that `isCounted` marks.
  sizeAmong({ start, end }, isCounted) {
    let size = 0;
    for (let i = start; i < end; i++) size += isCounted[this.order[i]] * this.sizes[this.order[i]];
    return size;
  }

  // A frame that matches the search, among the node, its ancestors and its descendants; undefined if there is none. The
  // way down is always to where most matches are.
  findMatch(start, matches) {
    let node = matchingAncestor(start, matches) ?? start;
    while (node && !matches.boxes[node.box]) {
      const [best] = largestFirst(this.children(node).map((child) => [child, this.sizeAmong(child, matches.stacks)]));
      node = best?.[1] ? best[0] : undefined;
    }
    return node;
  }

  deepestUnder(node) {
    let deepest = 0;
    for (let i = node.start; i < node.end; i++) deepest = Math.max(deepest, this.depthOf(this.order[i]));
    return deepest;
  }

  // For each side.
  samplesOf(node, sides = this.sides) {
    return sides.map((counts) => {
      let samples = 0;
      for (let i = node.start; i < node.end; i++) samples += counts[this.order[i]];
      return samples;
    });
  }

  changeOf(node) {
    return this.model.judge(
      this.samplesOf(node),
      this.samplesOf(
        node,
        this.model.squares.map((side) => side.counts),
      ),
    );
  }
}

// The node itself if it matches the search, or else the nearest above it that does, or null.
function matchingAncestor(start, matches) {
  let node = start;
  while (node && !matches.boxes[node.box]) node = node.parent;
  return node;
}
