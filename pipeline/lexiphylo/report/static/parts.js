// What several panels are made of.
import { DATA } from "./data.js";
import { figure, html, joined, paged } from "./elements.js";
import { isWeak } from "./tree.js";

export const heading = (kind, title, ...facts) => [
  html("p.kind", kind),
  html("h3", title),
  html("p.note", joined(facts.filter(Boolean), " · ")),
];

export const subheading = (title, count) =>
  html("h4", title, count !== undefined && html("small", figure(count)));

export function listing(headings, rows, cellsOf, first = 8) {
  const row = (item) => html("tr", cellsOf(item).map((cell) => html("td", cell)));
  const head = html("thead", html("tr", headings.map((text) => html("th", text))));
  return paged(rows, first, (shown) => html("table.listing", head, html("tbody", shown.map(row))));
}

export const inlineList = (items, make) =>
  paged(items, 20, (shown) => html("ul.names", shown.map((item) => html("li", make(item)))));

export const languageList = (view, languages) => inlineList(languages, (one) => view.languageLink(one));

export const supportMeter = (node) =>
  node.support === null ? "–" : html(
    isWeak(node) ? "span.support.weak" : "span.support",
    html("span.meter", html("i", { style: `width: ${node.support}%` })),
    `${node.support}%`,
  );

export function ageOf({ age }) {
  if (!age) return null;
  const [years, youngest, oldest] = age.slice(0, 3).map((years) => figure(+years.toPrecision(3)));
  const basis = age[3] ? "; this age was calibrated" : "";
  return html(
    "p.age",
    html("strong", `${years} years old`),
    ` (95% interval ${youngest} to ${oldest}${basis})`,
  );
}

/** A word in its own sounds, with that in one `column` marked. */
export function spelt(lexicon, word, column = null) {
  const row = lexicon.row(word);
  if (column !== null) row[column] ??= { sound: "–" };
  return html("span.word", row.map(({ sound }, at) => at === column ? html("mark", sound) : sound));
}

export const soundChip = (sound, letter) =>
  html(
    "span.chip",
    { style: `background: ${DATA.colours.sounds[letter] ?? "none"}` },
    sound === "-" ? "–" : sound,
  );
