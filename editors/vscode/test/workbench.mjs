// A real VS Code with matile.vsix installed: code-server, in a profile of its own, seen through Chromium.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import process from 'node:process';
import { EXTENSION, PATIENCE, eventually, onPath, openBrowser } from './browser.mjs';

const QUIET = {
  'chat.disableAIFeatures': true,
  'editor.minimap.enabled': false,
  'extensions.autoCheckUpdates': false,
  'files.autoSave': 'off',
  'security.workspace.trust.startupPrompt': 'never',
  'telemetry.telemetryLevel': 'off',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
};
/** For one try at something that is tried again. */
export const BRIEFLY = { timeout: 5000 };

export class Workbench {
  /** `files` maps the names in the workspace to their text. */
  static async start(files, { settings = {}, isTrusted = true, browser = { viewport: { width: 1440, height: 1000 } } } = {}) {
    const bench = new Workbench();
    const home = fs.mkdtempSync(path.join(os.tmpdir(), 'matile-'));
    bench.folder = path.join(home, 'project');
    for (const folder of [bench.folder, path.join(home, 'data', 'User')]) fs.mkdirSync(folder, { recursive: true });
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(bench.folder, name), text);
    fs.writeFileSync(path.join(home, 'data', 'User', 'settings.json'), JSON.stringify({ ...QUIET, ...settings }));

    const program = onPath('code-server');
    // Its launcher takes the first node on the PATH, and needs the one that came with it.
    const PATH = [path.dirname(fs.realpathSync(program)), process.env.PATH].join(path.delimiter);
    const env = { PATH, HOME: home, TMPDIR: home, EXTENSIONS_GALLERY: '{}' };
    const profile = ['--user-data-dir', path.join(home, 'data'), '--disable-telemetry', '--disable-update-check'];
    execFileSync(program, [...profile, '--install-extension', path.join(EXTENSION, 'matile.vsix')], { env });
    const serving = ['--bind-addr', '127.0.0.1:0', '--auth', 'none', '--disable-proxy', ...(isTrusted ? ['--disable-workspace-trust'] : [])];
    // As the leader of a group, it can be ended along with all that it starts.
    const server = spawn(program, [...profile, ...serving], { env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
    bench.group = server.pid;
    bench.end = () => {
      process.off('exit', bench.end);
      if (server.exitCode === null) process.kill(-server.pid, 'SIGKILL');
      fs.rmSync(home, { recursive: true, force: true, maxRetries: 10 });
    };
    process.on('exit', bench.end);
    try {
      let log = '';
      server.stdout.on('data', (text) => (log += text));
      const [address] = await eventually('code-server to listen', () => log.match(/http:\/\/127\.0\.0\.1:\d+\//));
      Object.assign(bench, await openBrowser(browser));
      await bench.page.goto(`${address}?folder=${encodeURIComponent(bench.folder)}`);
      await bench.page.locator('.explorer-item').first().waitFor();
      return bench;
    } catch (cause) {
      await bench.stop();
      throw cause;
    }
  }

  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.pick('>Developer: Reload Window')]);
  }

  async stop() {
    await this.browser?.close();
    this.end();
  }

  /** The editor of a file or listing. */
  editor(name) {
    return this.page.locator(`.editor-instance .monaco-editor[data-uri*="${name}"]`);
  }

  /** The page of the tile view. */
  get tiles() {
    return this.page.frameLocator('iframe.webview.ready').frameLocator('#active-frame');
  }

  /** Waits for text to show. An editor draws its spaces as no-break spaces. */
  sees(selector, text) {
    const locator = typeof selector === 'string' ? this.page.locator(selector) : selector;
    return eventually(`${text} in ${locator}`, async () => {
      const shown = (await locator.allInnerTexts()).join('\n').replaceAll('\u00a0', ' ');
      if (typeof text === 'string' ? shown.includes(text) : text.test(shown)) return shown;
      throw new Error(`it shows: ${shown}`);
    });
  }

  /** Waits for a figure at the end of a line. The editor draws those from its style sheet. */
  figure(name, pattern) {
    const contents = (spans) => spans.map((span) => span.ownerDocument.defaultView.getComputedStyle(span, '::after').content);
    return eventually(`${pattern} at the end of a line`, async () => {
      const shown = (await this.editor(name).locator('.view-line span[class*=TextEditorDecorationType]').evaluateAll(contents)).join('\n');
      if (pattern.test(shown)) return shown;
      throw new Error(`the figures are: ${shown}`);
    });
  }

  choice(label) {
    return this.page.locator('.quick-input-list .monaco-list-row:visible', { hasText: label }).first();
  }

  /** Opens a file or, after ">", runs a command. */
  pick(query) {
    return eventually(`"${query}" in the palette`, async () => {
      await this.page.keyboard.press('Escape');
      await this.page.keyboard.press('F1');
      await this.page.locator('.quick-input-box input').fill(query, BRIEFLY);
      await this.page.locator('.quick-input-list').getByText(query.replace(/^>/, ''), { exact: true }).first().click(BRIEFLY);
      return true;
    });
  }

  async goTo(name, line, column) {
    await this.editor(name).locator('.view-line').first().click({ position: { x: 2, y: 5 } });
    await eventually(`line ${line}`, async () => {
      await this.page.keyboard.press('Control+g');
      await this.page.locator('.quick-input-box input').fill(`:${line}:${column}`, BRIEFLY);
      await this.page.keyboard.press('Enter');
      await this.page.locator('.statusbar', { hasText: `Ln ${line}, Col ${column}` }).waitFor(BRIEFLY);
      return true;
    });
  }

  /** Of the word at the cursor. */
  hover(text) {
    return eventually(`a hover with ${text}`, async () => {
      await this.pick('>Show or Focus Hover');
      await this.page.locator('.monaco-hover:visible', { hasText: text }).waitFor(BRIEFLY);
      return true;
    });
  }

  /** Lenses and the tile view are drawn again at any time, so a click may miss. */
  clickUntil(target, outcome) {
    return eventually(`a click on ${target} to show ${outcome}`, async () => {
      if (await outcome.first().isVisible()) return true;
      await target.first().click({ position: { x: 12, y: 6 }, ...BRIEFLY });
      await outcome.first().waitFor({ timeout: PATIENCE / 6 });
      return true;
    });
  }

  clickLens(name, position, text) {
    const lens = this.editor(name).locator('.codelens-decoration a', { hasText: 'cycles', hasNotText: 'advice' }).nth(position);
    return this.clickUntil(lens, this.tiles.getByText(text));
  }
}
