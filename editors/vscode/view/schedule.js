// The space-time map of one block: cycles run down, and each tile has a lane for its processor and one for its switch.
// Only the slots in sight are elements, so a long block on 64 tiles costs no more than a short one.

const ROW_HEIGHT = 22;
const GUTTER_WIDTH = 40;
const LANE_WIDTHS = { compute: 188, switch: 150 };
const MOST_ROWS_IN_SIGHT = 17;

/** @type {[kind: string, pattern: RegExp][]} */
const INSTRUCTION_KINDS = [
  ['network', /!|<-|^(exchange|broadcast|barrier|startroutes)/],
  ['memory', /^(v\d+ = )?(l[wbhd]|s[wbhd]|get|put|flush\w*|sweep)\b/],
  ['float', /^(v\d+ = )?[\w.]+\.[sdw]\b/],
  ['control', /^(v\d+ = )?(b[a-z]+|j[a-z]*|check|call)\b/],
  ['integer', /^/],
];

/**
 * @typedef {{ text: string, kind: string, source: number | null }} Entry
 * @typedef {{ label: string, left: number, width: number, entries: Map<number, Entry> }} Lane
 */

/** @type {(block: BlockView) => number} */
const slotCount = (block) => total(block.columns.map((column) => column.tiles.length * (column.compute.length + column.switch.length)));

/**
 * @param {TileView} view
 * @param {BlockView} block
 */
function lanesOf(view, block) {
  /** @type {Lane[]} */
  const lanes = [];
  let left = 0;
  for (const column of block.columns) {
    const [first = 0, last = 0] = [column.tiles[0], column.tiles.at(-1)];
    const range = last - first + 1 === column.tiles.length ? `${first}–${last}` : column.tiles.join(',');
    for (const unit of /** @type {const} */ (['compute', 'switch'])) {
      if (column[unit].length === 0) continue;
      const entries = new Map();
      for (const [cycle, position, source] of column[unit]) {
        const text = [entries.get(cycle)?.text, view.texts[position]].filter(Boolean).join('; ');
        const kind = unit === 'switch' ? 'route' : INSTRUCTION_KINDS.find(([, pattern]) => pattern.test(text))?.[0];
        entries.set(cycle, { text, kind, source });
      }
      const name = unit === 'switch' ? 'switch' : first === last ? 'tile' : 'each of tiles';
      lanes.push({ label: `${name} ${first === last ? first : range}`, left, width: LANE_WIDTHS[unit], entries });
      left += LANE_WIDTHS[unit];
    }
  }
  return { lanes, width: left, cycles: 1 + largest(lanes.map((lane) => largest([...lane.entries.keys()]))) };
}

/**
 * @param {TileView} view
 * @param {LoopView} loop
 */
function scheduleSection(view, loop) {
  const title = `Schedule of line ${view.sources[loop.source]?.line}`;
  const blocks = loop.blocks.flatMap((position) => view.blocks[position] ?? []);
  const [hottest] = [...blocks].sort((a, b) => b.depth - a.depth || slotCount(b) - slotCount(a));
  const block = blocks[chosen.block] ?? hottest;
  const remarks = [loop.obstacle && `Not spread: ${loop.obstacle}.`, loop.isCountGuessed && 'Its count is a guess.'];
  const remark = remarks.some(Boolean) && html('p', {}, html('small', {}, ...prose(remarks.filter(Boolean).join(' '))));
  if (!block) return section(title, null, remark);

  const choice = (/** @type {BlockView} */ each) => {
    const text = `block ${each.number} · depth ${each.depth} · ${counted(slotCount(each), 'slot')}${each.isSpread ? ' · spread' : ''}`;
    return html('option', { selected: each === block ? '' : undefined }, text);
  };
  const picker = /** @type {HTMLSelectElement} */ (html('select', { id: 'block', 'aria-label': 'Block' }, ...blocks.map(choice)));
  picker.addEventListener('change', () => choose({ block: picker.selectedIndex, lane: 0, cycle: 0, scroll: { left: 0, top: 0 } }));
  return section(title, picker, remark, ...spaceTime(view, lanesOf(view, block)));
}

/**
 * All of the map in small, with one path for each kind of slot.
 * @param {ReturnType<typeof lanesOf>} map
 */
function overview({ lanes, width, cycles }) {
  /** @type {Map<string, string>} */
  const paths = new Map();
  for (const lane of lanes) {
    const length = lane.width * 0.9;
    for (const [cycle, { kind }] of lane.entries) {
      paths.set(kind, `${paths.get(kind) ?? ''}M${lane.left} ${cycle}h${length}v1h-${length}z`);
    }
  }
  const frame = svg('rect', { class: 'frame' });
  const attributes = { class: 'overview', viewBox: `0 0 ${width} ${cycles}`, preserveAspectRatio: 'none', 'aria-hidden': true };
  const picture = svg('svg', attributes, ...[...paths].map(([kind, d]) => svg('path', { class: kind, d })), frame);
  const key = [...paths.keys()].sort().map((kind) => html('small', {}, swatch(kind), kind));
  return { picture, frame, legend: html('p', { class: 'legend' }, ...key) };
}

/**
 * @param {TileView} view
 * @param {ReturnType<typeof lanesOf>} map
 */
function spaceTime(view, map) {
  const { lanes, width, cycles } = map;
  const { picture, frame, legend } = overview(map);
  const status = html('p', { id: 'origin', 'aria-live': 'polite' });
  const sheet = styled(html('div', { class: 'sheet' }), { width: `${GUTTER_WIDTH + width}px`, height: `${(cycles + 1) * ROW_HEIGHT}px` });
  const grid = html(
    'div',
    { id: 'map', role: 'grid', tabindex: 0, 'aria-label': 'Space-time map', 'aria-activedescendant': 'slot', 'aria-rowcount': cycles + 1 },
    sheet,
  );
  styled(grid, { 'max-height': `${(MOST_ROWS_IN_SIGHT + 1) * ROW_HEIGHT}px` });
  const current = () => lanes[chosen.lane]?.entries.get(chosen.cycle);

  const paint = () => {
    const { scrollLeft: left, scrollTop: top, clientWidth } = grid;
    if (!grid.isConnected) return;
    chosen.scroll = { left, top };
    const inSight = lanes.filter((lane) => lane.left + lane.width > left && lane.left < left + clientWidth);
    const placed = (/** @type {Lane} */ lane, /** @type {HTMLElement} */ cell) =>
      styled(cell, { left: `${GUTTER_WIDTH + lane.left}px`, width: `${lane.width - 3}px` });
    const heads = inSight.map((lane) => placed(lane, html('b', { role: 'columnheader' }, lane.label)));
    const rows = [html('div', { class: 'head', role: 'row' }, html('small', {}, 'cycle'), ...heads)];
    const first = Math.floor(top / ROW_HEIGHT);
    const origin = current()?.source ?? -1;
    let lastQuoted;
    for (let cycle = first; cycle < Math.min(cycles, first + MOST_ROWS_IN_SIGHT + 1); cycle++) {
      const cell = (/** @type {Lane} */ lane) => {
        const entry = lane.entries.get(cycle);
        const id = lane === lanes[chosen.lane] && cycle === chosen.cycle ? 'slot' : undefined;
        const classes = `slot ${entry?.kind ?? 'empty'}${entry?.source === origin ? ' kin' : ''}`;
        const element = html('span', { id, class: classes, role: 'gridcell', title: entry?.text }, entry?.text);
        element.addEventListener('click', () => {
          move(lanes.indexOf(lane), cycle);
          revealCurrent();
        });
        return placed(lane, element);
      };
      const row = html('div', { role: 'row', 'aria-rowindex': cycle + 2 }, html('small', {}, String(cycle)), ...inSight.map(cell));
      // A lone lane leaves room to quote the source.
      const quoted = lanes.length === 1 && view.sources[lanes[0]?.entries.get(cycle)?.source ?? -1];
      if (quoted && quoted !== lastQuoted) row.append(styled(html('code', {}, `${quoted.line}  ${quoted.text}`), { left: `${GUTTER_WIDTH + width}px` }));
      lastQuoted = quoted || lastQuoted;
      rows.push(styled(row, { top: `${(cycle + 1) * ROW_HEIGHT}px` }));
    }
    sheet.replaceChildren(...rows);
    filled(frame, { x: left, y: top / ROW_HEIGHT, width: Math.min(width, clientWidth), height: Math.min(cycles, MOST_ROWS_IN_SIGHT) }, []);
    picture.classList.toggle('needless', lanes.length === 1 || (width + GUTTER_WIDTH <= clientWidth && cycles <= MOST_ROWS_IN_SIGHT));
    const source = view.sources[origin];
    const place = source ? `${fileName(source.path)}:${source.line}` : 'No line of source for this slot.';
    status.replaceChildren(html('small', {}, place), html('code', {}, source?.text));
  };
  const revealCurrent = () => reveal(view.sources[current()?.source ?? -1]);
  /** @type {(value: number, low: number, high: number) => number} */
  const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
  const move = (/** @type {number} */ lane, /** @type {number} */ cycle) => {
    Object.assign(chosen, { lane: clamp(lane, 0, lanes.length - 1), cycle: clamp(cycle, 0, cycles - 1) });
    const { left = 0, width: own = 0 } = lanes[chosen.lane] ?? {};
    grid.scrollLeft = clamp(grid.scrollLeft, GUTTER_WIDTH + left + own - grid.clientWidth, left);
    grid.scrollTop = clamp(grid.scrollTop, (chosen.cycle + 2) * ROW_HEIGHT - grid.clientHeight, chosen.cycle * ROW_HEIGHT);
    paint();
  };

  /** @type {Record<string, [across: number, down: number]>} */
  const steps = {
    ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
    PageUp: [0, -MOST_ROWS_IN_SIGHT], PageDown: [0, MOST_ROWS_IN_SIGHT], Home: [0, -cycles], End: [0, cycles],
  };
  grid.addEventListener('keydown', (event) => {
    const step = steps[event.key];
    if (step) move(chosen.lane + step[0], chosen.cycle + step[1]);
    else if (event.key === 'Enter' || event.key === ' ') revealCurrent();
    else return;
    event.preventDefault();
  });
  grid.addEventListener('scroll', paint);
  picture.addEventListener('click', (event) => {
    const box = picture.getBoundingClientRect();
    const x = ((event.clientX - box.left) / box.width) * width;
    move(lanes.findLastIndex((lane) => lane.left <= x), Math.floor(((event.clientY - box.top) / box.height) * cycles));
    grid.focus();
  });
  // It is first called once the grid has its place on the page.
  const { scroll } = chosen;
  const sizes = new ResizeObserver(() => {
    if (!grid.isConnected) sizes.disconnect();
    if (sheet.childElementCount === 0) grid.scrollTo(scroll);
    paint();
  });
  sizes.observe(grid);
  return [picture, grid, html('div', { class: 'footer' }, status, legend)];
}
