// What is shown while nothing is selected.
import { CATALOGUE, DATA } from "./data.js";
import { figure, html, tally } from "./elements.js";
import { languageMap } from "./map.js";
import { ageOf, heading, languageList, listing, subheading, supportMeter } from "./parts.js";
import { holds, isWeak } from "./tree.js";

function familyList(view, languages) {
  const families = [...tally(languages.filter(({ family }) => family), ({ family }) => family)];
  const subgroups = new Map(CATALOGUE.subgroups.toReversed().map((group) => [group.name, group]));
  return families.length > 1 && [
    subheading("Glottolog’s families and isolates", families.length),
    html("p.note", "They give the names and colours here, and play no part in the inference."),
    listing(["Family", "Languages"], families, ([name, own]) => [
      [
        html("i.swatch", { style: `background: ${view.tree.leafOf.get(own[0]).colour}` }),
        own.length > 1 && subgroups.has(name)
          ? view.subgroupLink(subgroups.get(name))
          : view.link(view.selecting(view.tree.leafOf.get(own[0])), name),
      ],
      figure(own.length),
    ], 400),
  ];
}

export function overviewPanel(view) {
  const { tree, clade } = view, languages = tree.languagesOf(clade);
  const tested = tree.nodes.filter((node) => node.support !== null && holds(clade, node));
  const weak = tested.filter(isWeak).sort((a, b) => b.size - a.size);
  const marked = tally(languages.filter(({ mark }) => mark), ({ mark }) => mark);
  return [
    heading("Overview", tree.name(clade), tree.count(clade)),
    html(
      "p",
      `Select a branch${view.words ? ", a language or a concept" : " or a language"} to see its evidence.`,
      view.words && " Shift-click a second language to compare the two.",
    ),
    clade.children[0].isGroup && tree.hasLengths && html(
      "p",
      `The words show no relation between these ${
        figure(clade.children.length)
      } groups, so they are drawn apart.`,
    ),
    ageOf(clade),
    tree.note && html("p.caution", tree.note),
    languageMap(view),
    [...marked].map(([mark, own]) => [subheading(`Marked “${mark}”`, own.length), languageList(view, own)]),
    tested.length > 0 && [
      subheading("Weak branches", weak.length),
      html("p.note", `Of ${figure(tested.length)} branches, these have less than ${DATA.weak}% support.`),
      weak.length > 0 && listing(["Clade", "Languages", "Support"], weak, (node) => [
        view.nodeLink(node),
        figure(node.size),
        supportMeter(node),
      ], 6),
    ],
    familyList(view, languages),
  ];
}
