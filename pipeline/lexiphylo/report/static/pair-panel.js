// Two languages: which sounds face each other in their aligned words. Only counting is done here.
import { counted, html, joined, range, tally } from "./elements.js";
import { conceptsAmong } from "./lexicon.js";
import { heading, listing, soundChip, spelt, subheading } from "./parts.js";
import { ancestors, holds } from "./tree.js";

const GAP = { sound: "-", isSound: true };

/** Each correspondence of two or more concepts, as its matches, one for each concept. */
function correspondences(lexicon, pairs) {
  const matches = pairs.flatMap((pair) => {
    const [one, other] = [lexicon.row(pair.a), lexicon.row(pair.b)];
    return range(0, Math.max(one.length, other.length))
      .map((column) => ({ ...pair, column, first: one[column] ?? GAP, second: other[column] ?? GAP }))
      .filter(({ first, second }) => first.isSound && second.isSound && (first !== GAP || second !== GAP));
  });
  return [...tally(matches, ({ first, second }) => `${first.sound} ${second.sound}`).values()]
    .map((own) => own.filter((match, at) => match.concept !== own[at - 1]?.concept))
    .filter((own) => own.length > 1)
    .sort((a, b) => b.length - a.length);
}

function significantOf({ significant }, one, other) {
  const { a, b, soundA, soundB } = significant;
  return new Set(a.flatMap((first, row) => {
    if (first === one.id && b[row] === other.id) return `${soundA[row]} ${soundB[row]}`;
    return first === other.id && b[row] === one.id ? `${soundB[row]} ${soundA[row]}` : [];
  }));
}

function correspondenceList(view, cognate) {
  const { lexicon, language, partner } = view, found = correspondences(lexicon, cognate);
  const significant = lexicon.significant && significantOf(lexicon, language, partner);
  const example = ({ concept, a, b, column }) =>
    html(
      "div",
      spelt(lexicon, a, column),
      " : ",
      spelt(lexicon, b, column),
      " ",
      html("small", view.conceptLink(concept)),
    );
  const row = (own) => {
    const { first, second } = own[0];
    return [
      html("span.pair", soundChip(first.sound, first.letter), " : ", soundChip(second.sound, second.letter)),
      [
        own.length,
        significant?.has(`${first.sound} ${second.sound}`) && html("b", { title: "Beyond chance" }, " ★"),
      ],
      [
        own.slice(0, 2).map(example),
        own.length > 2 &&
        html("details", html("summary", `${own.length - 2} more`), own.slice(2).map(example)),
      ],
    ];
  };
  return [
    subheading("Sound correspondences", found.length),
    html(
      "p.note",
      significant
        ? "★ marks those that recur beyond chance, allowing for all the sounds and languages of the list."
        : `These are plain counts, and chance alone gives some. ${lexicon.advice}`,
    ),
    found.length
      ? html("div.correspondences", listing(["Sounds", "Concepts", "Examples"], found, row, 14))
      : html("p", "None recurs."),
  ];
}

export function pairPanel(view) {
  const { lexicon, language, partner } = view, pairs = lexicon.pairs(language, partner);
  const cognate = pairs.filter(({ isCognate }) => isCognate), shown = cognate.length ? cognate : pairs;
  const group = [view.node, ...ancestors(view.node)].find(({ isGroup }) => isGroup);
  const isApart = group && !holds(group, view.tree.leafOf.get(partner));
  const sets = lexicon.hasSets && !isApart && `${conceptsAmong(cognate)} with cognate words`;
  return [
    heading(
      "Two languages",
      joined([language, partner].map((one) => view.languageLink(one)), " and "),
      `${counted(conceptsAmong(pairs), "concept")} in common`,
      sets,
    ),
    isApart && !cognate.length
      ? html("p.caution", "No relation was found between their groups, so their words were not aligned.")
      : lexicon.isAligned
      ? correspondenceList(view, cognate)
      : html("p.note", lexicon.note),
    subheading(lexicon.hasSets && cognate.length ? "Cognate words" : "Words", shown.length),
    listing(["Concept", language.name, partner.name], shown, ({ concept, a, b }) => [
      view.conceptLink(concept),
      spelt(lexicon, a),
      spelt(lexicon, b),
    ]),
  ];
}
