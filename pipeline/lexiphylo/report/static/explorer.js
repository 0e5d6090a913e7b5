// The explorer's controls, which only ever change the address, and its parts, which are drawn from a view.
import { address, UNSELECTED } from "./address.js";
import { branchPanel } from "./branch-panel.js";
import { conceptPanel } from "./concept-panel.js";
import { DATA } from "./data.js";
import { drawTree } from "./drawing.js";
import { find, html, joined, present } from "./elements.js";
import { languagePanel } from "./language-panel.js";
import { outline } from "./outline.js";
import { overviewPanel } from "./overview-panel.js";
import { pairPanel } from "./pair-panel.js";
import { saveFigure, saveNewick, sheets } from "./saving.js";
import { finder, offers } from "./search.js";
import { ancestors } from "./tree.js";

/** On a narrow screen the tree is part of the page, and the evidence slides over it. As in explorer.css. */
const narrow = matchMedia("(max-width: 800px)");
let current, drawnIn;

function fillMenu(menu, options, chosen) {
  if (!menu) return;
  menu.replaceChildren(...options.map(([value, text]) => new Option(text, value, false, value === chosen)));
  menu.parentElement.hidden = options.length < 2;
}

function showMenus({ tree, words, state }) {
  const { method, subset, concept, draw } = find(".toolbar").elements;
  fillMenu(
    method,
    [...new Set(DATA.trees.map((one) => one.method))].map((name) => [name, name]),
    tree.method,
  );
  const own = DATA.trees.filter((one) => one.method === tree.method);
  fillMenu(subset, own.map((one) => [one.key, one.subset]), tree.key);
  fillMenu(concept, [["", "none"], ...(words?.concepts ?? []).map((name) => [name, name])], state.concept);
  draw.value = ["even", "text"].includes(state.draw) ? state.draw : "";
}

function showTrail(view) {
  const { tree, clade, rows, state } = view;
  const named = ancestors(clade).filter((node) =>
    !node.parent || node.isGroup || tree.subgroup(node)?.likeness === 1
  );
  const steps = named.filter((node, at) => at < 2 || !node.parent || node.isGroup).reverse();
  find(".trail").replaceChildren(...present([
    html(
      "span",
      joined([
        ...steps.map((node) => view.link(view.opening(node), tree.name(node))),
        html("strong", tree.name(clade)),
      ], " › "),
      html("small", tree.count(clade)),
    ),
    clade.parent && view.link(view.opening(clade.parent), "Up one level"),
    rows.length < clade.size && view.link({ unfold: 1 }, "Unfold all"),
    state.unfold && view.link({ unfold: null }, "Fold"),
    html("button.more.jump", { click: () => find(".evidence").scrollIntoView() }, "To the overview"),
  ]));
}

/** A phone's height changes as it scrolls, so there the rows have a fixed height. */
function roomFor({ rows }) {
  const { clientWidth, clientHeight } = find(".drawing");
  return { width: clientWidth, height: narrow.matches ? 26 * rows.length + 40 : clientHeight };
}

function showTree(view) {
  drawnIn = roomFor(view);
  find(".drawing").replaceChildren(
    view.state.draw === "text" ? outline(view) : drawTree(view, drawnIn).picture,
  );
}

function refit() {
  const { width, height } = current ? roomFor(current) : {};
  if (width && (width !== drawnIn.width || height !== drawnIn.height)) showTree(current);
}

function panelOf(view) {
  if (view.showsConcept) return conceptPanel;
  if (view.partner && view.lexicon) return pairPanel;
  return view.language ? languagePanel : view.node ? branchPanel : overviewPanel;
}

function showEvidence(view) {
  const chip = (text, isShown, showing, clearing) =>
    html(
      "span",
      { class: isShown && "shown" },
      view.link(showing, text),
      html("a", { href: view.href(clearing), "aria-label": `Clear ${text}` }, "×"),
    );
  find(".chips").replaceChildren(...present([
    view.node && chip(view.tree.name(view.node), !view.showsConcept, { show: null }, UNSELECTED),
    view.concept !== null &&
    chip(view.state.concept, view.showsConcept, { show: "concept" }, {
      concept: null,
      only: null,
      show: null,
    }),
  ]));
  find(".explorer").classList.toggle("selected", find(".chips").children.length > 0);
  find(".panel").replaceChildren(...present(panelOf(view)(view)));
  find(".evidence").scrollTop = 0;
}

/** Scroll to what is selected, unless some of it is in view. */
function reveal() {
  const chosen = [...document.querySelectorAll(".drawing [data-chosen]")];
  const { top, bottom } = narrow.matches
    ? { top: 0, bottom: find(".evidence").getBoundingClientRect().top }
    : find(".drawing").getBoundingClientRect();
  const isSeen = (box) => box.top >= top && box.bottom <= bottom;
  if (!chosen.length || chosen.some((row) => isSeen(row.getBoundingClientRect()))) return;
  const by = chosen[0].getBoundingClientRect().top - (2 * top + bottom) / 3;
  (narrow.matches ? globalThis : find(".drawing")).scrollBy(0, by);
}

export function showView(view) {
  const isMoved = current && view.clade !== current.clade, focused = document.activeElement;
  const isColoured = view.concept !== null && (current?.concept ?? null) === null;
  current = view;
  showMenus(view);
  showTrail(view);
  showEvidence(view);
  showTree(view);
  if (isMoved) find(".drawing").scrollTop = 0;
  if ((isMoved || isColoured) && narrow.matches) find(".stage").scrollIntoView();
  reveal();
  // The link that was followed is gone, and the keyboard should not start again from the top of the page.
  if (!focused.isConnected) {
    (document.getElementById(focused.id) ?? find(".evidence")).focus({ preventScroll: true });
  }
}

function chooseNode({ target, shiftKey }) {
  const node = current.tree.nodes[target.closest("[data-node]")?.dataset.node];
  if (!node) return;
  if (shiftKey && node.language && current.language) current.go({ with: node.language.language, show: null });
  else {current.go(
      !node.language && current.rows.includes(node) ? current.opening(node) : current.selecting(node),
    );}
}

function chooseTree(key) {
  const { language, concept, show, only, draw, subgroup } = current.state;
  location.hash = address({ tree: key, language, subgroup, concept, show, only, draw });
}

export function connectControls() {
  const toolbar = find(".toolbar"), controls = toolbar.elements;
  const changes = {
    method(name) {
      const own = DATA.trees.filter(({ method }) => method === name);
      chooseTree((own.find(({ subset }) => subset === current.tree.subset) ?? own[0]).key);
    },
    subset: chooseTree,
    concept: (concept) => current.go({ concept, show: concept && "concept" }),
    draw: (draw) => current.go({ draw }),
  };
  toolbar.addEventListener("change", ({ target }) => changes[target.name]?.(target.value));
  toolbar.addEventListener("submit", (event) => event.preventDefault());
  controls.svg.addEventListener("click", () => saveFigure(current));
  controls.newick.addEventListener("click", () => saveNewick(current));
  finder(find(".toolbar .finder"), (text) => offers(current, text));
  find(".drawing").addEventListener("click", chooseNode);
  new ResizeObserver(() => requestAnimationFrame(refit)).observe(find(".stage"));
  addEventListener("beforeprint", () => current && find(".sheets").replaceChildren(...sheets(current)));
  addEventListener("afterprint", () => find(".sheets").replaceChildren());
}
