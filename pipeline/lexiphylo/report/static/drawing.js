// The view as one SVG, which needs no style sheet, so that the screen, saved figures and print all share it.
import { DATA } from "./data.js";
import { clamp, counted, figure, svg, tally } from "./elements.js";
import { FOOT, placeNodes, stackRows } from "./geometry.js";
import { isWeak } from "./tree.js";

const FONT = "Helvetica, Arial, sans-serif";
const INK = "#1b2330", FAINT = "#667080", DOUBT = "#b4531a", CHOSEN = "#fff3cf";
const LEFT = 26;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `bold 20px ${FONT}`;
const tenths = (number) => Math.round(10 * number) / 10;

/** Bold, as the widest case. The ruler keeps one size, since changing its font is slow. */
function measure(text, size) {
  return ruler.measureText(text).width * size / 20;
}

function fitted(text, size, room) {
  if (measure(text, size) <= room) return text;
  const letters = [...text].slice(0, Math.max(0, room / size * 4));
  while (letters.length && measure(`${letters.join("")}…`, size) > room) letters.pop();
  return `${letters.join("")}…`;
}

const write = (x, y, attributes, ...text) => svg("text", { x: tenths(x), y: tenths(y), ...attributes }, text);

/** What stands beside a row's name: its words for the concept, or else its mark, or the family that it begins. */
function notesOf(view, node, previous) {
  const { lexicon } = view, { language } = node;
  if (view.concept !== null) {
    const words = view.tree.languagesOf(node).flatMap((one) => view.wordsBy.get(one) ?? []);
    const sets = [
      ...tally(words, (word) => lexicon.hasSets ? lexicon.set[word] : lexicon.text(word)).values(),
    ];
    return sets.slice(0, 3).map((own) => {
      const [text, [word]] = [...tally(own, (word) => lexicon.text(word))][0];
      const number = lexicon.hasSets ? `${view.setNumbers.get(lexicon.set[word])} ` : "";
      return { text: number + text, colour: lexicon.hasSets ? view.setColour(word) : INK };
    });
  }
  if (language?.mark) return [{ text: `◂ ${language.mark}`, colour: DOUBT }];
  const isNew = language?.family && language.family !== language.name &&
    language.family !== previous?.language?.family;
  return isNew ? [{ text: language.family, colour: FAINT }] : [];
}

function drawNotes(notes, x, y, font, room) {
  const parts = [];
  for (const { text, colour } of notes) {
    if (parts.length && measure(text, font) > room) {
      return write(x, y, {}, parts, svg("tspan", { fill: FAINT }, " …"));
    }
    parts.push(svg("tspan", { fill: colour, dx: parts.length && 10 }, fitted(text, font, room)));
    room -= measure(text, font) + 10;
  }
  return parts.length ? write(x, y, {}, parts) : null;
}

function drawBranch(view, node, places, step) {
  const { x, y, tip, top, bottom } = places.get(node),
    below = node.children.map((child) => places.get(child));
  if (node.children[0]?.isGroup) return null;
  const from = node.isGroup ? x - (node.language ? 0 : 8) : places.get(node.parent)?.x ?? x - 20;
  const stem = `M${tenths(from)} ${tenths(y)}H${tenths(x)}`;
  const bar = below[0] ? `M${tenths(x)} ${tenths(below[0].y)}V${tenths(below.at(-1).y)}` : "";
  const weak = isWeak(node), colour = view.colour(node);
  const line = svg("path", {
    d: stem + bar,
    stroke: colour,
    "stroke-dasharray": weak && "2 3",
    opacity: weak && 0.7,
  });
  if (node.language) {
    return [line, node.isGroup && svg("circle", { cx: x, cy: tenths(y), r: 2.5, fill: colour })];
  }
  const wedge = `M${tenths(x)} ${tenths(y)}L${tenths(tip)} ${tenths(top + 2)}V${tenths(bottom - 2)}z`;
  const support = node.support === null ? "" : `, support ${node.support}%`;
  return svg(
    "g",
    { "data-node": node.id, "data-weak": weak && "" },
    svg("title", {}, counted(node.size, "language"), support),
    svg("path", { d: stem + bar, stroke: "transparent", "stroke-width": Math.min(step, 16) }),
    line,
    !below[0] &&
      svg("path", { d: wedge, fill: colour, "fill-opacity": 0.22, stroke: colour, "stroke-width": 1 }),
    svg("circle", {
      cx: tenths(x),
      cy: tenths(y),
      r: node === view.node ? 4.5 : step < 15 ? 2.2 : 2.8,
      fill: weak ? "#fff" : colour,
      stroke: weak && DOUBT,
      "stroke-width": 1.2,
    }),
  );
}

/** Each support stands over its branch or else within its fork, if it has room there. The weakest choose first. */
function drawSupports(places, step) {
  const size = step < 12 ? 8 : step < 15 ? 9 : 10, taken = [];
  const tested = [...places.keys()].filter(({ support }) => support !== null);
  return tested.sort((a, b) => a.support - b.support).map((node) => {
    const { x, y } = places.get(node), width = 0.6 * size * `${node.support}`.length;
    const [upper, lower, third] = node.children.map((child) => places.get(child));
    const isOver = x - (places.get(node.parent)?.x ?? 0) >= width + 6;
    if (!isOver && (!upper || third || lower.y - upper.y < size + 3)) return null;
    const at = isOver ? { x: x - 4 - width, y: y - 3 } : { x: x + 6, y: y + size / 3 };
    const isCrossed = !isOver &&
      [upper, lower].some((child) => child.level > 0 && child.x < at.x + width + 2);
    const line = Math.round(at.y / size),
      near = [line - 1, line, line + 1].flatMap((one) => taken[one] ?? []);
    if (
      isCrossed ||
      near.some((other) => Math.abs(other.x - at.x) < 2 * size && Math.abs(other.y - at.y) < size)
    ) return null;
    (taken[line] ??= []).push(at);
    return write(
      at.x,
      at.y,
      { fill: isWeak(node) ? DOUBT : FAINT, "font-size": size, "data-node": node.id },
      node.support,
    );
  });
}

function drawKey({ tree }, scale, hasWeak, y, width) {
  const power = 10 ** Math.floor(Math.log10(80 / scale));
  const length = scale && power * ([5, 2].find((step) => step * power * scale <= 80) ?? 1);
  const unit = scale ? `${+length.toPrecision(1)} ${tree.unit}` : "Not to scale";
  const end = LEFT + length * scale + (scale && 6), next = end + measure(unit, 11) + 10;
  const doubt = width < 520
    ? `under ${DATA.weak}%`
    : `support under ${DATA.weak}%; numbers are support in percent`;
  return svg(
    "g",
    { "font-size": 11, fill: FAINT },
    scale > 0 &&
      svg("path", { d: `M${LEFT} ${y - 6}v4h${tenths(length * scale)}v-4`, fill: "none", stroke: FAINT }),
    write(end, y, {}, unit),
    hasWeak && [
      svg("path", {
        d: `M${next} ${y - 4}h18`,
        stroke: FAINT,
        "stroke-width": 1.5,
        "stroke-dasharray": "2 3",
      }),
      svg("circle", { cx: next + 20, cy: y - 4, r: 2.8, fill: "#fff", stroke: DOUBT, "stroke-width": 1.2 }),
      write(next + 28, y, {}, doubt),
    ],
  );
}

/** The picture, and the heights at which it can be cut between rows. With `isWhole`, it widens to fit the text. */
export function drawTree(view, { width, height = 0, isWhole = false }) {
  const { tree } = view, { bands, bottom, step, font } = stackRows(view, height);
  const hasFamilies =
    new Set(tree.languagesOf(view.clade).map(({ family }) => family).filter(Boolean)).size > 1;
  bands.forEach((band, at) => {
    band.name = tree.name(band.node);
    band.count = band.node.language ? "" : `  ${figure(band.node.size)}`;
    const hasNotes = view.concept !== null || band.node.language?.mark || (hasFamilies && width > 600);
    band.notes = hasNotes ? notesOf(view, band.node, bands[at - 1]?.node) : [];
  });
  const widest = (textOf) => bands.reduce((most, band) => Math.max(most, measure(textOf(band), font)), 0);
  let names = widest(({ name, count }) => name + count) + 14;
  let notes = widest((band) => band.notes.map(({ text }) => text).join("    "));
  if (isWhole) width = 480 + names + notes + 12;
  else {[names, notes] = [
      Math.min(names, width * (notes ? 0.36 : 0.55)),
      Math.min(notes + 1, width * (view.concept === null ? 0.18 : 0.3)),
    ];}
  const column = clamp(width - names - notes - 8, 0, 900);
  const { places, scale } = placeNodes(view, bands, LEFT, column - 10);

  const rows = bands.map(({ node, top, bottom, name, count, notes: own }) => {
    const { y, tip } = places.get(node), base = y + font * 0.35;
    const isChosen = tree.languagesOf(node).some((language) => view.marked.has(language));
    const shown = fitted(name, font, names - 10 - measure(count, font));
    return svg(
      "g",
      { "data-node": node.id, "data-row": "", "data-chosen": isChosen && "" },
      shown !== name && svg("title", {}, name),
      svg("rect", {
        y: tenths(top),
        width,
        height: tenths(bottom - top) + 0.1,
        fill: isChosen ? CHOSEN : "#fff",
      }),
      svg("path", { d: `M${tenths(tip + 3)} ${tenths(y)}H${tenths(column - 4)}`, stroke: "#e4e8ee" }),
      write(
        column,
        base,
        {
          fill: view.concept !== null || tree.colour(node) === DATA.colours.neutral ? INK : tree.colour(node),
          "font-weight": count && "bold",
        },
        shown,
        count && svg("tspan", { fill: FAINT, "font-weight": "normal", dx: 6 }, count.trim()),
      ),
      drawNotes(own, column + names, base, font, notes + 1),
    );
  });
  const nodes = [...places.keys()].reverse(), tall = Math.floor(bottom + FOOT);
  const label = `${tree.name(view.clade)}: a tree of ${counted(view.clade.size, "language")}`;
  const picture = svg(
    "svg",
    { width: Math.floor(width), height: tall, viewBox: `0 0 ${Math.floor(width)} ${tall}`, role: "img" },
    svg("desc", {}, label),
    svg("rect", { width, height: tall, fill: "#fff" }),
    svg(
      "g",
      { "font-family": FONT, "font-size": tenths(font) },
      rows,
      svg(
        "g",
        { fill: "none", "stroke-width": 1.5 },
        nodes.map((node) => drawBranch(view, node, places, step)),
      ),
      drawSupports(places, step),
      drawKey(view, scale, nodes.some(isWeak), tall - 7, width),
    ),
  );
  picture.ariaLabel = `${label}. For its names, choose “as text” under Draw.`;
  return { picture, cuts: [...bands.slice(0, -1).map((band) => band.bottom), tall] };
}
