// The palette's commands. The client registers the server's own names, so these have others.
import * as path from 'node:path';
import * as vscode from 'vscode';
import { Faults } from './faults';
import type { Listings } from './listings';
import { besideSource, subjectOf } from './places';
import { isMatlab, isSuperseded, otherPrecision, placesOf, prefer, reason, unlinked, type Server, type Subject } from './server';
import type { TilePanel } from './tilePanel';

const COMPILERS = {
  raw: ['compileToTiles', 'Compiling to tiles'],
  c: ['compileToC', 'Compiling to C'],
  mex: ['compileToMex', 'Compiling to MEX'],
} as const;

const SAMPLE = `function B = smooth(A)
% Hover over a name, or change a size to make a mistake. Click a lens to see the tiles.
%#matile args rand(64, 64)
B = zeros(size(A));
for j = 2:63
    for i = 2:63
        B(i, j) = (A(i-1, j) + A(i+1, j) + A(i, j-1) + A(i, j+1)) / 4;
    end
end
end
`;

export class Commands {
  private readonly output = vscode.window.createOutputChannel('matile');
  private readonly faults = new Faults();

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly panel: TilePanel,
    listings: Listings,
  ) {
    const onSubject: Record<string, (subject: Subject, detail: unknown) => Promise<void>> = {
      compileActiveFile: (subject) => this.compile(subject, 'raw'),
      compileActiveFileToC: (subject) => this.compile(subject, 'c'),
      compileActiveFileToMex: (subject) => this.compile(subject, 'mex'),
      compileForTarget: async (subject) => this.compile(subject, (await server.call('currentTarget', subject)).target),
      runActiveFile: (subject) => this.run(subject),
      optimiseActiveFile: (subject) => this.optimise(subject),
      switchPrecision: async (subject) => prefer({ precision: otherPrecision(await server.call('currentTarget', subject)) }),
      showTiles: (subject, lens) => panel.open(subject, { line: (lens as vscode.Position | undefined)?.line }),
      listPcode: (subject) => listings.open({ command: 'showPcode', subject }),
      listTdf: (subject) => listings.open({ command: 'showTdf', subject }),
      listAssembly: (subject, tile) => listings.open({ command: 'showAssembly', subject, tile: tile as number | undefined }),
      showTransformedLoops: (subject) => this.showTransformedLoops(subject),
    };
    const register = ([name, act]: [string, (typeof onSubject)[string]]): vscode.Disposable =>
      // A lens and the tile view pass a URI as text, and a menu passes other things.
      vscode.commands.registerCommand(`matile.${name}`, async (uri: unknown, entry: Subject['entry'], detail: unknown) => {
        const subject = typeof uri === 'string' ? { uri, entry } : this.activeSubject();
        if (!subject) return void vscode.window.showErrorMessage('Open a MATLAB file first.');
        try {
          await act(subject, typeof uri === 'string' ? detail : undefined);
        } catch (cause) {
          if (!isSuperseded(cause)) await this.faults.show(reason(cause), placesOf(cause), subject);
        }
      });
    context.subscriptions.push(
      this.output,
      this.faults,
      ...Object.entries(onSubject).map(register),
      vscode.commands.registerCommand('matile.restartServer', () => server.restart()),
      vscode.commands.registerCommand('matile.openSample', async () => {
        await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'matlab', content: SAMPLE }));
      }),
    );
  }

  private activeSubject(): Subject | undefined {
    const { activeTextEditor: active, visibleTextEditors: visible } = vscode.window;
    const editor = [...(active ? [active] : []), ...visible].find(({ document }) => isMatlab(document));
    return this.panel.activeSubject ?? (editor && subjectOf(editor));
  }

  private async compile(subject: Subject, target: keyof typeof COMPILERS): Promise<void> {
    const [command, title] = COMPILERS[target];
    const { outputDir, files, notes } = await this.server.callWithProgress(command, subject, title);
    const written = `Wrote ${files.length.toString()} files to ${vscode.workspace.asRelativePath(outputDir)}`;
    void vscode.window.showInformationMessage(unlinked([written, ...notes].join('; ')), 'Open a File').then(async (answer) => {
      const picked = answer && (await vscode.window.showQuickPick(files.map((file) => ({ label: path.basename(file), file }))));
      if (picked) await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(picked.file), besideSource(subject));
    });
  }

  private async run(subject: Subject): Promise<void> {
    this.faults.clear();
    const { output, fault, faultPlaces, warnings } = await this.server.callWithProgress('runOnTiles', subject, 'Running on tiles');
    const remarks = fault === null ? warnings.map((warning) => `warning: ${warning}\n`) : [`error: ${fault}\n`];
    this.output.replace([output, ...remarks].join(''));
    if (fault === null) return this.panel.open(subject, { preserveFocus: true, hasRun: true });
    if (output) this.output.show(true);
    await this.faults.show(unlinked(fault), faultPlaces ?? [], subject);
  }

  private async optimise(subject: Subject): Promise<void> {
    await this.panel.open(subject, { preserveFocus: true });
    try {
      await this.server.callWithProgress('optimisePlacement', subject, 'Optimising placement');
    } finally {
      this.panel.endSearch();
    }
  }

  private async showTransformedLoops(subject: Subject): Promise<void> {
    const { text } = await this.server.call('transformedLoops', subject);
    const content = text || '% No loop in this file has a legal directive.\n';
    const shown = await vscode.workspace.openTextDocument({ language: 'matlab', content });
    await vscode.window.showTextDocument(shown, { viewColumn: besideSource(subject) });
  }
}
