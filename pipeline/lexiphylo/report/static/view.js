// What an address asks for, resolved against the data. Whatever it names wrongly is ignored.
import { address, UNSELECTED } from "./address.js";
import { CATALOGUE, DATA } from "./data.js";
import { html, tally } from "./elements.js";
import { openLexicon } from "./lexicon.js";
import { holds, openTree } from "./tree.js";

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
    const marked = this.subgroup?.members ?? (this.node ? tree.languagesOf(this.node) : []);
    this.marked = new Set(this.partner ? [this.language, this.partner] : marked);
  }

  open(clade) {
    this.clade = clade;
    this.rows = this.tree.rows(clade, this.state.unfold);
  }

  /** The concept's words by language, and a colour for each of the clade's commonest sets. */
  colourSets() {
    const { lexicon, tree } = this, words = lexicon.wordsFor(this.concept);
    this.wordsBy = tally(words, (word) => lexicon.speaker(word));
    const inView = words.filter((word) => holds(this.clade, tree.leafOf.get(lexicon.speaker(word))));
    const shared = [...tally(inView, (word) => lexicon.set[word])]
      .filter(([, own]) => lexicon.hasSets && lexicon.language[own[0]] !== lexicon.language[own.at(-1)]);
    this.setColours = new Map(shared.map(([set], rank) => [set, DATA.colours.palette[rank]]));
  }

  setColour(word) {
    return this.setColours.get(this.lexicon.set[word]) ?? "#7d8694";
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
