// What the server's `report::View` holds, and the messages between the page and the extension.
// The page's scripts are joined into one, so they share these names and their own.

interface TileReport {
  tile: number;
  busy: number;
  idle: number;
  stalls: Record<string, number>;
}

interface CycleReport {
  cycles: number;
  perTile: TileReport[];
  links: { from: number; to: number; words: number }[];
}

interface Place {
  path: string;
  /** From 1. */
  line: number;
}

interface SourceLine extends Place {
  text: string;
}

interface LineCycles extends SourceLine {
  cycles: number;
  /** The mean number at work. */
  tiles: number;
  stalls: Record<string, number>;
  /** Why it stays on one tile. */
  serial: string | null;
  causes: string[];
  choices: string[];
  isGuess: boolean;
}

interface StallKind {
  kind: string;
  meaning: string;
  remedy: string;
}

interface Advice extends Place {
  message: string;
  /** Null where only the user can make the change. */
  cycles: number | null;
}

interface Scaled {
  tiles: number;
  cycles: number;
}

interface LoopView {
  source: number;
  report: CycleReport;
  tiles: number;
  obstacle: string | null;
  isCountGuessed: boolean;
  blocks: number[];
}

type Slot = [cycle: number, text: number, source: number | null];

interface BlockView {
  number: number;
  depth: number;
  isSpread: boolean;
  columns: { tiles: number[]; compute: Slot[]; switch: Slot[] }[];
}

interface SearchView {
  generations: number[];
  heuristic: number | null;
}

interface TileView {
  name: string;
  width: number;
  height: number;
  wordBits: number;
  estimate: CycleReport | null;
  measured: CycleReport | null;
  output: string;
  warnings: string[];
  search: SearchView | null;
  /** The costliest first. */
  lines: (LineCycles & { source: number })[];
  stallKinds: StallKind[];
  /** Only a page that was written to a file has these two. */
  advice: Advice[];
  scaling: Scaled[];
  savedCycles: number | null;
  arrays: { name: string; residence: string; home: number; tiles: number[] }[];
  notes: string[];
  loops: LoopView[];
  blocks: BlockView[];
  texts: string[];
  sources: SourceLine[];
}

/** What the page is told of the editor. */
interface Setting {
  subject: { uri: string; entry: string };
  target: 'raw' | 'c' | 'mex';
  isTrusted: boolean;
  advises: boolean;
}

/** What the editor keeps for the page over a reload of the window. */
interface PageState {
  subject: Setting['subject'];
  chosen: object;
}

type PageAction = 'run' | 'optimise' | 'compile' | 'precision';

type ToPage =
  | { type: 'view'; view: TileView; setting: Setting }
  | { type: 'advice'; advice: Advice[] }
  | { type: 'scaling'; scaling: Scaled[] }
  | { type: 'ran' }
  | ({ type: 'choose' } & Place)
  | { type: 'searching'; generations: number[] | null }
  | { type: 'problem'; message: string };

type FromPage =
  | { type: 'ready' | PageAction }
  | ({ type: 'reveal' } & Place)
  | { type: 'apply'; advice: Advice }
  | { type: 'tiles'; tiles: number }
  | { type: 'assembly'; tile: number };

declare const acquireVsCodeApi:
  | undefined
  | (() => { postMessage(message: FromPage): void; getState(): PageState | undefined; setState(state: PageState): void });
