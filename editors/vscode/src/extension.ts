// Starts the language server, and joins the extension's parts to it.
import * as vscode from 'vscode';
import { Commands } from './commands';
import { Heat } from './heat';
import { Listings } from './listings';
import { Server } from './server';
import { Status } from './status';
import { TilePanel } from './tilePanel';

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  server = new Server(context);
  const [listings, panel] = [new Listings(context, server), new TilePanel(context, server)];
  new Commands(context, server, panel, listings);
  new Heat(context, server, panel);
  new Status(context, server);
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
