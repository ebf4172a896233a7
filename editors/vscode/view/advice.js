// What would cut the cycles: changes with their price, and other numbers of tiles.

/**
 * @param {TileView} view
 * @param {Advice[] | null} advice Null until the first comes.
 * @param {boolean} isPending It is for an earlier text.
 */
function adviceSection(view, advice, isPending) {
  const row = (/** @type {Advice} */ each, /** @type {number} */ position) => {
    const { cycles, message } = each;
    const price = cycles !== null && html('small', {}, guessed(`≈ ${grouped(cycles)}`, restsOnGuess(view)), ' cycles, ', change(cycles, view.estimate?.cycles ?? 0));
    const apply = () => editor?.postMessage({ type: 'apply', advice: each });
    const place = placeLabel(view, each);
    return html(
      'li',
      {},
      editor ? button({ id: `advised${position}`, class: 'plain', 'aria-label': `Go to line ${each.line}` }, () => reveal(each), place) : place,
      html('span', { id: `advice${position}`, class: 'message' }, html('span', {}, ...prose(message)), price),
      editor && cycles !== null && button({ id: `apply${position}`, class: 'apply', 'aria-describedby': `advice${position}` }, apply, 'Apply'),
    );
  };
  const list = advice?.length
    ? html('ul', { id: 'advice', class: isPending ? 'pending' : undefined }, ...advice.map(row))
    : html('p', { class: 'faint' }, advice ? 'No change that was tried gains enough.' : 'Trying changes…');
  return section('Advice', null, list);
}

/**
 * @param {TileView} view
 * @param {Scaled[]} scaling
 * @param {boolean} isPending
 */
function scalingSection(view, scaling, isPending) {
  const [present, most] = [view.width * view.height, largest(scaling.map((each) => each.cycles))];
  const isGuess = restsOnGuess(view);
  // The counts double, so on a log scale a perfect speed-up is a straight stair.
  const floor = Math.max(Math.min(...scaling.map((each) => each.cycles)), 1) / 2;
  const at = Math.max(0, scaling.findIndex(({ tiles }) => tiles === (chosen.tileCount || present)));
  const column = (/** @type {Scaled} */ { tiles, cycles }, /** @type {number} */ position) => {
    const title = `≈ ${grouped(cycles)} cycles on ${counted(tiles, 'tile')}`;
    return button(
      { ...option('count', position, at), 'aria-selected': tiles === present, 'aria-label': title, title: editor ? `${title}: click to use` : title },
      () => editor?.postMessage({ type: 'tiles', tiles }),
      html('small', { class: isGuess ? 'guess' : undefined }, brief(cycles)),
      styled(html('i', {}), { '--height': Math.log(cycles / floor) / Math.log(most / floor) }),
      html('span', {}, String(tiles)),
    );
  };
  const chart = html('div', { id: 'scaling', class: isPending ? 'pending' : undefined, role: 'listbox', 'aria-label': 'Tile counts' }, ...scaling.map(column));
  withArrows(chart, { prefix: 'count', at, width: 1, count: scaling.length }, (to) => choose({ tileCount: scaling[to]?.tiles }));
  const remark = scaling.length === 0 && isPending ? 'estimating…' : `${isGuess ? 'on a guess' : 'estimated'}, log scale`;
  return section('Cycles by tile count', html('small', {}, remark), chart);
}
