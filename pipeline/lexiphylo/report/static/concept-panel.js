// A concept: its cognate sets and their alignments, for the clade in view or for chosen languages.
import { CATALOGUE } from "./data.js";
import { counted, find, html, paged, tally } from "./elements.js";
import { languageMap } from "./map.js";
import { heading } from "./parts.js";
import { chosenLanguages } from "./search.js";

/** In pixels: the least that a language's name and a cell are given, and what a letter takes. */
const NAME = 110, CELL = 23, LETTER = 8;

/** The columns in use. If they are too wide for the panel, only the fullest. */
function columnsOf(rows) {
  const cells = rows.flatMap((row) => Object.entries(row)), columns = [];
  let room = find(".panel").clientWidth - NAME;
  for (const [column, own] of tally(cells, ([column]) => +column)) {
    const letters = Math.max(...own.map(([, { sound }]) => sound.replace(/\p{M}/gu, "").length));
    if ((room -= Math.max(CELL, LETTER * letters + 4)) < 0 && columns.length) break;
    columns.push(column);
  }
  return columns.sort((a, b) => a - b);
}

/** A sound whose column is not shown is raised beside its neighbour. */
function alignedRow(row, columns) {
  const raised = (start, stop) => {
    const sounds = row.slice(start, stop).map(({ sound }) => sound).join("");
    return sounds && html("sup", sounds);
  };
  return columns.map((column, at) => {
    const { token, sound, colour } = row[column] ?? { sound: "–" };
    return html(
      row[column] ? "td" : "td.gap",
      { style: colour && `background: ${colour}`, title: token },
      at === 0 && raised(0, column),
      html("span", sound || token),
      raised(column + 1, columns[at + 1]),
    );
  });
}

function alignment(view, words) {
  const { lexicon } = view, rows = words.map((word) => lexicon.row(word)), columns = columnsOf(rows);
  const line = (word, at) => {
    const speaker = lexicon.speaker(word), dataset = CATALOGUE.datasets[lexicon.dataset[word] - 1]?.dataset;
    const title = [lexicon.forms?.[word], dataset].filter(Boolean).join(" · ");
    return html(
      "tr",
      { class: view.marked.has(speaker) && "marked" },
      html("th", { scope: "row", title }, view.languageLink(speaker)),
      lexicon.isAligned ? alignedRow(rows[at], columns) : html("td.plain", lexicon.text(word)),
    );
  };
  const isCut = lexicon.isAligned && rows.some((row) => row.some((_, column) => !columns.includes(column)));
  return [
    html("table.alignment", html("tbody", words.map(line))),
    isCut && html("p.note", "Sounds of sparse columns are raised. Choose fewer languages to align them all."),
  ];
}

export function conceptPanel(view) {
  const { lexicon, tree, state, concept } = view;
  const { languages, unknown } = chosenLanguages(state.only ?? "", tree);
  const scope = state.only ? languages : tree.languagesOf(view.clade);
  const words = lexicon.distinct(scope.flatMap((language) => view.wordsBy.get(language) ?? []));
  const sets = [...tally(words, (word) => lexicon.set[word])]
    .sort(([a], [b]) => view.setNumbers.get(a) - view.setNumbers.get(b));
  const speakers = (own) => new Set(own.map((word) => lexicon.language[word])).size;
  const step = (by, label, sign) => {
    const next = lexicon.concepts.at((concept + by) % lexicon.concepts.length);
    return html("a.step", { href: view.href({ concept: next }), "aria-label": label, id: `step${by}` }, sign);
  };
  const cognateSet = ([set, own]) =>
    html(
      "div.set",
      lexicon.hasSets &&
        html(
          "h4",
          html("i.swatch", { style: `background: ${view.setColour(own[0])}` }),
          `Set ${view.setNumbers.get(set)}`,
          html("small", counted(speakers(own), "language")),
        ),
      paged(own, lexicon.hasSets ? 30 : 60, (shown) => alignment(view, shown)),
    );
  return [
    heading(
      "Concept",
      [
        lexicon.concepts[concept],
        html("span.steps", step(-1, "Previous concept", "‹"), step(1, "Next concept", "›")),
      ],
      `${counted(words.length, "word")} in ${counted(speakers(words), "language")}`,
      lexicon.hasSets && counted(sets.length, "cognate set"),
    ),
    html("input", {
      type: "search",
      id: "only",
      value: state.only,
      "aria-label": "Show only",
      placeholder: "Only these languages, subgroups",
      change: ({ target }) => view.go({ only: target.value.trim() }),
    }),
    unknown.length > 0 && html("p.caution", `Nothing here is called ${unknown.join(" or ")}.`),
    view.node?.size > 1 && view.node !== view.clade &&
    html("p", view.link({ ...view.opening(view.node), only: null }, "Show only the selected branch")),
    html("p.note", lexicon.note, !lexicon.hasSets && "All words are aligned together, cognate or not."),
    paged(sets, 8, (shown) => shown.map(cognateSet)),
    lexicon.hasSets && languageMap(view),
  ];
}
