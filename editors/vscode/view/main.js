// Draws the whole page from a view: the one in the page, or each one that the extension sends.

/** @type {TileView | null} */
const written = JSON.parse(document.getElementById('data')?.textContent ?? 'null');
const shown = {
  view: written,
  /** @type {Setting | null} */
  setting: null,
  /** @type {Advice[] | null} */
  advice: written?.advice ?? null,
  scaling: written?.scaling ?? [],
  /** These two come after the view, and are kept meanwhile, so that the page does not jump. */
  isPending: { advice: false, scaling: false },
  /** Why the view is out of date. */
  problem: '',
  /** @type {number[] | null} */
  searching: null,
};
const page = document.body.appendChild(html('main', {}));

/** @param {Partial<typeof chosen>} choices */
function choose(choices) {
  Object.assign(chosen, choices);
  draw();
}

/** @param {number} loop */
function chooseLoop(loop) {
  choose({ loop, block: -1, lane: 0, cycle: 0, scroll: { left: 0, top: 0 } });
}

/** @param {TileView} view */
function currentLoop(view) {
  const costliest = () => [...view.loops].sort((a, b) => b.report.cycles - a.report.cycles)[0];
  return view.loops[chosen.loop] ?? costliest();
}

/** @type {Record<Setting['target'], string>} */
const TARGETS = { raw: 'tiles', c: 'C', mex: 'MEX' };

/** @param {TileView} view */
function heading(view) {
  const { isTrusted, target = 'raw' } = shown.setting ?? {};
  const action = (/** @type {PageAction} */ type, /** @type {string} */ label) =>
    button({ id: type }, () => editor?.postMessage({ type }), label);
  const [precision, other] = view.wordBits === 64 ? ['double', 'single'] : ['single', 'double'];
  const compile = target === 'raw' ? 'Compile' : `Compile to ${TARGETS[target]}`;
  const building = isTrusted ? [action('run', 'Run'), action('optimise', 'Optimise'), action('compile', compile)] : [];
  return html(
    'header',
    {},
    html('h1', {}, view.name, ' ', html('small', {}, `${view.height}×${view.width} tiles · ${view.wordBits}-bit, ${precision} precision`)),
    editor && html('span', { class: 'actions' }, ...building, action('precision', `Use ${other}`)),
    target !== 'raw' && html('p', { id: 'target', class: 'faint' }, `The selected target is ${TARGETS[target]}. These figures, and Run, are for tiles.`),
  );
}

function draw() {
  const { view, setting, problem, searching, advice, scaling, isPending } = shown;
  const focused = document.activeElement?.id;
  const [loopsScroll, outputScroll] = ['loops', 'output'].map((id) => document.getElementById(id)?.scrollTop);
  const banner = problem && html('p', { id: 'problem', role: 'status' }, ...prose(problem));
  const report = view?.measured ?? view?.estimate;
  if (!view || !report) return page.replaceChildren(banner);

  document.title = `${view.name} on tiles`;
  chosen.tile = Math.min(chosen.tile, view.width * view.height - 1);
  const loop = currentLoop(view);
  const search = searching ? { generations: searching, heuristic: null } : view.search;
  const isAdvised = setting ? setting.advises : view.scaling.length > 0;
  const parts = [
    heading(view),
    banner,
    ...view.warnings.map((warning) => html('p', { class: 'warning', role: 'alert' }, `Warning: ${warning}`)),
    headline(view, report),
    view.lines.length > 0 && lineList(view, report),
    isAdvised && adviceSection(view, advice, isPending.advice),
    view.output && section('Output', null, html('pre', { id: 'output', tabindex: 0 }, view.output)),
    search && searchSection(search, searching !== null),
    html('div', { class: 'pair' }, isAdvised && scalingSection(view, scaling, isPending.scaling), stallList(view, report)),
    meshSection(view, loop),
    loop && view.estimate && loopList(view, view.estimate, loop),
    loop && scheduleSection(view, loop),
    view.notes.length > 0 && section('Assumptions and warnings', null, html('ul', {}, ...view.notes.map((note) => html('li', {}, ...prose(note))))),
  ];
  page.classList.toggle('stale', problem !== '');
  const { scrollY } = window;
  page.replaceChildren(...parts.flatMap((part) => part || []));
  window.scrollTo({ top: scrollY });
  document.getElementById('output')?.scrollTo({ top: outputScroll });
  // The list keeps its place, as far as that leaves the chosen loop in sight.
  const row = document.querySelector('#loops [aria-selected=true]');
  if (row instanceof HTMLElement && row.parentElement) {
    const least = row.offsetTop + row.offsetHeight - row.parentElement.clientHeight;
    row.parentElement.scrollTop = Math.max(least, Math.min(loopsScroll ?? 0, row.offsetTop));
  }
  if (focused && document.hasFocus()) document.getElementById(focused)?.focus({ preventScroll: true });
  if (setting) editor?.setState({ subject: setting.subject, chosen });
}

/** @param {string} selector */
function bringIntoView(selector) {
  document.querySelector(selector)?.closest('section')?.scrollIntoView({ block: 'nearest' });
}

/** @param {ToPage} message */
function receive(message) {
  const sourceOf = (/** @type {LoopView | undefined} */ loop) => loop && shown.view?.sources[loop.source];
  if (message.type === 'view') {
    // An edit may have moved the chosen loop along the list.
    const before = sourceOf(shown.view?.loops[chosen.loop])?.text;
    const isOther = shown.setting && JSON.stringify(shown.setting.subject) !== JSON.stringify(message.setting.subject);
    if (isOther) Object.assign(shown, { advice: null, scaling: [] });
    if (isOther) Object.assign(chosen, { line: 0, loop: -1, showsAllLines: false });
    Object.assign(shown, { view: message.view, setting: message.setting, problem: '', isPending: { advice: true, scaling: true } });
    const isSame = (/** @type {LoopView | undefined} */ loop) => sourceOf(loop)?.text === before;
    const moved = message.view.loops.findIndex(isSame);
    if (moved >= 0 && !isSame(message.view.loops[chosen.loop])) chosen.loop = moved;
  } else if (message.type === 'choose') {
    const isThere = (/** @type {LoopView} */ loop) => sourceOf(loop)?.line === message.line && sourceOf(loop)?.path === message.path;
    // A loop's lens leads to its schedule, and a function's to the costliest lines.
    const at = shown.view?.loops.findIndex((loop) => isThere(loop) && /^(for|parfor|while)\b/.test(sourceOf(loop)?.text ?? '')) ?? -1;
    chooseLoop(at);
    return at >= 0 ? bringIntoView('#map') : window.scrollTo({ top: 0 });
  } else if (message.type === 'advice') {
    [shown.advice, shown.isPending.advice] = [message.advice, false];
  } else if (message.type === 'scaling') {
    [shown.scaling, shown.isPending.scaling] = [message.scaling, false];
  } else if (message.type === 'ran') {
    window.scrollTo({ top: 0 });
    return bringIntoView('#output');
  } else if (message.type === 'searching') {
    const isStarting = shown.searching === null && message.generations !== null;
    shown.searching = message.generations;
    draw();
    if (isStarting) bringIntoView('#chart');
    return;
  } else {
    shown.problem = message.message;
  }
  draw();
}

draw();
if (editor) {
  window.addEventListener('message', (event) => receive(event.data));
  editor.postMessage({ type: 'ready' });
}
