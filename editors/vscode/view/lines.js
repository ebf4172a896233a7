// The lines of source that cost most, why they do, and what each kind of stall means.

const MOST_LINES = 8;
/** The parts of the run that a line must take to be listed, and to be explained, before the user asks. */
const [LEAST_LISTED, LEAST_EXPLAINED] = [0.01, 0.05];

/**
 * @param {TileView} view
 * @param {CycleReport} report The one that the lines come from.
 */
function lineList(view, report) {
  const costly = view.lines.slice(0, MOST_LINES).filter((line, position) => position === 0 || line.cycles >= LEAST_LISTED * report.cycles);
  const listed = chosen.showsAllLines ? view.lines : costly;
  const at = Math.min(chosen.line, listed.length - 1);
  const row = (/** @type {LineCycles} */ line, /** @type {number} */ position) => {
    const pick = () => {
      choose({ line: position });
      reveal(line);
    };
    const length = percent(line.cycles, view.lines[0]?.cycles ?? 0);
    const remarks = [line.serial, ...line.causes, ...line.choices, line.isGuess && GUESS].flatMap((remark) => remark || []);
    const isExplained = position === at || line.cycles >= LEAST_EXPLAINED * report.cycles;
    return button(
      option('line', position, at),
      pick,
      placeLabel(view, line),
      html('code', { title: line.text }, line.text),
      html('span', { class: 'track' }, styled(bar(view, (kind) => spentOn([line], kind)), { width: length })),
      html('b', { class: 'number' }, share(line.cycles, report.cycles)),
      html('span', { class: 'number cycles' }, guessed(grouped(line.cycles), line.isGuess)),
      html('span', { class: 'number tiles', title: 'The mean number at work on this line' }, `${line.tiles.toFixed(1)} tiles`),
      isExplained && remarks.length > 0 && html('span', { class: 'remarks' }, ...remarks.map((remark) => html('span', {}, ...prose(remark)))),
    );
  };
  const list = html('div', { id: 'lines', class: 'rows', role: 'listbox', 'aria-label': 'Lines' }, ...listed.map(row));
  withArrows(list, { prefix: 'line', at, width: 1, count: listed.length }, (line) => choose({ line }));
  const rest = view.lines.slice(costly.length);
  const others = `${counted(rest.length, 'other line')}, ${share(total(rest.map((line) => line.cycles)), report.cycles)}`;
  const more = button(
    { id: 'more', class: 'plain', 'aria-expanded': chosen.showsAllLines },
    () => choose({ showsAllLines: !chosen.showsAllLines }),
    chosen.showsAllLines ? 'Only the costliest' : others,
  );
  return section('Lines', html('small', {}, view.measured ? 'measured cycles' : 'estimated cycles'), list, rest.length > 0 && more);
}

/**
 * @param {TileView} view
 * @param {CycleReport} report
 */
function stallList(view, report) {
  const { stalls, whole } = summary(view, report);
  const row = (/** @type {(typeof stalls)[number]} */ { kind, meaning, remedy, cycles }) => [
    html('dt', {}, swatch(kind), html('b', {}, `${kind} ${percent(cycles, whole)}`), ' ', ...prose(meaning)),
    html('dd', {}, 'To cut it, ', ...prose(remedy), '.'),
  ];
  return stalls.length > 0 && section('Stalls', html('small', {}, 'share of the run'), html('dl', { id: 'stalls' }, ...stalls.flatMap(row)));
}
