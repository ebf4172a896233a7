// While a file has an error the server gives no lenses. Keeping the last ones stops the text from jumping as it is typed.
import * as vscode from 'vscode';
import { moveLines } from './places';

export class KeptLenses {
  private readonly kept = new WeakMap<vscode.TextDocument, { line: number; command: vscode.Command }[]>();

  follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    moveLines(this.kept.get(document) ?? [], contentChanges);
  }

  orLast(document: vscode.TextDocument, fresh: vscode.CodeLens[] | null | undefined): vscode.CodeLens[] {
    if (fresh) {
      this.kept.set(document, fresh.flatMap(({ range, command }) => (command ? [{ line: range.start.line, command }] : [])));
      return fresh;
    }
    const stale = (command: vscode.Command): vscode.Command => ({ command: '', title: `${command.title} · out of date` });
    return (this.kept.get(document) ?? []).map(({ line, command }) => new vscode.CodeLens(new vscode.Range(line, 0, line, 0), stale(command)));
  }
}
