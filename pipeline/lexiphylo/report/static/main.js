// Shows the section and the view that the address names. The page joins this script and all that it imports.
import { address, readAddress } from "./address.js";
import { DATA } from "./data.js";
import { connectControls, showView } from "./explorer.js";
import { openLexicon } from "./lexicon.js";
import { openView } from "./view.js";

async function follow() {
  const { hash } = location,
    state = readAddress(),
    sections = [...document.querySelectorAll("main > section")];
  const section = sections.find(({ id }) => id === state.section) ?? sections[0];
  for (const other of sections) other.hidden = other !== section;
  document.body.dataset.section = section.id;
  document.querySelectorAll("nav a").forEach((link, at) => {
    link.href = address({ ...state, section: sections[at].id });
    link.ariaCurrent = sections[at] === section ? "page" : null;
  });
  if (section.id === "tree") {
    const view = await openView(state);
    if (hash !== location.hash) return;
    showView(view);
    // The words are ready by the time that the reader has chosen something.
    setTimeout(() => openLexicon(view.words), 50);
  }
  document.body.dataset.shown = hash;
}

if (DATA) connectControls();
addEventListener("hashchange", follow);
// After Back from another page, a browser may put old choices into the menus.
addEventListener("pageshow", ({ persisted }) => persisted && follow());
follow();
