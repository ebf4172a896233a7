// The grid of tiles with the traffic between them, and the details of one tile.

/** @type {Record<string, string>} */
const RESIDENCES = {
  home: 'only here',
  constant: 'read by any tile',
  flushed: 'shared through memory',
  distributed: 'a part on each tile',
  replicated: 'a copy on each tile',
};

/** @typedef {{ label: string, report: CycleReport }[]} Reports */

/** @type {(view: TileView, tile: number) => TileView['arrays']} */
const arraysOn = (view, tile) => view.arrays.filter((array) => array.tiles.includes(tile));

/**
 * @param {TileView} view
 * @param {LoopView | undefined} loop
 */
function meshSection(view, loop) {
  const showsLoop = chosen.meshShowsLoop && loop !== undefined;
  const both = [
    { label: 'Estimated', report: showsLoop ? loop.report : view.estimate },
    { label: 'Measured', report: showsLoop ? null : view.measured },
  ];
  const reports = both.flatMap(({ label, report }) => (report ? [{ label, report }] : []));
  const scope = (/** @type {string} */ id, /** @type {boolean} */ value, /** @type {string} */ label) =>
    button({ id, 'aria-pressed': showsLoop === value }, () => choose({ meshShowsLoop: value }), label);
  const scopes =
    loop &&
    html(
      'span',
      { class: 'chips' },
      scope('whole', false, 'Whole program'),
      scope('part', true, `Loop at line ${view.sources[loop.source]?.line}`),
    );
  return section('Tiles', scopes, html('div', { class: 'beside' }, mesh(view, reports), tileDetails(view, reports)));
}

/**
 * Tiles lie on the odd rows and columns of a CSS grid, and links between them.
 * @param {TileView} view
 * @param {Reports} reports
 */
function mesh(view, reports) {
  const { width, height } = view;
  const latest = reports.at(-1)?.report;
  const most = largest(latest?.links.map((link) => link.words) ?? []);
  const place = (/** @type {number} */ tile, right = 0, down = 0) => ({
    'grid-area': `${2 * Math.floor(tile / width) + 1 + down} / ${2 * (tile % width) + 1 + right}`,
  });
  const link = (/** @type {number} */ from, /** @type {boolean} */ isAcross) => {
    const to = from + (isAcross ? 1 : width);
    const words = (/** @type {number} */ a, /** @type {number} */ b) =>
      latest?.links.find((each) => each.from === a && each.to === b)?.words ?? 0;
    const lane = (/** @type {number} */ a, /** @type {number} */ b) =>
      words(a, b) > 0 && styled(html('i', {}), { '--load': Math.sqrt(words(a, b) / most) });
    const title = `${from} → ${to}: ${counted(words(from, to), 'word')}\n${to} → ${from}: ${counted(words(to, from), 'word')}`;
    const element = html('div', { class: `link ${isAcross ? 'across' : 'down'}`, title }, lane(from, to), lane(to, from));
    return styled(element, isAcross ? place(from, 1) : place(from, 0, 1));
  };
  const tile = (/** @type {number} */ number) => {
    const busy = latest?.perTile[number]?.busy ?? 0;
    const busyShare = percent(busy, latest?.cycles ?? 0);
    const names = [...new Set(arraysOn(view, number).map((array) => array.name))].filter(Boolean).join(' ');
    const element = button(
      { ...option('tile', number, chosen.tile), class: 'tile', 'aria-label': `tile ${number}, ${busyShare} busy` },
      () => choose({ tile: number }),
      html('span', { class: 'top' }, html('small', {}, String(number)), html('b', {}, busyShare)),
      html('code', { title: names }, names),
      ...reports.map(({ report }) => shareBar(view, report.perTile.slice(number, number + 1))),
    );
    return styled(element, { ...place(number), '--busy-share': busyShare });
  };
  const grid = html('div', { id: 'mesh', class: width > 4 ? 'dense' : '', role: 'listbox', 'aria-label': 'Tiles' });
  for (let number = 0; number < width * height; number++) {
    grid.append(tile(number));
    if (number % width < width - 1) grid.append(link(number, true));
    if (number + width < width * height) grid.append(link(number, false));
  }
  styled(grid, { 'grid-template-columns': Array(width).fill('minmax(0, 110px)').join(' var(--gap) ') });
  withArrows(grid, { prefix: 'tile', at: chosen.tile, width, count: width * height }, (to) => choose({ tile: to }));
  const bars = reports.length > 1 ? 'Bars: estimated above measured. ' : '';
  const traffic = most > 0 ? `Widest link: ${counted(most, 'word')}.` : '';
  return html('div', { class: width > 4 ? 'wide' : '' }, grid, html('p', {}, html('small', {}, bars + traffic)));
}

/**
 * @param {TileView} view
 * @param {Reports} reports
 */
function tileDetails(view, reports) {
  const number = chosen.tile;
  const row = (/** @type {Child[]} */ label, /** @type {(report: CycleReport) => number} */ value, title = '') =>
    html('tr', { title }, html('th', {}, ...label), ...reports.map(({ report }) => html('td', {}, grouped(value(report)))));
  const own = (/** @type {CycleReport} */ report, /** @type {string} */ kind) =>
    cyclesOf(report.perTile.slice(number, number + 1), kind);
  const occurs = (/** @type {string} */ kind) => reports.some(({ report }) => cyclesOf(report.perTile, kind) > 0);
  const kinds = kindsOf(view).filter(({ kind }) => occurs(kind));
  const words = (/** @type {'from' | 'to'} */ end) => (/** @type {CycleReport} */ report) =>
    total(report.links.filter((link) => link[end] === number).map((link) => link.words));
  const hasLinks = reports.some(({ report }) => report.links.length > 0);
  const table = html(
    'table',
    {},
    html('tr', {}, html('th', {}, html('b', {}, `Tile ${number}`)), ...reports.map(({ label }) => html('td', {}, html('small', {}, label)))),
    ...kinds.map(({ kind, meaning }) => row([swatch(kind), kind], (report) => own(report, kind), meaning)),
    hasLinks && row(['words out'], words('from')),
    hasLinks && row(['words in'], words('to')),
  );
  const group = (/** @type {[string, string]} */ [residence, meaning]) => {
    const all = arraysOn(view, number).filter((array) => array.residence === residence);
    const names = [...new Set(all.map((array) => array.name))].filter(Boolean).map((name) => html('code', {}, name));
    const unnamed = all.filter((array) => !array.name).length;
    const others = unnamed > 0 && html('span', {}, counted(unnamed, 'temporary array'));
    return all.length > 0 && html('p', { class: 'arrays' }, html('small', {}, meaning), ...names, others);
  };
  const assembly = () => editor?.postMessage({ type: 'assembly', tile: number });
  return html(
    'div',
    { id: 'details' },
    table,
    ...Object.entries(RESIDENCES).map(group),
    editor && button({ id: 'assembly', class: 'plain' }, assembly, `Assembly of tile ${number}`),
  );
}
