// A branch: its support and age, and the words for and against it.
import { DATA } from "./data.js";
import { counted, figure, html, range, tally } from "./elements.js";
import { languageMap } from "./map.js";
import {
  ageOf,
  heading,
  inlineList,
  languageList,
  listing,
  spelt,
  subheading,
  supportMeter,
} from "./parts.js";
import { holds, isWeak } from "./tree.js";

function verdict(node) {
  if (node.isGroup) {
    return "No relation was found between this group and any other, so no branch leads to it.";
  }
  if (node.support === null) return "This branch has no support value.";
  const meaning = "That share of the replicates, each of which redraws the concepts, has this clade.";
  return isWeak(node) ? `${meaning} It is too little to rely on.` : meaning;
}

/** The commonest form among some words, over a caption that is given the name of a language that has it. */
function example({ lexicon }, words, column, caption) {
  const [same] = tally(words, (word) => lexicon.text(word)).values();
  const speaker = same && lexicon.speaker(same[0]).name;
  return [same ? spelt(lexicon, same[0], column) : "–", html("span.share", caption(speaker))];
}

function traitRow(view, trait) {
  const { lexicon, tree, node } = view, { column, sound } = trait;
  const leafOf = (word) => tree.leafOf.get(lexicon.speaker(word));
  const words = lexicon.wordsFor(trait.concept),
    inSet = words.filter((word) => lexicon.set[word] === trait.set);
  const symbolOf = (word) => lexicon.row(word)[column] ?? { sound: "-", letter: "-" };
  let holders = inSet;
  if (column !== null) {
    holders = inSet.filter((word) => symbolOf(word)[lexicon.hasSounds ? "sound" : "letter"] === sound);
  }
  // What the branch differs from, or shares a crossing set with, is best seen in its nearest relatives.
  const having = new Set(holders);
  const others = trait.against
    ? holders
    : (column === null ? words : inSet).filter((word) => !having.has(word));
  let outside = [];
  for (let above = node; !outside.length && (above = above.parent);) {
    outside = others.filter((word) => holds(above, leafOf(word)) && !holds(node, leafOf(word)));
  }
  const share = (side) => `${figure(trait[side])} of ${figure(trait[`${side}Of`])}`;
  const inside = holders.filter((word) => holds(node, leafOf(word)));
  const contrast = (name) => `${share("outside")}${name ? `; contrast ${name}` : ""}`;
  return [
    view.conceptLink(trait.concept),
    example(view, inside, column, (name) => `${share("inside")}, such as ${name}`),
    example(
      view,
      outside,
      column,
      trait.against ? (name) => `${share("outside")}, such as ${name}` : contrast,
    ),
  ];
}

function wordEvidence(view) {
  const { tree, node, lexicon } = view, { traits } = tree;
  if (!lexicon) return null;
  if (!traits) {
    const full = DATA.trees.find(({ key, method }) => method === tree.method && key.endsWith("/full"));
    const link = full && full.key !== tree.key &&
      view.link({ tree: full.key, clade: null, branch: null }, "full set");
    return html(
      "p.note",
      link
        ? ["Words are weighed for the branches of the ", link, "."]
        : "No words were weighed for this tree.",
    );
  }
  const own = range(0, traits.node.length).filter((row) => traits.node[row] === node.id)
    .map((row) => Object.fromEntries(Object.keys(traits).map((name) => [name, traits[name][row]])));
  const part = (title, meaning, rows, first) => [
    subheading(title, new Set(rows.map(({ concept }) => concept)).size),
    html("p.note", rows.length ? meaning : "None was found."),
    rows.length > 0 && listing(["Concept", "Inside", "Outside"], rows, (row) => traitRow(view, row), first),
  ];
  const backing = own.filter(({ against }) => !against);
  return html(
    "div.traits",
    lexicon.hasSets && part(
      "Words for it",
      "Cognate sets that are nearly confined to the branch. The figures count the languages that have each; outside, a near relative’s other word is shown.",
      backing.filter(({ column }) => column === null),
      5,
    ),
    lexicon.isAligned && part(
      "Sounds for it",
      "A sound or gap that is nearly confined to the branch, among aligned words.",
      backing.filter(({ column }) => column !== null),
      4,
    ),
    lexicon.hasSets && part(
      "Words against it",
      "Two sets of one concept that both cross the branch. If it is right, that takes a loan, a parallel change or a wrong set.",
      own.filter(({ against }) => against),
      4,
    ),
    tree.root.size > 300 &&
      html("p.note", "Among so many languages, only a branch’s strongest concepts may be listed."),
  );
}

function subgroupSummary(view) {
  const { tree, node, subgroup } = view, members = tree.members(subgroup);
  const strays = members.filter((language) => !holds(node, tree.leafOf.get(language)));
  const inside = members.length - strays.length;
  return html(
    "div.caution",
    html(
      "p",
      `This is the clade most like ${subgroup.name}: it has ${figure(inside)} of its ${
        counted(members.length, "language")
      }`,
      node.size > inside ? `, and ${counted(node.size - inside, "other")}.` : ", and no other.",
    ),
    strays.length > 0 && [html("p", "Placed elsewhere:"), languageList(view, strays)],
  );
}

export function branchPanel(view) {
  const { tree, node } = view, languages = tree.languagesOf(node);
  const datasets = tally(
    languages.flatMap(({ doculects }) => [...new Set(doculects?.map((it) => it.dataset))]),
    (it) => it,
  );
  const length = node.length !== null && !node.isGroup &&
    `length ${+node.length.toPrecision(2)} ${tree.unit}`;
  return [
    heading(node.isGroup ? "Group" : "Branch", tree.name(node), tree.count(node), length),
    view.subgroup && subgroupSummary(view),
    node.parent && html("p", node.support !== null && [supportMeter(node), html("br")], verdict(node)),
    ageOf(node),
    node !== view.clade &&
    html("p", view.link(view.opening(node), "Show this clade alone"), html("small", ", to study or save it")),
    node.parent && !node.isGroup && wordEvidence(view),
    languageMap(view),
    subheading("Languages", node.size),
    languageList(view, languages),
    datasets.size > 0 && [
      subheading("Their datasets", datasets.size),
      inlineList([...datasets], ([name, own]) => `${name} (${figure(own.length)})`),
    ],
  ];
}
