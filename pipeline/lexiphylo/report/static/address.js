// The address holds the whole view, as `#section?name=value&...`, so Back and shared links need nothing more.

export function readAddress() {
  const [section, query] = location.hash.slice(1).split(/\?(.*)/s);
  return { ...Object.fromEntries(new URLSearchParams(query)), section };
}

export function address({ section, ...state }) {
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => (value ?? "") !== ""));
  return `#${section || "tree"}${query.size ? "?" : ""}${query}`;
}

/** Changes that end the selection of a branch, subgroup or language, and show whichever replaces it. */
export const UNSELECTED = { branch: null, subgroup: null, language: null, with: null, show: null };
