// A concept: its cognate sets and their alignments, for the clade in view or for chosen languages.
import { CATALOGUE } from "./data.js";
import { counted, find, html, paged, tally } from "./elements.js";
import { languageMap } from "./map.js";
import { heading } from "./parts.js";
import { chosenLanguages } from "./search.js";

/** In pixels: the least that a language's name and a cell are given. */
const NAME = 110, CELL = 22;

/** The columns in use. If they are too many for the panel, only the fullest. */
function columnsOf(rows) {
  const counts = tally(rows.flatMap((row) => Object.keys(row)), Number);
  const room = Math.max(4, Math.floor((find(".panel").clientWidth - NAME) / CELL));
  return [...counts.keys()].slice(0, room).sort((a, b) => a - b);
}

function alignedRow(row, columns) {
  const cells = columns.map((column) => {
    const { token, sound, colour } = row[column] ?? {};
    return row[column]
      ? html("td", { style: colour && `background: ${colour}`, title: token }, sound || token)
      : html("td.gap", "–");
  });
  row.forEach(({ sound }, column) => {
    if (columns.includes(column)) return;
    const host = columns.findLastIndex((kept) => kept < column), extra = html("sup", sound);
    if (host < 0) {
      cells[0].insertBefore(
        extra,
        [...cells[0].childNodes].find((node) => node.nodeName !== "SUP"),
      );
    } else cells[host].append(extra);
  });
  return cells;
}

function setTable(view, words) {
  const { lexicon } = view, rows = words.map((word) => lexicon.row(word)), columns = columnsOf(rows);
  const line = (word) => {
    const speaker = lexicon.speaker(word);
    const source = [lexicon.forms?.[word], CATALOGUE.datasets[lexicon.dataset[word] - 1]?.dataset];
    return html(
      "tr",
      { class: view.marked.has(speaker) && "marked" },
      html(
        "th",
        { scope: "row", title: [speaker.name, ...source].filter(Boolean).join(" · ") },
        view.languageLink(speaker),
      ),
      lexicon.isAligned ? alignedRow(lexicon.row(word), columns) : html("td.plain", lexicon.text(word)),
    );
  };
  const body = html("tbody"), list = paged(body, words, line, lexicon.hasSets ? 25 : 100);
  list.prepend(html("table.alignment", body));
  const isCut = lexicon.isAligned && rows.some((row) => row.some((_, column) => !columns.includes(column)));
  return [
    list,
    isCut && html("p.note", "Sounds of sparse columns are raised. Choose fewer languages to align them all."),
  ];
}

export function conceptPanel(view) {
  const { lexicon, tree, state, concept } = view;
  const { languages, unknown } = chosenLanguages(state.only ?? "", tree);
  const scope = state.only ? languages : tree.languagesOf(view.clade);
  const words = lexicon.distinct(scope.flatMap((language) => view.wordsBy.get(language) ?? []));
  const sets = [...tally(words, (word) => lexicon.set[word])];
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
          `Set ${set + 1}`,
          html("small", counted(speakers(own), "language")),
        ),
      setTable(view, own),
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
      placeholder: "Show only: languages or subgroups, with commas",
      change: ({ target }) => view.go({ only: target.value.trim() }),
    }),
    unknown.length > 0 && html("p.caution", `Nothing here is called ${unknown.join(" or ")}.`),
    view.node?.size > 1 && view.node !== view.clade &&
    html("p", view.link({ ...view.opening(view.node), only: null }, "Show only the selected branch")),
    html("p.note", lexicon.note, !lexicon.hasSets && "All words are aligned together, cognate or not."),
    paged(html("div"), sets, cognateSet, 12),
    lexicon.hasSets && languageMap(view),
  ];
}
