// A run-time fault or a refusal, shown at its line with its callers until the next edit or run.
import * as vscode from 'vscode';
import { locate, select } from './places';
import { isMatlab, type Subject } from './server';

export class Faults {
  private readonly marks = vscode.languages.createDiagnosticCollection('matile faults');
  private readonly edits = vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
    if (isMatlab(document) && contentChanges.length > 0) this.clear();
  });

  /** `places` are the fault and then its callers. Without any, it is a notification. */
  async show(message: string, places: Place[], subject: Subject): Promise<void> {
    this.clear();
    const [fault, ...callers] = await Promise.all(places.map((place) => locate(place, subject))).catch(() => []);
    if (!fault) return void vscode.window.showErrorMessage(message);
    const isThere = ({ severity, range }: vscode.Diagnostic): boolean =>
      severity === vscode.DiagnosticSeverity.Error && range.start.line === fault.range.start.line;
    // The server's own mark says it better, but names no callers.
    let mark = callers.length > 0 ? undefined : vscode.languages.getDiagnostics(fault.uri).find(isThere);
    if (!mark) {
      mark = new vscode.Diagnostic(fault.range, forMark(message));
      mark.source = 'matile';
      mark.relatedInformation = callers.map((caller) => new vscode.DiagnosticRelatedInformation(caller, 'called from here'));
      this.marks.set(fault.uri, [mark]);
    }
    await select(new vscode.Location(fault.uri, mark.range.start), subject, false);
    await vscode.commands.executeCommand('editor.action.marker.next');
  }

  clear(): void {
    this.marks.clear();
  }

  dispose(): void {
    this.marks.dispose();
    this.edits.dispose();
  }
}

/** The first callers become links, and each remedy gets a line of its own, since the editor does not wrap a mark's text. */
function forMark(message: string): string {
  return message.replace(/^(.*)(\n\s*called from .*)+/, '$1').replace(/^((?:[^`;\n]|`[^`\n]*`)*); /gm, '$1;\n  ');
}
