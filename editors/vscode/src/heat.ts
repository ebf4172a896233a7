// Cycles by line in the editor: a heat column in the margin, a figure at the end of the line, and a hover on the figure.
// Neither moves the text. While the code cannot be compiled the last figures stay, faded.
import * as vscode from 'vscode';
import { editorsOf, isIn, moveLines, subjectOf } from './places';
import { isMatlab, isSuperseded, PAUSE, type Profile, type Server, type Subject } from './server';
import type { TilePanel } from './tilePanel';

/** The least share of the run for each width of the column. A line below the first is not marked. */
const LEVELS = [0.01, 0.05, 0.2, 0.5];
const COSTLY = 0.2;
/** Milliseconds that figures outlast their estimate in a file with no error, as while a name is half typed. */
const GRACE = 3000;
/** The most milliseconds that a message between the editor and the extension is expected to take. */
const CROSSING = 500;

interface Marked {
  subject: Subject;
  profile: Profile;
  /** Each `line` counts from 0, and follows edits. */
  rows: { line: number; cost: LineCycles }[];
  isStale: boolean;
}

export class Heat implements vscode.HoverProvider {
  private readonly columns = LEVELS.map((_, level) => decoration(level));
  private readonly marked = new WeakMap<vscode.TextDocument, Marked>();
  /** The last to have marked the active file. It goes on marking a callee that is opened in that file's place. */
  private latest?: Subject;
  private asking?: vscode.CancellationTokenSource;
  private timer?: NodeJS.Timeout;
  private cursorLine?: number;
  private updatedAt = 0;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly panel: TilePanel,
  ) {
    const update = (): void => void this.update();
    context.subscriptions.push(
      ...this.columns,
      server.changed.event(update),
      panel.changed.event(update),
      vscode.window.onDidChangeActiveTextEditor(update),
      vscode.window.onDidChangeVisibleTextEditors((editors) => {
        for (const editor of editors) this.paint(editor);
        update();
      }),
      // The cursor may have passed into a function with samples of its own.
      vscode.window.onDidChangeTextEditorSelection(({ textEditor: { document, selection } }) => {
        if (isMatlab(document) && selection.active.line !== this.cursorLine) this.updateAfter(PAUSE);
        this.cursorLine = selection.active.line;
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (!isMatlab(document) || contentChanges.length === 0) return;
        this.asking?.cancel();
        clearTimeout(this.timer);
        moveLines(this.marked.get(document)?.rows ?? [], contentChanges);
        // Marks that crossed with this edit on their way to the editor have landed on the wrong lines.
        if (Date.now() - this.updatedAt < CROSSING) for (const editor of editorsOf(document.uri)) this.paint(editor);
      }),
      vscode.languages.registerHoverProvider('matlab', this),
      vscode.commands.registerCommand('matile.toggleLineCycles', toggle),
    );
  }

  provideHover(document: vscode.TextDocument, position: vscode.Position): vscode.Hover | undefined {
    const marked = this.marked.get(document);
    const cost = marked?.rows.find(({ line }) => line === position.line)?.cost;
    if (!marked || !cost || !position.isEqual(document.lineAt(position).range.end)) return undefined;
    return new vscode.Hover(explanation(cost, marked), new vscode.Range(position, position));
  }

  private updateAfter(delay: number, isGraceOver = false): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.update(isGraceOver), delay);
  }

  private async update(isGraceOver = false): Promise<void> {
    this.asking?.cancel();
    const { token: cancel } = (this.asking = new vscode.CancellationTokenSource());
    const editors = vscode.window.visibleTextEditors.filter(({ document }) => isMatlab(document));
    const active = editors.find((editor) => editor === vscode.window.activeTextEditor);
    for (const editor of editors) {
      const { document } = editor;
      const subjects = [this.panel.subject, active && subjectOf(active), subjectOf(editor), this.latest];
      const found = isOn() ? await this.first(subjects, document, cancel) : undefined;
      if (cancel.isCancellationRequested || found === 'superseded') return;
      const last = this.marked.get(document);
      if (found) {
        this.marked.set(document, found);
        if (editor === active) this.latest = found.subject;
      } else if (last && isOn() && (!isGraceOver || hasError(last.subject) || hasError(subjectOf(editor)))) {
        last.isStale = true;
        if (!isGraceOver) this.updateAfter(GRACE, true);
      } else {
        this.marked.delete(document);
      }
      this.paint(editor);
      this.updatedAt = Date.now();
    }
  }

  /** Of the first subject that spends cycles in the document. */
  private async first(
    subjects: (Subject | undefined)[],
    { uri }: vscode.TextDocument,
    cancel: vscode.CancellationToken,
  ): Promise<Marked | 'superseded' | undefined> {
    for (const subject of new Map(subjects.flatMap((each) => (each ? [[JSON.stringify(each), each]] : []))).values()) {
      const profile = await this.server.call('lineCycles', subject, { cancel }).catch((cause: unknown) => (isSuperseded(cause) ? 'superseded' : null));
      if (profile === 'superseded') return profile;
      const lines = profile?.lines.filter((cost) => isIn(cost, subject, uri)) ?? [];
      if (!profile || lines.length === 0) continue;
      const rows = lines.filter((cost) => levelOf(cost, profile) >= 0).map((cost) => ({ line: cost.line - 1, cost }));
      return { subject: { uri: subject.uri, entry: profile.entry }, profile, rows, isStale: false };
    }
    return undefined;
  }

  private paint(editor: vscode.TextEditor): void {
    const marked = this.marked.get(editor.document);
    // Deleting a line leaves its row on the next one.
    const rows = marked?.rows.filter(({ line }, at, all) => line < editor.document.lineCount && all.findIndex((row) => row.line === line) === at);
    this.columns.forEach((column, level) => {
      const marks = marked && rows?.filter(({ cost }) => levelOf(cost, marked.profile) === level).map(({ line, cost }) => ({
        range: editor.document.lineAt(line).range,
        renderOptions: { after: figure(cost, marked) },
      }));
      editor.setDecorations(column, marks ?? []);
    });
  }
}

function isOn(): boolean {
  return vscode.workspace.getConfiguration('matile').get('lineCycles', true);
}

/** It changes the user's setting, unless the workspace has one that would hide that. */
async function toggle(): Promise<void> {
  const settings = vscode.workspace.getConfiguration('matile');
  await settings.update('lineCycles', !isOn(), settings.inspect('lineCycles')?.workspaceValue === undefined);
}

function hasError({ uri }: Subject): boolean {
  return vscode.languages.getDiagnostics(vscode.Uri.parse(uri)).some(({ severity }) => severity === vscode.DiagnosticSeverity.Error);
}

function levelOf({ cycles }: LineCycles, profile: Profile): number {
  return LEVELS.filter((least) => cycles >= least * profile.cycles).length - 1;
}

/** The bar grows wider as well as stronger, so it does not rest on colour. */
function decoration(level: number): vscode.TextEditorDecorationType {
  const strength = (level + 1) / LEVELS.length;
  const [width, opacity] = [(10 * strength).toString(), (0.45 + 0.55 * strength).toString()];
  const picture = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 18 18"><rect x="4" y="1" width="${width}" height="16" rx="1" fill="#e5771a" opacity="${opacity}"/></svg>`;
  return vscode.window.createTextEditorDecorationType({
    // This keeps the figure after whatever is typed at the end of the line.
    isWholeLine: true,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    gutterIconPath: vscode.Uri.parse(`data:image/svg+xml;base64,${Buffer.from(picture).toString('base64')}`),
    gutterIconSize: 'contain',
  });
}

function figure(cost: LineCycles, { profile, isStale }: Marked): vscode.ThemableDecorationAttachmentRenderOptions {
  const colour = cost.cycles >= COSTLY * profile.cycles ? 'matile.costlyLine' : 'editorCodeLens.foreground';
  return {
    contentText: `${percent(cost.cycles, profile.cycles)} · ${cycles(cost, profile)} · ${tiles(cost)}`,
    color: new vscode.ThemeColor(isStale ? 'disabledForeground' : colour),
    fontStyle: cost.isGuess ? 'italic' : 'normal',
    margin: '0 0 0 3ch',
    // The API has no font size, and at the code's own size a figure reads as code.
    textDecoration: 'none; font-size: 0.85em',
  };
}

function explanation(cost: LineCycles, { profile, isStale }: Marked): vscode.MarkdownString {
  const basis = profile.isMeasured ? 'measured' : cost.isGuess ? 'estimated on a guess' : 'estimated';
  const share = `**${percent(cost.cycles, profile.cycles)} of** ${prose(`\`${profile.entry}\``)}`;
  const heading = `${share}: ${cycles(cost, profile)}, ${basis}, with ${tiles(cost)} at work${isStale ? ' (out of date)' : ''}`;
  const remarks = [cost.serial ?? [], cost.causes, cost.choices].flat().map((remark) => `- ${prose(remark)}`);
  const stalled = ({ kind }: StallKind): number => cost.stalls[kind] ?? 0;
  const [worst] = profile.stallKinds.filter((each) => stalled(each) >= cost.cycles / 100).sort((a, b) => stalled(b) - stalled(a));
  const stall = worst && `**${percent(stalled(worst), cost.cycles)} ${worst.kind} stalls**: ${prose(worst.meaning)}. To cut them, ${prose(worst.remedy)}.`;
  return new vscode.MarkdownString([heading, remarks.join('\n'), stall].filter(Boolean).join('\n\n'));
}

/** As Markdown in which only the server's backticks have a meaning. */
function prose(text: string): string {
  return text.split(/(`[^`]+`)/).map((part, position) => (position % 2 ? part : part.replace(/[!-/:-@[-`{-~]/g, '\\$&'))).join('');
}

function percent(part: number, whole: number): string {
  return `${Math.round((100 * part) / Math.max(whole, 1)).toString()}%`;
}

function cycles(cost: LineCycles, { isMeasured }: Profile): string {
  return `${isMeasured ? '' : '≈ '}${cost.cycles.toLocaleString('en-US')}${cost.isGuess ? '?' : ''} cycles`;
}

function tiles(cost: LineCycles): string {
  return `${cost.tiles.toString()} tile${cost.tiles === 1 ? '' : 's'}`;
}
