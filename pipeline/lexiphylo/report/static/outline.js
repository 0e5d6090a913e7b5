// The view as nested lists, for a screen reader or the keyboard.
import { counted, html } from "./elements.js";

export function outline(view) {
  const rows = new Set(view.rows), list = html("ul.outline"), pending = [[view.clade, list]];
  while (pending.length) {
    const [node, parent] = pending.pop(), isFolded = rows.has(node) && !node.language;
    const facts = [
      !node.language && counted(node.size, "language"),
      node.support !== null && `support ${node.support}%`,
      node.isGroup && "no relation to the others was found",
    ].filter(Boolean);
    const link = isFolded ? view.link(view.opening(node), view.tree.name(node)) : view.nodeLink(node);
    const below = !rows.has(node) && html("ul");
    parent.append(html("li", link, facts.length > 0 && html("small", ` (${facts.join(", ")})`), below));
    if (below) pending.push(...node.children.toReversed().map((child) => [child, below]));
  }
  return list;
}
