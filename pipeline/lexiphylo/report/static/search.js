// Finding languages, subgroups and concepts by name or code.
import { CATALOGUE, searchKey } from "./data.js";
import { counted, html, paged } from "./elements.js";

const isNamed = (item, query) => item.keys.includes(query);

/** The items whose `keys` hold the text: whole names first, then beginnings. */
export function matching(text, items) {
  const query = searchKey(text);
  const rank = (item) => isNamed(item, query) ? 0 : item.keys.some((key) => key.startsWith(query)) ? 1 : 2;
  return items.filter(({ keys }) => keys.some((key) => key.includes(query))).sort((a, b) =>
    rank(a) - rank(b)
  );
}

/** The languages that a list names, in the tree's order. A whole name means that one alone. */
export function chosenLanguages(text, tree) {
  const all = tree.languagesOf(tree.root), items = [...all, ...CATALOGUE.subgroups];
  const named = (term) => items.filter((item) => isNamed(item, searchKey(term)));
  const terms = named(text).length ? [text] : text.split(text.includes(";") ? ";" : ",");
  const chosen = new Set(), unknown = [];
  for (const term of terms.map((one) => one.trim()).filter(Boolean)) {
    const found = named(term).length ? named(term) : matching(term, all);
    if (!found.length) unknown.push(`“${term}”`);
    for (const language of found.flatMap((item) => item.members ?? item)) chosen.add(language);
  }
  return { languages: all.filter((language) => chosen.has(language)), unknown };
}

/** For each thing in the view's tree that matches, a function that makes its link. */
export function offers(view, text) {
  const { tree } = view;
  const concepts = (view.words?.concepts ?? []).map((name, concept) => ({
    keys: [searchKey(name)],
    concept,
  }));
  const subgroups = CATALOGUE.subgroups.filter((group) => tree.members(group).length > 1);
  return matching(text, [...subgroups, ...tree.languagesOf(tree.root), ...concepts]).map((item) => () => {
    const [link, kind] = item.members
      ? [view.subgroupLink(item), counted(tree.members(item).length, "language")]
      : item.lineage
      ? [view.languageLink(item), [item.code, item.family].filter(Boolean).join(" · ")]
      : [view.conceptLink(item.concept), "concept"];
    link.append(html("small", kind));
    return link;
  });
}

/** Make a box of an input and a `.found` list offer links. Enter takes the first, and the arrow keys move. */
export function finder(box, offer) {
  const input = box.querySelector("input"), found = box.querySelector(".found");
  const close = () => {
    found.hidden = true;
    input.value = "";
  };
  input.addEventListener("input", () => {
    found.hidden = !input.value.trim();
    const links = found.hidden ? [] : offer(input.value);
    found.replaceChildren(
      html("p.note", `${links.length} found`),
      paged(links, 10, (shown) => shown.map((make) => make())),
    );
  });
  found.addEventListener("click", ({ target }) => target.closest("a") && close());
  box.addEventListener("keydown", (event) => {
    const stops = [input, ...found.querySelectorAll("a")], at = stops.indexOf(event.target);
    if (event.key === "Escape") close();
    else if (event.key === "Enter" && at === 0) !found.hidden && stops[1]?.click();
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      stops[at + (event.key === "ArrowUp" ? -1 : 1)]?.focus();
    } else return;
    event.preventDefault();
  });
  return box;
}
