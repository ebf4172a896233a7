// Where cycles go: the headline figures, and the bars that the mesh and the lists share.

/**
 * All that a tile can spend a cycle on.
 * @type {(view: TileView) => { kind: string, meaning: string }[]}
 */
const kindsOf = (view) => [
  { kind: 'busy', meaning: 'issuing instructions' },
  ...view.stallKinds,
  { kind: 'idle', meaning: 'halted, or with no part in this' },
];

/** @type {(lines: LineCycles[], kind: string) => number} */
const spentOn = (lines, kind) =>
  total(lines.map(({ cycles, stalls }) => (kind === 'busy' ? cycles - total(Object.values(stalls)) : (stalls[kind] ?? 0))));

/** @type {(view: TileView) => boolean} */
const restsOnGuess = (view) => view.lines.some((line) => line.isGuess) || view.loops.some((loop) => loop.isCountGuessed);

/** @type {(tiles: TileReport[], kind: string) => number} */
const cyclesOf = (tiles, kind) =>
  total(tiles.map((tile) => (kind === 'busy' || kind === 'idle' ? tile[kind] : (tile.stalls[kind] ?? 0))));

/**
 * As a lens counts them: those that do a fiftieth of the work of the busiest.
 * @param {CycleReport} report
 */
function workingTiles(report) {
  const most = largest(report.perTile.map((tile) => tile.busy));
  return report.perTile.filter((tile) => tile.busy > Math.floor(most / 50));
}

/**
 * The tiles at work, and the stalls that occur, the largest first. They come from the lines, which charge a wait to
 * its cause. Assembly that has no source has only the tiles' own counts.
 * @param {TileView} view
 * @param {CycleReport} report
 */
function summary({ lines, stallKinds }, report) {
  const working = workingTiles(report);
  const [whole, tiles] = lines.length
    ? [report.cycles, total(lines.map((line) => line.tiles * line.cycles)) / Math.max(report.cycles, 1)]
    : [report.cycles * working.length, working.length];
  const all = stallKinds.map((each) => ({ ...each, cycles: lines.length ? spentOn(lines, each.kind) : cyclesOf(working, each.kind) }));
  return { whole, tiles, stalls: all.filter(({ cycles }) => cycles >= whole / 200 && cycles > 0).sort((a, b) => b.cycles - a.cycles) };
}

/**
 * @param {TileView} view
 * @param {(kind: string) => number} cycles
 */
function bar(view, cycles) {
  const part = (/** @type {string} */ kind) => cycles(kind) > 0 && styled(html('i', { class: kind }), { 'flex-grow': cycles(kind) });
  return html('span', { class: 'bar', 'aria-hidden': true }, ...kindsOf(view).map(({ kind }) => part(kind)));
}

/** @type {(view: TileView, tiles: TileReport[]) => HTMLElement} */
const shareBar = (view, tiles) => bar(view, (kind) => cyclesOf(tiles, kind));

/**
 * Such as "40% fewer" or "3.5 times as many".
 * @param {number} cycles
 * @param {number} before
 */
function change(cycles, before) {
  const part = share(Math.abs(cycles - before), before);
  if (cycles < before) return html('b', { class: 'gain' }, `${part} fewer`);
  return html('b', { class: 'loss' }, cycles < 2 * before ? `${part} more` : `${(cycles / Math.max(before, 1)).toFixed(1)} times as many`);
}

/** @type {(label: string, value: Child, remark: string) => HTMLElement} */
const figure = (label, value, remark) =>
  html('div', { class: 'figure' }, html('span', {}, label), html('b', {}, value), html('small', {}, remark));

/**
 * @param {TileView} view
 * @param {CycleReport} report The measured one, if there is one.
 */
function headline(view, report) {
  const { estimate, measured, savedCycles } = view;
  const { whole, tiles, stalls: [worst] } = summary(view, report);
  const isGuess = restsOnGuess(view);
  const error = estimate && measured && (100 * (estimate.cycles - measured.cycles)) / Math.max(measured.cycles, 1);
  const accuracy = error === null ? (isGuess ? 'cycles, on a guess' : 'cycles') : `cycles, ${Math.abs(error).toFixed(1)}% ${error < 0 ? 'under' : 'over'}`;
  const hasChanged = estimate && savedCycles !== null && savedCycles !== estimate.cycles;
  return html(
    'div',
    { class: 'figures' },
    estimate && figure('Estimated', guessed(grouped(estimate.cycles), isGuess), accuracy),
    figure('Measured', measured ? grouped(measured.cycles) : '–', measured ? 'cycles' : 'not run yet'),
    figure('At work', tiles.toFixed(1), `of ${counted(view.width * view.height, 'tile')}`),
    figure('Largest stall', worst ? percent(worst.cycles, whole) : '–', worst?.kind ?? 'none'),
    hasChanged && html('p', { id: 'saved' }, 'Since the last save: ', change(estimate.cycles, savedCycles), ` cycles, from ${grouped(savedCycles)}`),
  );
}

/**
 * @param {TileView} view
 * @param {CycleReport} estimate
 * @param {LoopView} current
 */
function loopList(view, estimate, current) {
  const at = view.loops.indexOf(current);
  const row = (/** @type {LoopView} */ loop, /** @type {number} */ position) => {
    const source = view.sources[loop.source];
    const pick = () => {
      chooseLoop(position);
      reveal(source);
    };
    const isGuess = loop.isCountGuessed || view.lines.some((line) => line.isGuess && line.source === loop.source);
    const length = percent(Math.min(loop.report.cycles, estimate.cycles), estimate.cycles);
    return button(
      option('loop', position, at),
      pick,
      source && placeLabel(view, source),
      html('code', { title: source?.text }, source?.text),
      html('span', { class: 'track' }, styled(shareBar(view, workingTiles(loop.report)), { width: length })),
      html('span', { class: 'number cycles' }, guessed(grouped(loop.report.cycles), isGuess)),
      html('span', { class: 'number tiles' }, counted(loop.tiles, 'tile')),
    );
  };
  const list = html('div', { id: 'loops', class: 'rows', role: 'listbox', 'aria-label': 'Loops' }, ...view.loops.map(row));
  withArrows(list, { prefix: 'loop', at, width: 1, count: view.loops.length }, chooseLoop);
  return section('Loops', html('small', {}, 'estimated cycles, with inner loops'), list);
}
