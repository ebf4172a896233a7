// Between the server's paths and the editor's documents.
import * as path from 'node:path';
import * as vscode from 'vscode';
import type { Subject } from './server';

/** A buffer that was never saved has a path that is not absolute. */
export function uriOf(file: string, subject: Subject): vscode.Uri {
  return path.isAbsolute(file) ? vscode.Uri.file(file) : vscode.Uri.parse(subject.uri);
}

export function isIn(place: Place, subject: Subject, uri: vscode.Uri): boolean {
  return uriOf(place.path, subject).toString() === uri.toString();
}

export function subjectOf({ document, selection: { active } }: vscode.TextEditor): Subject {
  return { uri: document.uri.toString(), entry: { line: active.line, character: active.character } };
}

/** Keeps each item, whose line counts from 0, with its text. */
export function moveLines(items: { line: number }[], changes: readonly vscode.TextDocumentContentChangeEvent[]): void {
  for (const { range, text } of changes) {
    const added = text.split('\n').length - 1 - (range.end.line - range.start.line);
    for (const item of items) {
      if (range.end.isBeforeOrEqual(new vscode.Position(item.line, 0)) || (range.end.line === item.line && added < 0)) {
        item.line = Math.max(0, item.line + added);
      }
    }
  }
}

export function editorsOf(uri: vscode.Uri): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter(({ document }) => document.uri.toString() === uri.toString());
}

/** The second column, unless the source is there. */
export function besideSource(subject: Subject): vscode.ViewColumn {
  const [source] = editorsOf(vscode.Uri.parse(subject.uri));
  return source?.viewColumn === vscode.ViewColumn.Two ? vscode.ViewColumn.Three : vscode.ViewColumn.Two;
}

/** Without its indentation. */
export async function locate(place: Place, subject: Subject): Promise<vscode.Location> {
  const document = await vscode.workspace.openTextDocument(uriOf(place.path, subject));
  const { range, firstNonWhitespaceCharacterIndex: start } = document.lineAt(Math.min(place.line, document.lineCount) - 1);
  return new vscode.Location(document.uri, range.with(range.start.with({ character: start })));
}

/** A file that is not in sight opens where the subject's is. */
export async function select({ uri, range }: vscode.Location, subject: Subject, preserveFocus: boolean): Promise<void> {
  const [editor] = [...editorsOf(uri), ...editorsOf(vscode.Uri.parse(subject.uri))];
  await vscode.window.showTextDocument(uri, { viewColumn: editor?.viewColumn ?? vscode.ViewColumn.One, selection: range, preserveFocus });
}
