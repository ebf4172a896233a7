// The language server's process, its settings, and typed calls of its commands.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import * as vscode from 'vscode';
import { CloseAction, ErrorAction, LanguageClient, ResponseError, State, WorkDoneProgress, type Range } from 'vscode-languageclient/node';
import { KeptLenses } from './lenses';
import { select } from './places';

/** A function to compile, by a position in it or by its name. Without one, the file's main function. */
export interface Subject {
  uri: string;
  entry?: string | { line: number; character: number };
}

export interface Target {
  target: Setting['target'];
  tiles: number;
  precision: 'single' | 'double';
}

export interface Listing {
  name: string;
  text: string;
  links: { start: number; end: number; path: string; line: number }[];
}

export interface Profile {
  entry: string;
  cycles: number;
  isMeasured: boolean;
  stallKinds: StallKind[];
  lines: LineCycles[];
}

interface Compiled {
  outputDir: string;
  files: string[];
  notes: string[];
}

interface Results {
  compileToTiles: Compiled;
  compileToC: Compiled;
  compileToMex: Compiled;
  runOnTiles: { output: string; report: CycleReport | null; fault: string | null; faultPlaces: Place[] | null; warnings: string[] };
  optimisePlacement: SearchView;
  tileView: { entry: string; view: TileView; page: string };
  lineCycles: Profile | null;
  advice: (Advice & { command: vscode.Command | null })[];
  scaling: Scaled[];
  showPcode: Listing;
  showTdf: Listing;
  showAssembly: Listing;
  transformedLoops: { text: string };
  currentTarget: Target;
}

/** An edit is followed once typing has paused for this many milliseconds. */
export const PAUSE = 200;
/** The server is started again until it has crashed this often within so many milliseconds. */
const [MOST_CRASHES, CRASH_MEMORY] = [5, 180_000];
/** Request cancelled, and content modified. */
const SUPERSEDED = [-32800, -32801];

export class Server {
  /** Fires when answers may have changed: after an edit, a change of settings, a run or a restart. */
  readonly changed = new vscode.EventEmitter<void>();
  readonly searched = new vscode.EventEmitter<{ uri: string; generations: number[] }>();
  private readonly log = vscode.window.createOutputChannel('matile server', { log: true });
  private readonly lenses = new KeptLenses();
  private client?: LanguageClient;
  private crashes: number[] = [];
  private timer?: NodeJS.Timeout;

  constructor(private readonly context: vscode.ExtensionContext) {
    const edited = (edit: vscode.TextDocumentChangeEvent): void => {
      this.lenses.follow(edit);
      if (isMatlab(edit.document) && edit.contentChanges.length > 0) this.changeSoon();
    };
    const files = vscode.workspace.createFileSystemWatcher('**/{matile.toml,*.m,*.mpp}');
    context.subscriptions.push(
      this.log,
      files,
      ...[files.onDidChange, files.onDidCreate, files.onDidDelete].map((event) => event(this.changeSoon)),
      vscode.workspace.onDidChangeTextDocument(edited),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.sendPreferences()),
      vscode.workspace.onDidChangeConfiguration(async (change) => {
        if (change.affectsConfiguration('matile.server')) await this.restart();
        else if (change.affectsConfiguration('matile')) await this.sendPreferences();
      }),
    );
  }

  get isRunning(): boolean {
    return this.client?.isRunning() ?? false;
  }

  async restart(): Promise<void> {
    await this.stop();
    const command = this.program();
    const client: LanguageClient = new LanguageClient('matile', 'matile', { command, args: ['lsp'] }, {
      documentSelector: ['file', 'untitled'].map((scheme) => ({ scheme, language: 'matlab' })),
      initializationOptions: preferences,
      outputChannel: this.log,
      // The client's own handler gives up for good if a write fails before it has seen the crash.
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          if (this.client === client) this.recover();
          return { action: CloseAction.DoNotRestart, handled: true, message: 'The server has ended.' };
        },
      },
      middleware: {
        provideCodeLenses: async (document, cancel, next) => this.lenses.orLast(document, await next(document, cancel)),
        executeCommand: (name, given: unknown[], next) => this.intercept(name, given, () => next(name, given)),
      },
    });
    this.client = client;
    client.onNotification('matile/searchProgress', (progress: { uri: string; generations: number[] }) => {
      this.searched.fire(progress);
    });
    client.onDidChangeState(({ newState }) => {
      if (newState !== State.Starting) this.changeSoon();
    });
    await client.start().catch((cause: unknown) => {
      void vscode.window.showErrorMessage(`Cannot start ${command}: ${reason(cause)}. Install matile, or set matile.server.path.`);
    });
  }

  async stop(): Promise<void> {
    const { client } = this;
    this.client = undefined;
    if (client?.isRunning()) await client.dispose();
  }

  async call<Name extends keyof Results>(
    name: Name,
    { uri, entry }: Subject,
    options: { tile?: number; workDoneToken?: string; cancel?: vscode.CancellationToken } = {},
  ): Promise<Results[Name]> {
    const { tile, workDoneToken, cancel } = options;
    const request = { command: `matile.${name}`, arguments: [uri, entry ?? null, tile ?? null], workDoneToken };
    return cancel
      ? this.running().sendRequest('workspace/executeCommand', request, cancel)
      : this.running().sendRequest('workspace/executeCommand', request);
  }

  /** Shows progress with a Cancel button. A search that is cancelled still answers, with its best so far. */
  async callWithProgress<Name extends keyof Results>(name: Name, subject: Subject, title: string): Promise<Results[Name]> {
    const [client, token] = [this.running(), randomUUID()];
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    return vscode.window.withProgress(options, async (progress, cancel) => {
      let shown = 0;
      const stop = (): void => void client.sendNotification('window/workDoneProgress/cancel', { token });
      cancel.onCancellationRequested(stop);
      const listener = client.onProgress(WorkDoneProgress.type, token, (step) => {
        if (step.kind === 'begin' && cancel.isCancellationRequested) stop();
        if (step.kind !== 'report') return;
        progress.report({ message: step.message, increment: (step.percentage ?? shown) - shown });
        shown = step.percentage ?? shown;
      });
      try {
        return await this.call(name, subject, { workDoneToken: token });
      } finally {
        listener.dispose();
        this.changed.fire();
      }
    });
  }

  /** The server's commands that VS Code can do more with than other editors. */
  private async intercept(name: string, given: unknown[], send: () => unknown): Promise<unknown> {
    if (name === 'matile.showSchedule') return vscode.commands.executeCommand('matile.showTiles', ...given);
    if (name === 'matile.useSettings') return prefer(given[2] as Partial<Target>);
    const answer = (await send()) as { selection?: Range | null } | null;
    if (name === 'matile.addArguments' && answer?.selection && typeof given[0] === 'string') {
      const range = this.running().protocol2CodeConverter.asRange(answer.selection);
      await select(new vscode.Location(vscode.Uri.parse(given[0]), range), { uri: given[0] }, false);
    }
    return answer;
  }

  private recover(): void {
    this.crashes = [...this.crashes.filter((time) => Date.now() - time < CRASH_MEMORY), Date.now()];
    if (this.crashes.length < MOST_CRASHES) setTimeout(() => void this.restart(), PAUSE);
    else void vscode.window.showErrorMessage('matile keeps crashing, and is left stopped. Its log is in the Output panel.');
  }

  private running(): LanguageClient {
    if (!this.client?.isRunning()) throw new Error('the server is not running; try "matile: Restart Server"');
    return this.client;
  }

  private readonly changeSoon = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.changed.fire();
    }, PAUSE);
  };

  private async sendPreferences(): Promise<void> {
    if (this.isRunning) await this.running().sendNotification('workspace/didChangeConfiguration', { settings: preferences() });
    this.changed.fire();
  }

  private program(): string {
    const configured = vscode.workspace.getConfiguration('matile').get<string>('server.path');
    if (configured) return configured;
    const packed = this.context.asAbsolutePath(path.join('server', process.platform === 'win32' ? 'matile.exe' : 'matile'));
    return fs.existsSync(packed) ? packed : 'matile';
  }
}

function preferences(): object {
  const settings = vscode.workspace.getConfiguration('matile');
  const own = ['target', 'tiles', 'precision', 'inlayHints', 'lenses', 'advice'].map((key) => {
    const value = settings.get(key);
    return [key, value === 'project' ? null : value] as const;
  });
  return { ...Object.fromEntries(own), trusted: vscode.workspace.isTrusted, showsResults: true };
}

/** Stores settings in the workspace, if there is one. `project` leaves a choice to matile.toml. */
export async function prefer(settings: Partial<Record<keyof Target, string | number>>): Promise<void> {
  const isGlobal = !vscode.workspace.workspaceFolders;
  for (const [key, value] of Object.entries(settings)) {
    await vscode.workspace.getConfiguration('matile').update(key, value, isGlobal);
  }
}

export function otherPrecision({ precision }: Target): Target['precision'] {
  return precision === 'double' ? 'single' : 'double';
}

export function isMatlab(document: vscode.TextDocument): boolean {
  return document.languageId === 'matlab' && ['file', 'untitled'].includes(document.uri.scheme);
}

export function isSuperseded(cause: unknown): boolean {
  return cause instanceof ResponseError && SUPERSEDED.includes(cause.code);
}

/** Where a refusal lies, and then its callers. */
export function placesOf(cause: unknown): Place[] {
  return (cause instanceof ResponseError && (cause.data as { places?: Place[] } | null | undefined)?.places) || [];
}

export function reason(cause: unknown): string {
  return unlinked(cause instanceof Error ? cause.message : String(cause));
}

/** A notification turns `[text](target)` into a link, which a path or a piece of code must not become. */
export function unlinked(text: string): string {
  return text.replaceAll('](', '] (');
}
