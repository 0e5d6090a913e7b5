// A tree. Nodes are numbered from the top down; each has the leaves from `start` to before `stop`.
import { CATALOGUE, DATA, unpack } from "./data.js";
import { counted, range, tally } from "./elements.js";

/** A clade of more leaves than this opens folded, into about `FOLDED_ROWS`. */
const MOST_OPEN = 250, FOLDED_ROWS = 30;
/** A leaf that must be brought into view is shown among at most this many. */
const NEIGHBOURHOOD = 80;
/** A clade is named for a subgroup with which it has this share of languages in common. */
const NEARLY = 0.8;

class Tree {
  constructor(given, { forks, lengths, support, leaves, shades, traits, ages }) {
    Object.assign(this, given, { traits, nodes: [], leaves: [], leafOf: new Map() });
    const unfinished = [];
    forks.forEach((_, id) => {
      const parent = unfinished.at(-1), start = this.leaves.length;
      const node = {
        id,
        parent,
        start,
        children: [],
        length: lengths[id],
        support: support[id],
        age: ages[id],
      };
      node.isGroup = this.isApart && parent?.id === 0;
      node.depth = parent && !node.isGroup ? parent.depth + Math.max(node.length ?? 0, 0) : 0;
      this.nodes.push(node);
      if (parent && parent.children.push(node) === forks[parent.id]) unfinished.pop();
      if (forks[id]) return unfinished.push(node);
      Object.assign(node, { language: CATALOGUE.languages[leaves[start]], stop: start + 1 });
      node.colour = DATA.colours.palette[shades[start]] ?? DATA.colours.neutral;
      this.leaves.push(node);
      this.leafOf.set(node.language, node);
    });
    for (const node of this.nodes.toReversed()) {
      node.stop ??= node.children.at(-1).stop;
      node.size = node.stop - node.start;
      node.reach = Math.max(node.depth, ...node.children.map(({ reach }) => reach));
    }
    this.root = this.nodes[0];
    this.hasLengths = this.root.reach > 0;
  }

  /** A clade keeps its languages' colour despite a few strays. */
  colour(node) {
    if (node.colour) return node.colour;
    const { neutral } = DATA.colours;
    const known = this.leaves.slice(node.start, node.stop).filter(({ colour }) => colour !== neutral);
    const [[colour, own] = [neutral, []]] = tally(known, (leaf) => leaf.colour);
    return node.colour = own.length >= NEARLY * known.length ? colour : neutral;
  }

  languagesOf(node) {
    return this.leaves.slice(node.start, node.stop).map(({ language }) => language);
  }

  /** The clade that is most like these languages, by Jaccard's index, so that a stray does not widen it. */
  home(languages) {
    const before = [0], members = new Set(languages);
    for (const { language } of this.leaves) before.push(before.at(-1) + members.has(language));
    const likeness = ({ start, stop, size }) => {
      const inside = before[stop] - before[start];
      return inside / (size + before.at(-1) - inside);
    };
    return before.at(-1)
      ? this.nodes.reduce((best, node) => likeness(node) > likeness(best) ? node : best)
      : null;
  }

  /** The subgroup of the classification that a clade is, or nearly is. */
  subgroup(node) {
    if (node.subgroup !== undefined) return node.subgroup;
    let best = null;
    for (
      const [group, { length }] of tally(this.languagesOf(node).flatMap(({ lineage }) => lineage), (it) => it)
    ) {
      if (length < NEARLY * node.size) break;
      const likeness = length / (node.size + this.members(group).length - length);
      if (likeness >= NEARLY && likeness > (best?.likeness ?? 0)) best = { group, likeness };
    }
    return node.subgroup = best;
  }

  count(node) {
    const hasDialects = this.languagesOf(node).some(({ level }) => level === "dialect");
    return counted(node.size, "language") + (hasDialects ? " and dialects" : "");
  }

  members(group) {
    return group.members.filter((language) => this.leafOf.has(language));
  }

  name(node) {
    if (node.language) return node.language.name;
    if (node === this.root) return "All languages";
    const found = this.subgroup(node), languages = this.languagesOf(node);
    if (found) return `${found.likeness < 1 ? "≈ " : ""}${found.group.name}`;
    const ends = `${languages[0].name}${node.size > 2 ? " to " : " and "}${languages.at(-1).name}`;
    const families = [...tally(languages, ({ family }) => family)].filter(([family]) => family);
    if (!node.isGroup || !families.length) return ends;
    const names = families.slice(0, 2).map(([family]) => family).join(", ");
    if (families.length > 1) return names + (families.length > 2 ? "…" : "");
    const all = this.leaves.filter(({ language }) => language.family === names);
    return all.length > families[0][1].length ? `Part of ${names}` : names;
  }

  /** The leaves and folded clades that stand for a clade. */
  rows(clade, isUnfolded) {
    if (isUnfolded || clade.size <= MOST_OPEN) return this.leaves.slice(clade.start, clade.stop);
    const rows = [...clade.children];
    while (rows.length < FOLDED_ROWS && !rows[0].isGroup) {
      const largest = rows.reduce((best, row) => row.size > best.size ? row : best);
      rows.splice(rows.indexOf(largest), 1, ...largest.children);
    }
    return rows;
  }

  /** A clade in whose drawing this node is seen. */
  around(node) {
    if (this.root.size <= MOST_OPEN) return this.root;
    let clade = node.language ? node.parent : node;
    while (clade.parent?.size <= NEIGHBOURHOOD) clade = clade.parent;
    return clade;
  }

  /** The other leaves of a leaf's group, each with the length of the path to it, nearest first. */
  neighbours(leaf) {
    const found = [];
    for (let node = leaf; node.parent && !node.isGroup; node = node.parent) {
      for (const at of [...range(node.parent.start, node.start), ...range(node.stop, node.parent.stop)]) {
        const other = this.leaves[at];
        found.push({ language: other.language, path: leaf.depth + other.depth - 2 * node.parent.depth });
      }
    }
    return found.sort((a, b) => a.path - b.path);
  }
}

export const openTree = (given) =>
  given.opened ??= unpack(given.packed).then((data) => new Tree(given, data));
export const holds = (clade, node) => clade.start <= node?.start && node.stop <= clade.stop;
export const isWeak = (node) => node.support !== null && node.support < DATA.weak;

export function ancestors(node) {
  const above = [];
  while ((node = node.parent)) above.push(node);
  return above;
}
