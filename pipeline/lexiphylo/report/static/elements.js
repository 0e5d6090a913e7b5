// Making elements. Whatever comes from the data becomes a text node or an attribute's value, never markup.

export const find = (selector) => document.querySelector(selector);
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const figure = (number) => number.toLocaleString("en");
export const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
export const range = (start, stop) => Array.from({ length: stop - start }, (_, step) => start + step);

const isGiven = (value) => value !== undefined && value !== null && value !== false;
export const present = (children) => children.flat(Infinity).filter(isGiven);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (isGiven(value)) element.setAttribute(name, value);
  }
  for (const child of present(children)) element.append(child);
  return element;
}

/** `tag` may be followed by classes, as in `p.note`. An attribute that is a function listens to that event. */
export function html(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  const made = filled(element, children[0]?.constructor === Object ? children.shift() : {}, children);
  made.classList.add(...classes);
  return made;
}

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const joined = (items, separator = ", ") =>
  items.flatMap((item, at) => (at ? [separator, item] : [item]));

/** What `draw` makes of the first items, and of more each time the reader asks. */
export function paged(items, first, draw) {
  const drawn = html("div.drawn");
  const button = html("button.more", { type: "button", click: () => show(first += Math.max(100, first)) });
  const parts = html("div", drawn, button);
  function show(count) {
    drawn.replaceChildren(...present([draw(items.slice(0, count))]));
    button.textContent = `Show more (${figure(items.length - count)} left)`;
    if (count >= items.length) button.remove();
  }
  show(first);
  return parts;
}

/** The items by their key, the commonest key first. */
export function tally(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return new Map([...groups].sort((a, b) => b[1].length - a[1].length));
}
