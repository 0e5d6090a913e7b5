// Where the rows and forks of a view go.
import { clamp } from "./elements.js";

/** Rows shrink to fit the window down to `TIGHT`. If that is not enough, they are roomy and scroll. */
const TIGHT = 9.5, ROOMY = 18, WIDEST = 34;
export const TOP = 6, FOOT = 26;

const weight = (row) => 1 + 0.35 * Math.log10(row.size);

/** Each row's `top` and `bottom`, and the height of a plain one. */
export function stackRows({ rows, clade }, height) {
  const isApart = clade.children[0].isGroup, starts = new Set(clade.children.map(({ start }) => start));
  const gaps = rows.map((row, at) =>
    isApart && at && starts.has(row.start) && !rows[at - 1].isGroup ? 0.5 : 0
  );
  const fitted = (height - TOP - FOOT) / rows.reduce((sum, row, at) => sum + weight(row) + gaps[at], 0);
  const step = fitted >= TIGHT ? Math.min(fitted, WIDEST) : ROOMY;
  let bottom = TOP;
  const bands = rows.map((node, at) => {
    const top = bottom + gaps[at] * step;
    bottom = top + weight(node) * step;
    return { node, top, bottom };
  });
  return { bands, bottom, step, font: clamp(step * 0.88, 9, 13.5) };
}

/** The `x`, `y` and farthest `tip` of each node in view, children first, and the pixels in a unit of length. */
export function placeNodes({ tree, clade, state }, bands, left, right) {
  const places = new Map();
  for (const { node, top, bottom } of bands) {
    places.set(node, { y: (top + bottom) / 2, top, bottom, level: node.language ? 0 : 2 });
  }
  for (let id = bands.at(-1).node.id; id >= clade.id; id--) {
    const below = tree.nodes[id].children.map((child) => places.get(child));
    if (!below[0]) continue;
    const [first, last] = [below[0], below.at(-1)];
    const level = Math.max(...below.map((child) => child.level)) + !tree.nodes[id].children[0].isGroup;
    places.set(tree.nodes[id], { y: (first.y + last.y) / 2, level });
  }
  const span = clade.reach - clade.depth,
    scale = span > 0 && state.draw !== "even" ? (right - left) / span : 0;
  const levels = places.get(clade).level || 1;
  for (const [node, place] of places) {
    place.x = scale
      ? left + (node.depth - clade.depth) * scale
      : right - (right - left) * place.level / levels;
    place.tip = scale ? left + (node.reach - clade.depth) * scale : right;
  }
  return { places, scale };
}
