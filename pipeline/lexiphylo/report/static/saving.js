// Taking the view away: as a figure, as Newick, and on paper.
import { drawTree } from "./drawing.js";
import { html, svg, tally } from "./elements.js";

/** In pixels, what fits within the margins of A4 and of Letter. */
const PAPER = { width: 680, first: 780, height: 900 };

function download(view, ending, type, text) {
  const name = view.tree.name(view.clade).replace(/[^\p{L}\p{M}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(
    0,
    80,
  );
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: `${name || "tree"}.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function saveFigure(view) {
  const { picture } = drawTree(view, { width: 1000, isWhole: true });
  download(view, "svg", "image/svg+xml", new XMLSerializer().serializeToString(picture));
}

/** The whole clade, folded or not. Languages of one name are told apart by their codes. */
export function saveNewick(view) {
  const { tree, clade } = view,
    namesakes = tally(tree.languagesOf(clade), ({ name }) => name),
    texts = new Map();
  for (let id = tree.leaves[clade.stop - 1].id; id >= clade.id; id--) {
    const node = tree.nodes[id], { name, language: key } = node.language ?? {};
    const label = node.language && (namesakes.get(name).length > 1 ? `${name} ${key}` : name);
    const text = node.language
      ? `'${label.replaceAll("'", "''")}'`
      : `(${node.children.map((child) => texts.get(child)).join(",")})${
        node === clade ? "" : node.support ?? ""
      }`;
    texts.set(node, node === clade || node.length === null ? text : `${text}:${node.length}`);
  }
  download(view, "nwk", "text/plain", `${texts.get(clade)};\n`);
}

/** The drawing cut between rows into a picture for each page, since a browser would cut through them. */
export function sheets(view) {
  const { picture, cuts } = drawTree(view, { width: PAPER.width, height: 18 * view.rows.length + 40 }),
    pages = [];
  const drawing = Object.assign(picture.lastChild, { id: "printed" });
  for (let top = 0; top < cuts.at(-1);) {
    const bottom = cuts.findLast((cut) => cut <= top + (top ? PAPER.height : PAPER.first));
    const content = top ? svg("use", { href: "#printed" }) : drawing;
    pages.push(
      svg("svg", {
        width: PAPER.width,
        height: bottom - top,
        viewBox: `0 ${top} ${PAPER.width} ${bottom - top}`,
      }, content),
    );
    top = bottom;
  }
  return pages;
}
