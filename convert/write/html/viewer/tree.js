// The tree of stacks behind the flame graph. It may have millions of nodes, of which few are wide enough to see, so a
// node is only a range in a list of stacks until its children are asked for, which sorts that range.

class Tree {
  constructor(model) {
    const { comparison, inputs } = model.profile;
    this.model = model;
    this.stacks = model.stacks;
    this.boxes = model.boxes;
    this.isInverted = Boolean(model.state.inverted);
    this.sides = model.selection.map((side) => side.counts);
    // In a comparison a stack is as wide as its two shares together, so that what has gone stays in view.
    const [before, after] = inputs.map((input) => input.percentPerSample);
    this.sizes = comparison ? this.sides[0].map((count, s) => count * before + this.sides[1][s] * after) : this.sides[0];
    this.order = Int32Array.from(this.sizes.keys()).filter((s) => this.sizes[s] > 0);
    [this.spare, this.keys] = [this.order.slice(), this.order.slice()];
    this.childOfBox = new Int32Array(this.boxes.list.length);
    const size = this.sizes.reduce((sum, each) => sum + each, 0);
    this.root = { box: -1, depth: 0, parent: null, start: 0, end: this.order.length, size, offset: 0, children: null };
  }

  depthOf(stack) {
    return this.stacks.starts[stack + 1] - this.stacks.starts[stack];
  }

  // The site that a stack has in the node at that depth; -1 past its end.
  siteAt(stack, depth) {
    const { starts, sites } = this.stacks;
    if (depth > starts[stack + 1] - starts[stack]) return -1;
    return sites[this.isInverted ? starts[stack + 1] - depth : starts[stack] + depth - 1];
  }

  // The widest first.
  children(node) {
    if (node.children) return node.children;
    const { order, keys, childOfBox, sizes } = this;
    const depth = node.depth + 1;
    const children = [];
    let ended = 0;
    for (let i = node.start; i < node.end; i++) {
      const site = this.siteAt(order[i], depth);
      const box = (keys[i] = site < 0 ? -1 : this.boxes.ofSite[site]);
      if (box < 0) {
        ended++;
        continue;
      }
      childOfBox[box] ||= children.push({ box, depth, parent: node, start: 0, end: 0, size: 0, offset: 0, children: null });
      children[childOfBox[box] - 1].end++;
      children[childOfBox[box] - 1].size += sizes[order[i]];
    }
    this.partition(node, children, ended);
    if (children.length > 1) children.sort((a, b) => b.size - a.size || a.box - b.box);
    let { offset } = node;
    for (const child of children) {
      childOfBox[child.box] = 0;
      child.offset = offset;
      offset += child.size;
    }
    return (node.children = children);
  }

  // Gives each child its range, after the stacks that end in the node. A child's `end` comes in as its count.
  partition(node, children, ended) {
    const { order, keys, spare, childOfBox } = this;
    if (children.length === 1 && !ended) {
      [children[0].start, children[0].end] = [node.start, node.end];
      return;
    }
    let next = node.start + ended;
    for (const child of children) {
      const count = child.end;
      child.start = child.end = next;
      next += count;
    }
    next = node.start;
    for (let i = node.start; i < node.end; i++) spare[keys[i] < 0 ? next++ : children[childOfBox[keys[i]] - 1].end++] = order[i];
    for (let i = node.start; i < node.end; i++) order[i] = spare[i];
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

  deepestUnder(node) {
    let deepest = 0;
    for (let i = node.start; i < node.end; i++) deepest = Math.max(deepest, this.depthOf(this.order[i]));
    return deepest;
  }

  // For each side.
  samplesOf(node) {
    return this.sides.map((counts) => {
      let samples = 0;
      for (let i = node.start; i < node.end; i++) samples += counts[this.order[i]];
      return samples;
    });
  }

  // How much of the node is of each shade, the largest part first, and how much is approximate.
  makeupOf(node) {
    if (node.makeup) return node.makeup;
    const { siteShades, profile } = this.model;
    const parts = [];
    let approximate = 0;
    for (let i = node.start; i < node.end; i++) {
      const site = this.siteAt(this.order[i], node.depth);
      const size = this.sizes[this.order[i]];
      let at = 0;
      while (at < parts.length && parts[at].shade !== siteShades[site]) at++;
      (parts[at] ??= { shade: siteShades[site], size: 0 }).size += size;
      if (profile.sites[site].isApproximate) approximate += size;
    }
    if (parts.length > 1) parts.sort((a, b) => b.size - a.size);
    return (node.makeup = { parts, approximate });
  }
}
