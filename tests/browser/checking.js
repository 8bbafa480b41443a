// What the page's tests share: one browser, and the figures of "perf-jvm report" and of the page in one form.
'use strict';
const assert = require('node:assert/strict');
const {execFileSync} = require('node:child_process');
const {after, before, test} = require('node:test');
const {launch, open} = require('./browser');

const ROW = 18;
let browser;
before(async () => { browser = await launch(); });
after(() => browser.close());

const perfJvm = (...words) => execFileSync(process.env.TOOL, words, {stdio: 'pipe', maxBuffer: 1 << 28}).toString();
const report = (...flags) => JSON.parse(perfJvm('report', '-n', '0', '--format', 'json', ...flags));
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
const openPage = (file, options, hash) => open(browser, file, options, hash);

function check(name, file, body, options) {
    test(name, async () => {
        const page = await openPage(file, options);
        page.setDefaultTimeout(15000);
        await body(page);
        assert.deepEqual(page.trouble, []);
        await page.close();
    });
}

/** Every row of a table, as [name, self's cell, total's cell]. */
async function cellsOf(page, id) {
    await page.evaluate((selector) => {
        for (const more = document.querySelector(selector); more && !more.hidden;)
            more.click();
    }, `#${id} + .rest`);
    return page.$$eval(`#${id} tbody tr`, (rows) => rows.map(({cells}) => [2, 0, 1].map((i) => cells[i].textContent)));
}

/** The table has the report's rows and no others, with the same shares and, for samples, the same counts. */
async function assertTable(page, id, {rows, total, unit}) {
    const figure = (count) => `${percent(count, total)}${unit === 'samples' ? ` ${count.toLocaleString('en')}` : ''}`;
    const cut = (cell) => unit === 'samples' ? cell : cell.split(' ')[0];
    const shown = (await cellsOf(page, id)).map(([name, ...cells]) => [name, ...cells.map(cut)]);
    assert.ok(rows.length);
    const text = (table) => table.map((cells) => cells.join(' | ')).sort().join('\n');
    assert.equal(text(shown), text(rows.map((row) => [row.name, figure(row.self), figure(row.total)])));
}

const shownSamples = async (page) => parseInt((await page.textContent('#summary')).replaceAll(',', ''));
const status = (page) => page.textContent('#status');
const selectedName = async (page) => (await status(page)).replace(/^.*?\)(, \S+ of the zoom)? /, '');

/** Follows the widest frames down with the keyboard, and returns how many steps that took. */
async function descendTo(page, name) {
    await page.focus('#view');
    for (let row = 1; row < 120; row++) {
        await page.keyboard.press('ArrowDown');
        if (await selectedName(page) === name)
            return row;
    }
    throw new Error(`${name} not found; ended at ${await status(page)}`);
}

const colour = (page, name) =>
    page.evaluate((key) => getComputedStyle(document.documentElement).getPropertyValue(`--${key}`), name);

/** How many of a canvas's pixels have the style sheet's colour of this name. */
async function pixelsOf(page, id, name) {
    return page.$eval(`#${id}`, (canvas, wanted) => {
        const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        const view = new DataView(data.buffer);
        let count = 0;
        for (let at = 0; at < data.length; at += 4)
            count += view.getUint32(at) === parseInt(`${wanted.slice(1)}ff`, 16);
        return count;
    }, await colour(page, name));
}

async function chooseThreads(page, ...names) {
    await page.click('#thread-choice');
    for (const name of names) {
        await page.fill('#thread-filter', name.replace('*', ''));
        await page.locator('#thread-list label').filter({has: page.getByText(name, {exact: true})}).click();
    }
    await page.keyboard.press('Escape');
}

/** Presses Esc or Back, and waits for the view to follow. */
async function stepBack(page, step = () => page.keyboard.press('Escape')) {
    await page.evaluate(() => delete document.body.dataset.renderTime);
    await step();
    await page.waitForSelector('body[data-render-time]');
}

module.exports = {
    ROW,
    assertTable,
    cellsOf,
    check,
    chooseThreads,
    descendTo,
    openPage,
    percent,
    pixelsOf,
    report,
    selectedName,
    shownSamples,
    status,
    stepBack
};
