// Run by tests/e2e/once/flame.bats, in a folder that holds the pages, and the folded stacks to check them against.
'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const {after, before, test} = require('node:test');
const {launch, open} = require('./browser');

const ROW = 18;
const THREAD = 'a-thread-with-a-long-name';
let browser;
before(async () => { browser = await launch(); });
after(() => browser.close());

const folded = (file) => fs.readFileSync(file, 'utf8').trim().split('\n');
const samples = (text, file = 'chain.folded') =>
    folded(file).filter((line) => line.includes(text)).reduce((sum, line) => sum + Number(line.split(' ').pop()), 0);
const percent = (part, whole) => `${(100 * part / whole).toFixed(2)}%`;
const status = (page) => page.textContent('#status');

function check(name, file, body, options) {
    test(name, async () => {
        const page = await open(browser, file, options);
        await body(page);
        assert.deepEqual(page.trouble, []);
        await page.close();
    });
}

async function chooseThread(page, name) {
    const texts = await page.locator('#thread option').allTextContents();
    await page.selectOption('#thread', {index: texts.findIndex((text) => text.startsWith(`${name} (`))});
    await page.focus('#view');
}

// Follows the widest frames down with the keyboard, and returns the row.
async function descendTo(page, name) {
    for (let row = 1; row < 35; row++) {
        await page.keyboard.press('ArrowDown');
        if ((await status(page)).startsWith(`${name} ·`))
            return row;
    }
    throw new Error(`${name} not found; ended at ${await status(page)}`);
}

const pixel = (page, x, row) => page.evaluate(([left, top]) => {
    const rgb = document.getElementById('graph').getContext('2d').getImageData(left, top, 1, 1).data.slice(0, 3);
    return `#${[...rgb].map((value) => value.toString(16).padStart(2, '0')).join('')}`;
}, [x, row * ROW + ROW / 2]);
const colour = (page, name) =>
    page.evaluate((key) => getComputedStyle(document.documentElement).getPropertyValue(`--${key}`), name);

check('the total agrees with fold, and the legend has the six kinds', 'chain.html', async (page) => {
    assert.match(await status(page), new RegExp(`^all · ${samples('').toLocaleString('en')} samples, 100.00%`));
    assert.deepEqual(await page.locator('#legend li').allTextContents(),
                     ['Compiled Java', 'Inlined', 'Interpreted', 'JVM', 'Native', 'Kernel']);
});

check('a chosen thread shows its frames in their colours, with lines on hover', 'chain.html', async (page) => {
    await chooseThread(page, THREAD);
    const row = await descendTo(page, 'Chain.third');
    await page.keyboard.press('Enter');
    assert.equal(await pixel(page, 600, row), await colour(page, 'inlined'));
    await page.hover('#graph', {position: {x: 600, y: row * ROW + 5}});
    const tip = await page.locator('#tip div').allTextContents();
    const count = samples(`${THREAD};`);
    assert.equal(tip[0], 'Chain.third');
    const [, shown, share] = tip[1].match(/^(\d+) samples, ([\d.]+%)/);
    assert.ok(shown > count / 2 && share === percent(shown, count), tip[1]);
    assert.deepEqual(tip.slice(2), ['Inlined', `Chain.java:${process.env.THIRD_LINE}`]);
    await page.keyboard.press('Escape');
    assert.equal(await pixel(page, 600, row - 3), await colour(page, 'compiled'));
});

check('a click zooms, and Reset zooms out', 'chain.html', async (page) => {
    // Row 2 is the C library's start of a thread, whose name depends on its debug symbols.
    const row = 3;
    for (const key of ['ArrowDown', 'ArrowDown', 'Enter'])
        await page.keyboard.press(key);
    const textAt = async (x) => {
        await page.hover('#graph', {position: {x, y: row * ROW + 5}});
        return page.textContent('#tip div');
    };
    const [left, right] = [await textAt(5), await textAt(900)];
    assert.notEqual(left, right);
    await page.click('#graph', {position: {x: 5, y: row * ROW + 5}});
    assert.equal(await textAt(900), left);
    await page.click('#reset');
    assert.equal(await textAt(900), right);
    assert.ok(await page.isDisabled('#reset'));
});

check('search gives the matched share, as text or as a regular expression', 'chain.html', async (page) => {
    await page.keyboard.press('/');
    await page.keyboard.type('chain.SECOND');
    assert.equal(await page.textContent('#matched'), `${percent(samples('Chain.second'), samples(''))} matched`);
    await page.fill('#search', '^Chain\\.(second|nothing)$');
    assert.equal(await page.textContent('#matched'), `${percent(samples('Chain.second'), samples(''))} matched`);
    await page.fill('#search', 'Chain$$Lambda');
    assert.equal(await page.textContent('#matched'), `${percent(samples('Chain$$Lambda'), samples(''))} matched`);
    await page.fill('#search', '^java$');
    assert.equal(await pixel(page, 600, 1), await colour(page, 'match'));
    await page.fill('#search', '((');
    assert.equal(await page.textContent('#matched'), '0.00% matched');
    await page.keyboard.press('Escape');
    assert.equal(await page.textContent('#matched'), '');
});

check('the callers view starts at the leaves', 'chain.html', async (page) => {
    await page.keyboard.press('i');
    assert.equal(await descendTo(page, 'Chain.third'), 1);
    assert.match(await status(page),
                 new RegExp(` ${samples('Chain.third_[i] ') + samples('Chain.third_[j] ')} samples`));
    assert.equal(await descendTo(page, 'Chain.outer'), 3);
    await page.keyboard.press('ArrowUp');
    assert.match(await status(page), /^Chain\.first ·/);
});

check('the theme follows the system, and can be switched', 'chain.html', async (page) => {
    const dark = await pixel(page, 600, 0);
    await page.keyboard.press('t');
    assert.ok(dark < '#800000' && await pixel(page, 600, 0) > '#800000');
}, {colorScheme: 'dark'});

check('names stay text', 'hostile.html', async (page) => {
    await chooseThread(page, '</script><!--;\ufffd\ufffd 12');
    const row = await descendTo(page, '<img src=x onerror=alert(1)>.two\ufffdlines "&\\ 7');
    await page.keyboard.press('Enter');
    await page.hover('#graph', {position: {x: 600, y: row * ROW + 5}});
    assert.match(await page.textContent('#tip'), /^<img src=x/);
    assert.equal(await page.locator('img').count(), 0);
    assert.equal(await page.textContent('h1'), '<b>hostile.data');
});

check('a difference is red where the share grew, and grey against itself', 'difference.html', async (page) => {
    await chooseThread(page, THREAD);
    const row = await descendTo(page, 'Chain.outer');
    assert.match(await status(page), /\+\d+\.\d\d points from 0\.00% in the base/);
    await page.keyboard.press('Enter');
    assert.equal(await pixel(page, 600, row), await colour(page, 'more'));
    const same = await open(browser, 'same.html');
    assert.equal(await pixel(same, 600, 2), await colour(same, 'mark'));
});

check('a page with no samples says so', 'empty.html',
      async (page) => assert.equal(await status(page), 'There are no samples.'));
