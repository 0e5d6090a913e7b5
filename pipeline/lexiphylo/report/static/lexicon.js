// A method's words. A word is its number; they come in order of concept, cognate set and language.
import { CATALOGUE, DATA, unpack, unpackNumbers } from "./data.js";
import { range } from "./elements.js";

class Lexicon {
  constructor(given, numbers, texts) {
    Object.assign(this, given, numbers, texts);
    this.symbols = texts.symbols.map(([token, sound, letter]) => ({
      token,
      sound,
      letter,
      isSound: !"+?".includes(letter),
      colour: DATA.colours.sounds[letter],
    }));
    this.firstCell = new Uint32Array(this.size.length + 1);
    this.firstWord = new Uint32Array(this.concepts.length + 1);
    for (let word = 0; word < this.size.length; word++) {
      this.firstCell[word + 1] = this.firstCell[word] + this.size[word];
      this.firstWord[this.concept[word] + 1] = word + 1;
    }
  }

  wordsFor(concept) {
    return range(this.firstWord[concept], this.firstWord[concept + 1]);
  }

  wordsOf(language) {
    const words = [];
    for (let word = -1; (word = this.language.indexOf(language.id, word + 1)) >= 0;) words.push(word);
    return words;
  }

  speaker(word) {
    return CATALOGUE.languages[this.language[word]];
  }

  /** The word's symbols by column, with holes for gaps. */
  row(word) {
    const row = [];
    for (let cell = this.firstCell[word]; cell < this.firstCell[word + 1]; cell++) {
      row[this.column[cell]] = this.symbols[this.symbol[cell]];
    }
    return row;
  }

  text(word) {
    let text = "";
    for (let cell = this.firstCell[word]; cell < this.firstCell[word + 1]; cell++) {
      text += this.symbols[this.symbol[cell]].sound;
    }
    return text;
  }

  /** Of a word that several datasets give, only the first. */
  distinct(words) {
    const seen = new Set();
    return words.filter((word) => {
      const key = `${this.concept[word]} ${this.language[word]} ${this.set[word]} ${this.text(word)}`;
      return !seen.has(key) && seen.add(key);
    });
  }

  /** The two languages' words, in pairs for one concept. */
  pairs(one, other) {
    const theirs = [];
    for (const word of this.distinct(this.wordsOf(other))) (theirs[this.concept[word]] ??= []).push(word);
    return this.distinct(this.wordsOf(one)).flatMap((a) =>
      (theirs[this.concept[a]] ?? []).map((b) => ({
        a,
        b,
        concept: this.concept[a],
        isCognate: this.set[a] === this.set[b],
      }))
    );
  }
}

async function loadLexicon(given) {
  const columns = Object.entries(given.numbers).map(async (
    [name, packed],
  ) => [name, await unpackNumbers(packed)]);
  return new Lexicon(given, Object.fromEntries(await Promise.all(columns)), await unpack(given.texts));
}

export const openLexicon = (given) => given && (given.opened ??= loadLexicon(given));
export const conceptsAmong = (pairs) => new Set(pairs.map(({ concept }) => concept)).size;
