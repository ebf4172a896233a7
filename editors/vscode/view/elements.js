// Making elements, and the state that they are drawn from. Text only ever becomes text nodes.
'use strict';

const editor = typeof acquireVsCodeApi === 'function' ? acquireVsCodeApi() : undefined;

/** What the user has chosen. It outlasts edits, and a reload of the window. */
const chosen = {
  line: 0,
  showsAllLines: false,
  /** Where the keyboard is in the chart of tile counts; 0 is the present count. */
  tileCount: 0,
  tile: 0,
  /** Positions in the view's lists; -1 picks the one with the most work. */
  loop: -1,
  block: -1,
  meshShowsLoop: false,
  lane: 0,
  cycle: 0,
  scroll: { left: 0, top: 0 },
};
Object.assign(chosen, editor?.getState()?.chosen);

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => HTMLElement} */
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/**
 * The page's policy forbids `style` attributes, but not this.
 * @param {HTMLElement} element
 * @param {Record<string, string | number>} properties
 */
function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, String(value));
  return element;
}

/**
 * Its `id` lets it keep the focus when the page is drawn again.
 * @type {(attributes: Attributes & { id: string }, act: () => void, ...children: Child[]) => HTMLElement}
 */
const button = (attributes, act, ...children) => {
  const element = html('button', { type: 'button', ...attributes }, ...children);
  element.addEventListener('click', act);
  return element;
};

/** @type {(title: string, aside: Child, ...children: Child[]) => HTMLElement} */
const section = (title, aside, ...children) =>
  html('section', { 'aria-label': title }, html('header', {}, html('h2', {}, title), aside), ...children);

/**
 * The attributes of an item in a list that has one stop for Tab.
 * @type {(prefix: string, position: number, at: number) => Attributes & { id: string }}
 */
const option = (prefix, position, at) => ({ id: prefix + position, role: 'option', 'aria-selected': position === at, tabindex: position === at ? 0 : -1 });

/**
 * The server puts backticks around code.
 * @type {(text: string) => Child[]}
 */
const prose = (text) => text.split(/`([^`]*)`/).map((part, position) => (position % 2 ? html('code', {}, part) : part));

/** @type {(kind: string) => HTMLElement} */
const swatch = (kind) => html('i', { class: `swatch ${kind}` });

const GUESS = 'the figure rests on a guess';
/** @type {(figure: string, isGuess: boolean) => Child} */
const guessed = (figure, isGuess) => (isGuess ? html('span', { class: 'guess', title: GUESS }, `${figure}?`) : figure);

/** @type {(path: string) => string | undefined} */
const fileName = (path) => path.split(/[\\/]/).at(-1);

/**
 * The line's number, after its file's name if the program has several.
 * @type {(view: TileView, place: Place) => HTMLElement}
 */
const placeLabel = (view, { path, line }) => {
  const isAlone = view.lines.every((other) => other.path === path);
  return html('span', { class: 'number place', title: path }, !isAlone && html('span', {}, fileName(path)), isAlone ? String(line) : `:${line}`);
};

/** @type {(place: Place | undefined) => void} */
const reveal = (place) => place && editor?.postMessage({ type: 'reveal', path: place.path, line: place.line });

/**
 * Arrow keys move through `count` items that lie `width` to a row, and that have the ids `prefix` + position.
 * @param {HTMLElement} group
 * @param {{ prefix: string, at: number, width: number, count: number }} items
 * @param {(position: number) => void} choose
 */
function withArrows(group, { prefix, at, width, count }, choose) {
  /** @type {Record<string, number>} */
  const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, ArrowUp: at - width, ArrowDown: at + width, Home: 0, End: count - 1 };
  group.addEventListener('keydown', (event) => {
    const next = moves[event.key];
    if (next === undefined) return;
    event.preventDefault();
    if (next < 0 || next >= count) return;
    choose(next);
    document.getElementById(prefix + next)?.focus();
  });
  return group;
}

const NUMBERS = new Intl.NumberFormat('en-US');
/** @type {(number: number) => string} */
const grouped = (number) => NUMBERS.format(number);
const BRIEF_NUMBERS = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
/** @type {(number: number) => string} */
const brief = (number) => BRIEF_NUMBERS.format(number);
/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
/** @type {(part: number, whole: number) => string} */
const percent = (part, whole) => `${Math.round((100 * part) / Math.max(whole, 1))}%`;
/**
 * A percentage that is never rounded to all or nothing.
 * @type {(part: number, whole: number) => string}
 */
const share = (part, whole) => (part === whole ? '100%' : percent(part, whole).replace(/^0/, '<1').replace(/^100/, '>99'));
/** @type {(numbers: number[]) => number} */
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
/** @type {(numbers: number[]) => number} */
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);
