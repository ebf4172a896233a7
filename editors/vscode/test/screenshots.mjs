// Takes a picture of each view in a dark, a light and a high-contrast theme, into target/screenshots, and renews the README's.
import fs from 'node:fs';
import path from 'node:path';
import { EXTENSION } from './browser.mjs';
import { Workbench } from './workbench.mjs';

const ROOT = path.join(EXTENSION, '..', '..');
const OUT = path.join(ROOT, 'target', 'screenshots');
const PLAIN = { 'breadcrumbs.enabled': false, 'editor.hover.above': false, 'workbench.activityBar.location': 'hidden' };
const viewport = { width: 1680, height: 1040 };
const files = {
  'relax.m': fs.readFileSync(path.join(ROOT, 'examples', 'relax.m'), 'utf8'),
  'settle.m': `function x = settle(A, b)
%#matile args rand(64, 64) / 100, rand(64, 1)
x = zeros(64, 1);
change = 1;
while change > 1e-8
    y = A * x + b;
    change = norm(y - x);
    x = y;
end
end
`,
  'trend.m': `function c = trend()
t = linspace(0, 1, 50)';
y = 3 * t + randn(50, 1);
A = [ones(50, 1), t, t.^2];
G = A' * A;
b = A * y;
c = G \\ b;
end
`,
};

for (const [shade, theme] of Object.entries({ dark: 'Dark Modern', light: 'Light Modern', contrast: 'Default High Contrast' })) {
  const settings = { ...PLAIN, 'workbench.colorTheme': theme };
  const bench = await Workbench.start(files, { settings, browser: { viewport } });
  const { page, tiles } = bench;
  const shoot = (name) => page.screenshot({ path: path.join(OUT, `${name}-${shade}.png`), animations: 'disabled' });
  try {
    await bench.pick('relax.m');
    await bench.pick('>View: Toggle Primary Side Bar Visibility');
    await bench.clickLens('relax.m', 0, 'Schedule of line');
    await tiles.locator('#count0').waitFor();
    await shoot('estimate');
    await tiles.locator('#run').click();
    await bench.sees(tiles.locator('.figures'), /Measured\s+[\d,]+/);
    await bench.figure('relax.m', /% · \d/);
    await bench.goTo('relax.m', 1, 1);
    await bench.pick('>View: New Editor Group Below');
    await bench.pick('trend.m');
    await bench.sees(bench.editor('trend.m'), 'G: 3×3');
    await bench.goTo('trend.m', 6, 7);
    await bench.hover('cannot multiply');
    await shoot('tiles');
    await bench.pick('>View: Close Editor');

    await tiles.locator('#optimise').click();
    await bench.sees(tiles.locator('main'), /generation 2, searching/);
    await shoot('search');
    await bench.clickUntil(page.locator('.notifications-toasts').getByText('Cancel'), tiles.getByText(/\d generations: /));

    await page.locator('.statusbar').getByText('Raw · 16 tiles').click();
    await bench.choice('Raw · 64 tiles').waitFor();
    await shoot('target');
    await bench.choice('Raw · 64 tiles').click();
    await bench.sees(tiles.locator('h1'), '8×8');
    await page.setViewportSize({ width: 800, height: 1040 });
    await tiles.locator('#mesh').scrollIntoViewIfNeeded();
    await shoot('tiles-64');
    await page.setViewportSize(viewport);

    await bench.goTo('relax.m', 1, 1);
    await bench.pick('settle.m');
    await bench.clickLens('settle.m', 0, 'cycles, on a guess');
    await bench.goTo('settle.m', 6, 19);
    await bench.hover('at work');
    await shoot('guess');
    await page.keyboard.press('Escape');
    await page.keyboard.type(')');
    await tiles.locator('#problem').waitFor();
    await shoot('error');
    await bench.pick('>File: Revert File');
    await bench.pick('relax.m');

    for (const [title, name] of [['PCODE', '.pcode'], ['TDF', '.tdf'], ['Assembly', '.S']]) {
      await bench.goTo('relax.m', 9, 9);
      await bench.pick(`>matile: Show ${title}`);
      await bench.sees(bench.editor(name), ' 9: ');
      // Until its grammar has loaded, all of a text has the first colour.
      await bench.editor(name).locator('.view-line span span:not(.mtk1)').first().waitFor();
      await shoot(title.toLowerCase());
    }
    await bench.pick('>View: Close All Editors');
    await bench.pick('>Welcome: Open Walkthrough...');
    await bench.choice('Get started with matile').click();
    await bench.sees(tiles.locator('body'), 'underlined');
    await shoot('walkthrough');
  } catch (cause) {
    await shoot('failure');
    throw cause;
  } finally {
    await bench.stop();
  }
}
fs.copyFileSync(path.join(OUT, 'tiles-dark.png'), path.join(ROOT, 'docs', 'editor.png'));
