// A language: how sure its place is, its nearest relatives, and whose words it has.
import { CATALOGUE } from "./data.js";
import { counted, figure, html, joined, tally } from "./elements.js";
import { conceptsAmong } from "./lexicon.js";
import { languageMap } from "./map.js";
import { ageOf, heading, listing, spelt, subheading, supportMeter } from "./parts.js";
import { finder, matching } from "./search.js";
import { ancestors, isWeak } from "./tree.js";

function place(view) {
  const { tree, node } = view, clades = ancestors(node).filter(({ support }) => support !== null);
  if (node.isGroup) {
    return tree.hasLengths && !view.language.remark &&
      html("p.caution", "No relative was found for it, so it stands alone.");
  }
  if (!clades.length) return tree.hasLengths && html("p.note", "Its place has no support value.");
  const sure = clades.find((clade) => !isWeak(clade));
  return [
    subheading("How sure its place is"),
    html(
      "p",
      sure
        ? [
          "The smallest well-supported clade that holds it is ",
          view.nodeLink(sure),
          `, of ${counted(sure.size, "language")}.`,
        ]
        : `No clade that holds it is well supported, so it may belong anywhere in ${
          tree.isApart ? "its group" : "the tree"
        }.`,
    ),
    listing(["Clades that hold it", "Languages", "Support"], clades, (clade) => [
      view.nodeLink(clade),
      figure(clade.size),
      supportMeter(clade),
    ], 4),
  ];
}

function relatives(view) {
  const { tree, lexicon, language } = view, nearest = tree.neighbours(view.node).slice(0, 6);
  const shared = (other) => {
    const pairs = lexicon.pairs(language, other), cognate = pairs.filter(({ isCognate }) => isCognate);
    const text = lexicon.hasSets ? `${conceptsAmong(cognate)} of ${conceptsAmong(pairs)}` : "compare";
    return view.link({ with: other.language }, text);
  };
  const offer = (text) =>
    matching(text, tree.languagesOf(tree.root).filter((other) => other !== language))
      .map((other) => () => view.link({ with: other.language }, other.name));
  const input = html("input", { type: "search", placeholder: "Compare with…", "aria-label": "Compare with" });
  return [
    nearest.length > 0 && [
      subheading("Nearest on the tree"),
      listing(
        ["Language", "Distance", ...(lexicon ? [lexicon.hasSets ? "Cognate concepts" : "Sounds"] : [])],
        nearest,
        (
          other,
        ) => [
          view.languageLink(other.language),
          tree.hasLengths ? other.path.toFixed(2) : "–",
          ...(lexicon ? [shared(other.language)] : []),
        ],
      ),
    ],
    lexicon &&
    finder(html("div.finder", input, html("div.found", { hidden: "", "aria-live": "polite" })), offer),
  ];
}

function source([name, doculects]) {
  const dataset = CATALOGUE.datasets.find((one) => one.dataset === name) ?? {};
  const linked = (href, text) => href ? html("a", { href, rel: "noreferrer" }, text) : text;
  return html(
    "li",
    html("strong", linked(dataset.url, name)),
    " · licence: ",
    linked(dataset.licence_url, dataset.licence ?? "not stated"),
    html("div", joined(doculects.map(({ doculect, words }) => `${doculect} (${counted(words, "word")})`))),
    html("small", dataset.citation || (dataset.url && linked(dataset.url, dataset.url))),
  );
}

export function languagePanel(view) {
  const { language, lexicon } = view, words = lexicon ? lexicon.distinct(lexicon.wordsOf(language)) : [];
  const concepts = [...tally(words, (word) => lexicon.concept[word])].sort((a, b) => a[0] - b[0]);
  const coverage = lexicon && `${figure(concepts.length)} of ${counted(lexicon.concepts.length, "concept")}`;
  return [
    heading(
      language.level === "dialect" ? "Dialect" : "Language",
      language.name,
      language.code,
      coverage,
      lexicon && counted(words.length, "word"),
    ),
    language.lineage.length > 0 &&
    html(
      "p.note",
      "In Glottolog: ",
      joined(language.lineage.map((group) => view.subgroupLink(group)), " › "),
    ),
    language.remark && html("p.caution", language.remark),
    ageOf(view.node),
    place(view),
    relatives(view),
    language.doculects && [
      subheading("Doculects and datasets"),
      html("ul.sources", [...tally(language.doculects, ({ dataset }) => dataset)].map(source)),
    ],
    languageMap(view),
    concepts.length > 0 && [
      subheading("Words", words.length),
      listing(["Concept", "Words"], concepts, ([concept, own]) => [
        view.conceptLink(concept),
        joined(own.map((word) => spelt(lexicon, word))),
      ]),
    ],
  ];
}
