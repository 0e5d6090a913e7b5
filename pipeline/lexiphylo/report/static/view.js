// What an address asks for, resolved against the data. Whatever it names wrongly is ignored.
import { address, UNSELECTED } from "./address.js";
import { CATALOGUE, DATA } from "./data.js";
import { html, tally } from "./elements.js";
import { openLexicon } from "./lexicon.js";
import { holds, openTree } from "./tree.js";

const OTHER_SETS = "#6f7886", NO_SET = "#a4acb8";

class View {
  constructor(state, tree) {
    const language = (key) => CATALOGUE.languages.find((one) => one.language === key && tree.leafOf.has(one));
    const fork = (id) => /^\d+$/.test(id) && tree.nodes[id]?.children.length ? tree.nodes[id] : undefined;
    Object.assign(this, { state, tree, words: DATA.lexicons[tree.lexicon] });
    this.language = language(state.language);
    this.partner = this.language && state.with !== state.language ? language(state.with) : undefined;
    const subgroup = CATALOGUE.subgroups.find(({ code }) => code === state.subgroup);
    const home = subgroup && tree.home(subgroup.members);
    this.subgroup = home && subgroup;
    this.node = tree.leafOf.get(this.language) ?? fork(state.branch) ?? home;
    const concept = this.words?.concepts.indexOf(state.concept) ?? -1;
    this.concept = concept < 0 ? null : concept;
    this.showsConcept = this.concept !== null && (state.show === "concept" || !this.node);

    this.open(fork(state.clade) ?? (home ? tree.around(home) : tree.root));
    const isFolded = (row) => row !== this.node && holds(row, this.node);
    if (this.node && (!holds(this.clade, this.node) || this.rows.some(isFolded))) {
      this.open(tree.around(this.node));
    }
    const marked = this.node && this.node !== this.clade
      ? this.subgroup?.members ?? tree.languagesOf(this.node)
      : [];
    this.marked = new Set(this.partner ? [this.language, this.partner] : marked);
  }

  open(clade) {
    this.clade = clade;
    this.rows = this.tree.rows(clade, this.state.unfold);
  }

  /** The concept's words by language. Its sets are numbered and coloured by their size in the clade. */
  colourSets() {
    const { lexicon, tree } = this, words = lexicon.wordsFor(this.concept);
    this.wordsBy = tally(words, (word) => lexicon.speaker(word));
    const setsOf = (language) => [...new Set(this.wordsBy.get(language)?.map((word) => lexicon.set[word]))];
    const inView = tally(tree.languagesOf(this.clade).flatMap(setsOf), (set) => set);
    const ranked = new Set([...inView.keys(), ...words.map((word) => lexicon.set[word])]);
    this.setNumbers = new Map([...ranked].map((set, rank) => [set, rank + 1]));
    const shared = [...inView].filter(([, own]) => lexicon.hasSets && own.length > 1);
    this.setColours = new Map(shared.map(([set], rank) => [set, DATA.colours.palette[rank]]));
    const coloursOf = (language) => [...new Set(setsOf(language).map((set) => this.setColours.get(set)))];
    this.leafColours = tree.leaves.map(({ language }) => coloursOf(language));
  }

  setColour(word) {
    return this.setColours.get(this.lexicon.set[word]) ?? OTHER_SETS;
  }

  /** That of a clade's family or, for a concept, of the set that all its attested languages have. */
  colour(node) {
    if (this.concept === null || !this.lexicon.hasSets) return this.tree.colour(node);
    const attested = this.leafColours.slice(node.start, node.stop).filter(({ length }) => length);
    return attested[0]?.find((colour) => colour && attested.every((own) => own.includes(colour))) ?? NO_SET;
  }

  href(changes) {
    return address({ ...this.state, section: "tree", clade: this.clade.id || null, ...changes });
  }

  go(changes) {
    location.hash = this.href(changes);
  }

  link(changes, ...children) {
    return html("a", { href: this.href(changes) }, children);
  }

  selecting(node) {
    return {
      ...UNSELECTED,
      ...(node.language ? { language: node.language.language } : { branch: node.id || null }),
    };
  }

  opening(node) {
    return { ...this.selecting(node), show: this.state.show, clade: node.id || null, unfold: null };
  }

  nodeLink(node) {
    return this.link(this.selecting(node), this.tree.name(node));
  }

  languageLink(language) {
    const leaf = this.tree.leafOf.get(language);
    return leaf ? this.nodeLink(leaf) : language.name;
  }

  subgroupLink({ code, name }) {
    return this.link({ ...UNSELECTED, subgroup: code, clade: null, unfold: null }, name);
  }

  conceptLink(concept, changes) {
    const name = this.words.concepts[concept];
    return this.link({ concept: name, show: "concept", ...changes }, name);
  }
}

export async function openView(state) {
  const view = new View(
    state,
    await openTree(DATA.trees.find(({ key }) => key === state.tree) ?? DATA.trees[0]),
  );
  if (view.node || view.concept !== null) view.lexicon = await openLexicon(view.words);
  if (view.concept !== null) view.colourSets();
  return view;
}
