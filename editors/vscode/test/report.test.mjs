// The tile view as `--report` writes it, with `matile` on the PATH.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { openBrowser } from './browser.mjs';

const SOURCE = `A = rand(64, 64);
for j = 1:64 % </script><img src=x>
    A(:, j) = sqrt(A(:, j));
end
fprintf('<b>%d</b>', sum(A(:)) > 0);
`;

test('the page works from the keyboard, keeps text as text, and breaks no rule of its own policy', async (context) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'matile-'));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  fs.writeFileSync(path.join(folder, 'roots.m'), SOURCE);
  execFileSync('matile', ['run', 'roots.m', '--tiles', '64', '--no-verify', '--report', 'roots.html'], { cwd: folder });
  const { browser, page } = await openBrowser({ viewport: { width: 400, height: 800 } });
  context.after(() => browser.close());
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  page.on('console', (message) => errors.push(message.text()));
  await page.goto(pathToFileURL(path.join(folder, 'roots.html')).href);

  assert.equal(await page.locator('.tile').count(), 64);
  const spilling = (elements) => elements.filter((element) => element.scrollWidth > element.clientWidth).map((element) => element.outerHTML);
  assert.deepEqual(await page.locator('html, .tile, .figure, #lines').evaluateAll(spilling), []);
  assert.equal(await page.locator('#output').innerText(), '<b>1</b>');
  assert.equal(await page.locator('img').count(), 0);
  for (const key of ['Tab', 'ArrowDown']) await page.keyboard.press(key);
  await page.locator('#line1[aria-selected=true]:focus').waitFor();
  await page.locator('#part').focus();
  for (const key of ['Tab', 'ArrowDown', 'ArrowRight']) await page.keyboard.press(key);
  await page.locator('#details', { hasText: 'Tile 9' }).waitFor();
  await page.locator('#loops button', { hasText: '<img src=x>' }).click();
  await page.locator('#slot').waitFor({ state: 'attached' });
  for (const key of ['Tab', 'Tab', 'ArrowDown']) await page.keyboard.press(key);
  await page.locator('[aria-rowindex="3"] #slot').waitFor();
  await page.locator('#origin', { hasText: /roots\.m:[23]/ }).waitFor();
  assert.deepEqual(errors, []);
});
