// The clade's languages as points on a graticule.
import { clamp, counted, html, svg, tally } from "./elements.js";

const WIDTH = 440, TALLEST = 250, MARGIN = 24;

/** The longitude east of the widest empty stretch, so that the map is not cut through the Pacific. */
function westernEdge(languages) {
  const sorted = languages.map(({ longitude }) => longitude).sort((a, b) => a - b);
  const gaps = sorted.map((longitude, at) => longitude - (at ? sorted[at - 1] : sorted.at(-1) - 360));
  return sorted[gaps.indexOf(Math.max(...gaps))];
}

function graticule(low, high, step, draw) {
  const lines = [];
  for (let degree = Math.ceil(low / step) * step; degree < high; degree += step) lines.push(draw(degree));
  return lines;
}

export function languageMap(view) {
  const { tree } = view, all = tree.languagesOf(view.clade);
  const located = all.filter(({ latitude, longitude }) => latitude !== null && longitude !== null);
  if (located.length < 2) return null;
  const west = westernEdge(located), east = ({ longitude }) => west + (longitude - west + 360) % 360;
  const extent = (values) => [Math.min(...values) - 0.5, Math.max(...values) + 0.5];
  const [[left, right], [south, north]] = [
    extent(located.map(east)),
    extent(located.map((it) => it.latitude)),
  ];
  const squeeze = Math.cos((south + north) * Math.PI / 360);
  const scale = Math.min(
    (WIDTH - 2 * MARGIN) / (right - left) / squeeze,
    (TALLEST - 2 * MARGIN) / (north - south),
  );
  const height = clamp(Math.round((north - south) * scale) + 2 * MARGIN, 140, TALLEST);
  const x = (degree) => WIDTH / 2 + (degree - (left + right) / 2) * scale * squeeze;
  const y = (degree) => height / 2 - (degree - (south + north) / 2) * scale;
  const [across, down] = [(WIDTH / 2 - 28) / scale / squeeze, (height / 2 - 14) / scale];
  const step = [1, 2, 5, 10, 20, 30].find((one) => one * scale * squeeze >= 50) ?? 60;
  const named = (degree, below, above) =>
    `${Math.abs(degree)}°${degree % 180 ? degree < 0 ? below : above : ""}`;
  const line = (d, label, at) => [svg("path", { d, stroke: "#dde2e9" }), svg("text", at, label)];

  const colourOf = (language) => {
    const word = view.wordsBy?.get(language)?.[0];
    if (view.showsConcept) return word === undefined ? "#d5dae1" : view.setColour(word);
    return view.marked.size && !view.marked.has(language) ? "#c3c9d2" : tree.leafOf.get(language).colour;
  };
  const size = clamp(70 / Math.sqrt(located.length), 2.2, 8);
  const dots = (languages, width) =>
    [...tally(languages, colourOf)].map(([stroke, own]) => {
      const d = own.map((one) => `M${x(east(one)).toFixed(1)} ${y(one.latitude).toFixed(1)}h0.01`).join("");
      return svg("path", { d, stroke, "stroke-width": width, "stroke-linecap": "round" });
    });
  const marked = view.showsConcept ? [] : located.filter((language) => view.marked.has(language));
  const caption = `${counted(located.length, "language")}${
    located.length < all.length ? " with coordinates" : ""
  }`;
  const label = html("figcaption", caption);
  const nearest = (event) => {
    const box = event.currentTarget.getBoundingClientRect(), zoom = WIDTH / box.width;
    const [px, py] = [(event.clientX - box.left) * zoom, (event.clientY - box.top) * zoom];
    const far = (one) => Math.hypot(x(east(one)) - px, y(one.latitude) - py);
    const best = located.reduce((best, one) => far(one) < far(best) ? one : best);
    return far(best) < 14 ? best : null;
  };
  const picture = svg(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${height}`,
      role: "img",
      "aria-label": `Map of ${caption}`,
      pointermove: (event) => label.textContent = nearest(event)?.name ?? caption,
      click: (event) => nearest(event) && view.go(view.selecting(tree.leafOf.get(nearest(event)))),
    },
    graticule(
      (left + right) / 2 - across,
      (left + right) / 2 + across,
      step,
      (degree) =>
        line(`M${x(degree)} 0V${height}`, named((degree + 540) % 360 - 180, "W", "E"), {
          x: x(degree) + 2,
          y: height - 3,
        }),
    ),
    graticule(
      Math.max((south + north) / 2 - down, -90),
      Math.min((south + north) / 2 + down, 90),
      step,
      (degree) => line(`M0 ${y(degree)}H${WIDTH}`, named(degree, "S", "N"), { x: 3, y: y(degree) - 2 }),
    ),
    dots(located, size),
    dots(marked, marked.length < 3 ? 10 : size),
  );
  return html("figure.map", picture, label);
}
