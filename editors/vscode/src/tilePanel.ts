// The panel that holds the tile view. The server makes the page and its data; this keeps them up to date.
import * as vscode from 'vscode';
import { besideSource, isIn, locate, select } from './places';
import { isSuperseded, prefer, reason, type Server, type Subject } from './server';

const VIEW_TYPE = 'matile.tiles';
const OPTIONS = { enableScripts: true, enableForms: false, localResourceRoots: [] };
const ACTIONS: Record<PageAction, string> = {
  run: 'matile.runActiveFile',
  optimise: 'matile.optimiseActiveFile',
  compile: 'matile.compileForTarget',
  precision: 'matile.switchPrecision',
};

interface Shown {
  panel: vscode.WebviewPanel;
  /** By name, since an edit moves a position. */
  subject: Setting['subject'];
  /** A panel that comes back with the window has no page until its function compiles. */
  page: 'none' | 'loading' | 'ready';
  /** The last message of each type, for a page that has yet to load or loads again. */
  told: Map<ToPage['type'], ToPage>;
  /** Something changed while it was hidden. */
  isBehind: boolean;
}

export class TilePanel implements vscode.WebviewPanelSerializer<PageState | undefined> {
  /** Fires when it takes another subject, or closes. */
  readonly changed = new vscode.EventEmitter<void>();
  private shown?: Shown;
  private asking?: vscode.CancellationTokenSource;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    context.subscriptions.push(
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, this),
      server.changed.event(() => this.refresh()),
      server.searched.event(({ uri, generations }) => {
        if (uri === this.subject?.uri) this.post({ type: 'searching', generations });
      }),
    );
  }

  get subject(): Subject | undefined {
    return this.shown?.subject;
  }

  /** What it shows, if it has the focus. */
  get activeSubject(): Subject | undefined {
    return this.shown?.panel.active ? this.subject : undefined;
  }

  /** `line`, counted from 0, chooses a loop. `hasRun` brings the output into view. */
  async open(asked: Subject, options: { line?: number; preserveFocus?: boolean; hasRun?: boolean } = {}): Promise<void> {
    const drawing = await this.fetch(asked);
    const subject = { uri: asked.uri, entry: drawing.entry };
    const place = { viewColumn: besideSource(subject), preserveFocus: true };
    const create = (): vscode.WebviewPanel => vscode.window.createWebviewPanel(VIEW_TYPE, 'Tiles', place, { ...OPTIONS, retainContextWhenHidden: true });
    const shown = this.shown ?? this.adopt(create(), subject);
    shown.subject = subject;
    shown.panel.reveal(undefined, options.preserveFocus);
    void this.draw(shown, drawing, this.startAsking());
    const path = drawing.view.sources.find((source) => isIn(source, subject, vscode.Uri.parse(subject.uri)))?.path;
    if (path !== undefined && options.line !== undefined) this.post({ type: 'choose', path, line: options.line + 1 });
    if (options.hasRun) this.post({ type: 'ran' });
    this.changed.fire();
  }

  async deserializeWebviewPanel(panel: vscode.WebviewPanel, state: PageState | undefined): Promise<void> {
    // A hidden panel comes back only when it is first shown, and another may have been opened by then.
    if (!state || this.shown) return void panel.dispose();
    panel.webview.options = OPTIONS;
    this.adopt(panel, state.subject);
    // The server is told of an untitled text only once it is opened.
    await vscode.workspace.openTextDocument(vscode.Uri.parse(state.subject.uri)).then(undefined, () => undefined);
    this.changed.fire();
    void this.refresh();
  }

  endSearch(): void {
    this.post({ type: 'searching', generations: null });
  }

  private adopt(panel: vscode.WebviewPanel, subject: Shown['subject']): Shown {
    const shown: Shown = { panel, subject, page: 'none', told: new Map(), isBehind: false };
    panel.webview.onDidReceiveMessage((message: FromPage) =>
      this.receive(shown, message).catch((cause: unknown) => {
        if (!isSuperseded(cause)) void vscode.window.showErrorMessage(reason(cause));
      }),
    );
    panel.onDidChangeViewState(() => shown.isBehind && this.refresh());
    panel.onDidDispose(() => {
      this.shown = undefined;
      this.asking?.cancel();
      this.changed.fire();
    });
    return (this.shown = shown);
  }

  private async receive(shown: Shown, message: FromPage): Promise<void> {
    const { subject } = shown;
    if (message.type === 'ready') {
      shown.page = 'ready';
      for (const told of [...shown.told.values()]) this.post(told);
    } else if (message.type === 'reveal') {
      await select(await locate(message, subject), subject, true);
    } else if (message.type === 'apply') {
      await this.apply(message.advice, subject);
    } else if (message.type === 'tiles') {
      await prefer({ tiles: message.tiles });
    } else if (message.type === 'assembly') {
      await vscode.commands.executeCommand('matile.listAssembly', subject.uri, subject.entry, message.tile);
    } else {
      await vscode.commands.executeCommand(ACTIONS[message.type], subject.uri, subject.entry);
    }
  }

  /** The page may show advice on an earlier text, so the edit is asked for afresh. */
  private async apply(wanted: Advice, subject: Subject): Promise<void> {
    const alike = (await this.server.call('advice', subject)).filter(({ message }) => message === wanted.message);
    const command = (alike.length === 1 ? alike[0] : alike.find(({ line }) => line === wanted.line))?.command;
    if (!command) throw new Error('The code has changed, and that advice no longer holds.');
    await vscode.commands.executeCommand(command.command, ...((command.arguments ?? []) as unknown[]));
  }

  private async refresh(): Promise<void> {
    const { shown } = this;
    if (!shown) return;
    const cancel = this.startAsking();
    shown.isBehind = !shown.panel.visible;
    if (shown.isBehind) return;
    try {
      const drawing = await this.fetch(shown.subject, cancel);
      if (!cancel.isCancellationRequested) await this.draw(shown, drawing, cancel);
    } catch (cause) {
      if (cancel.isCancellationRequested || isSuperseded(cause)) return;
      if (shown.page === 'none') shown.panel.webview.html = notice(`No figures yet: ${reason(cause)}`);
      else this.post({ type: 'problem', message: `Out of date: ${reason(cause)}` });
    }
  }

  private startAsking(): vscode.CancellationToken {
    this.asking?.cancel();
    return (this.asking = new vscode.CancellationTokenSource()).token;
  }

  private async fetch(subject: Subject, cancel?: vscode.CancellationToken) {
    const [drawing, { target }] = await Promise.all([this.server.call('tileView', subject, { cancel }), this.server.call('currentTarget', subject)]);
    return { ...drawing, target };
  }

  /** The view goes at once. The advice and the other tile counts follow, as they take many compiles. */
  private async draw(shown: Shown, { view, page, target }: Awaited<ReturnType<TilePanel['fetch']>>, cancel: vscode.CancellationToken): Promise<void> {
    const { panel, subject } = shown;
    if (shown.page === 'none') [panel.webview.html, shown.page] = [page, 'loading'];
    if (shown.page === 'ready') shown.told.clear();
    shown.told.delete('problem');
    panel.title = `${subject.entry} on tiles`;
    const advises = vscode.workspace.getConfiguration('matile').get<boolean>('advice', true);
    this.post({ type: 'view', view: { ...view, name: subject.entry }, setting: { subject, target, advises, isTrusted: vscode.workspace.isTrusted } });
    if (!advises) return;
    const isWanted = (): boolean => !cancel.isCancellationRequested;
    // An edit brings another refresh. After any other failure there is nothing to offer.
    const orNone = (cause: unknown): [] | undefined => (isSuperseded(cause) ? undefined : []);
    const advice = await this.server.call('advice', subject, { cancel }).catch(orNone);
    if (!advice || !isWanted()) return;
    this.post({ type: 'advice', advice });
    shown.isBehind = !panel.visible;
    if (shown.isBehind) return;
    const scaling = await this.server.call('scaling', subject, { cancel }).catch(orNone);
    if (scaling && isWanted()) this.post({ type: 'scaling', scaling });
  }

  private post(message: ToPage): void {
    const { shown } = this;
    shown?.told.set(message.type, message);
    if (shown?.page === 'ready') void shown.panel.webview.postMessage(message);
  }
}

function notice(text: string): string {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<!DOCTYPE html><meta http-equiv="Content-Security-Policy" content="default-src 'none'"><p>${escaped}</p>`;
}
