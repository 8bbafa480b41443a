// The page in the firefox-esr on PATH, through WebDriver BiDi, as Playwright drives only its own build of Firefox.
'use strict';
const assert = require('node:assert/strict');
const {execFileSync, execSync} = require('node:child_process');
const {test} = require('node:test');
const {pathToFileURL} = require('node:url');
const puppeteer = require('puppeteer-core');

const report = (...flags) =>
    JSON.parse(execFileSync(process.env.TOOL, ['report', '--format', 'json', ...flags], {stdio: 'pipe'}));

test('it draws, searches, shows a method and goes back', async (context) => {
    const browser = await puppeteer.launch(
        {browser: 'firefox', executablePath: execSync('command -v firefox-esr').toString().trim(), timeout: 120000});
    context.after(() => browser.close());
    const page = await browser.newPage();
    const errors = [];
    const text = (selector) => page.$eval(selector, (element) => element.textContent);
    page.on('pageerror', (error) => errors.push(error.message));
    await page.setViewport({width: 1280, height: 720});
    await page.goto(pathToFileURL('flame.html').href);
    await page.waitForSelector('body[data-drawn-after]');
    const {total} = report();
    assert.equal(await text('#status'), `100.00% (${total.toLocaleString('en')} samples) all`);
    assert.ok(await page.$eval('#graph', (canvas) => canvas.getContext('2d').getImageData(300, 5, 1, 1).data[3]));
    await page.type('#search', 'Explored.spike');
    assert.equal(await text('#matched'),
                 `${(100 * report('--include', 'Explored.spike').total / total).toFixed(2)}% matched`);
    await page.click('#methods button.row');
    assert.equal(await text('#callers-table button.row'), 'Explored.main');
    await page.keyboard.press('Escape');
    await page.waitForSelector('#methods');
    assert.deepEqual(errors, []);
});
