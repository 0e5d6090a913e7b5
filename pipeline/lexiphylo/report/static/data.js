// The page's data. Most is compressed, and opened when it is first needed.
import { find } from "./elements.js";

export const DATA = JSON.parse(find("#data")?.textContent ?? "null");

function inflate(packed) {
  const letters = atob(packed), bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

export const unpack = (packed) => inflate(packed).json();

export async function unpackNumbers([width, packed]) {
  return new { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }[width](await inflate(packed).arrayBuffer());
}

/** Searches ignore case, accents, and which apostrophe was typed. */
export const searchKey = (text) =>
  text.normalize("NFD").replace(/\p{M}/gu, "").replace(/[’‘ʼʻ`´ꞌ]/g, "'").toLowerCase().trim();

async function openCatalogue() {
  const { languages, subgroups, datasets } = await unpack(DATA.catalogue);
  const keys = (name, code) => [name, code].filter(Boolean).map(searchKey);
  const groups = subgroups.map(([code, name]) => ({ code, name, keys: keys(name, code), members: [] }));
  languages.forEach((language, id) => {
    const lineage = language.lineage.map((number) => groups[number]);
    Object.assign(language, { id, lineage, keys: keys(language.name, language.code) });
    for (const group of lineage) group.members.push(language);
  });
  return { languages, subgroups: groups, datasets };
}

export const CATALOGUE = DATA && await openCatalogue();
