// Search, the graph, the address and the keyboard. tests/e2e/once/page.bats runs it beside a recording of Explored.
'use strict';
const assert = require('node:assert/strict');
const {
    ROW,
    cellsOf,
    check,
    chooseThreads,
    descendTo,
    openPage,
    percent,
    pixelsOf,
    report,
    selectedName,
    status,
    stepBack
} = require('./checking');

const matched = (page) => page.textContent('#matched');
const shareOf = (...globs) => percent(report(...globs.flatMap((glob) => ['--include', glob])).total, report().total);
const viewOf = (page) =>
    page.evaluate(() => [...['summary', 'status', 'matched', 'chips', 'thread-choice', 'tables'].map(
                             (id) => document.getElementById(id).textContent),
                         document.getElementById('view').scrollTop, document.getElementById('graph').toDataURL()]);

check('a search is for text, unless an expression is asked for', 'flame.html', async (page) => {
    await page.keyboard.press('/');
    await page.keyboard.type(' explored.SPIKE');
    assert.equal(await matched(page), `${shareOf('Explored.spike')} matched`);
    await page.fill('#search', '$');
    assert.equal(await matched(page), `${shareOf('*$*')} matched`);
    await page.fill('#search', '[Explored]');
    assert.equal(await matched(page), 'No match');
    await page.fill('#search', '^Explored\\.(early|late)$');
    assert.match(await matched(page), /^No match. For an expression/);
    await page.click('#regex');
    assert.equal(await matched(page), `${shareOf('Explored.early', 'Explored.late')} matched`);
    await page.fill('#search', '(early|late');
    assert.match(await matched(page), /^Cannot use that expression: /);
    // A backtracking matcher would not return from this one.
    await page.fill('#search', '^(\\w+\\.?)+spike$');
    assert.equal(await matched(page), `${shareOf('Explored.spike')} matched`);
});

check('it steps through the matches from the widest, and gives their share of the zoom', 'flame.html', async (page) => {
    await page.fill('#search', 'Explored.burn');
    const counts = [];
    for (let i = 1; i <= 4; i++) {
        await page.keyboard.press('Enter');
        assert.equal(await selectedName(page), 'Explored.burn');
        counts.push(Number(/\(([\d,]+) /.exec(await status(page))[1].replace(',', '')));
    }
    assert.deepEqual(counts, [...counts].sort((a, b) => b - a));
    assert.ok(counts[0] > counts[3]);
    await page.fill('#search', 'Explored.work');
    await page.keyboard.press('Enter');
    await page.press('#view', 'Enter');
    await page.fill('#search', 'Explored.early');
    const ofZoom = parseFloat(/([\d.]+)% of the zoom/.exec(await matched(page))[1]);
    assert.ok((await matched(page)).startsWith(`${shareOf('Explored.early')} matched`));
    assert.ok(Math.abs(ofZoom - 100 * report('--include', 'Explored.early').total /
                                    report('--include', 'Explored.work').total) < 1);
});

check('a bar that hides matches too narrow to draw is marked', 'flame.html', async (page) => {
    const rare = report().rows.find((row) => row.total === 1 && row.self === 1 && row.name.length > 25);
    assert.equal(await pixelsOf(page, 'graph', 'match'), 0);
    await page.fill('#search', rare.name);
    assert.ok(await pixelsOf(page, 'graph', 'match'));
    await page.keyboard.press('Enter');
    assert.ok((await selectedName(page)).toLowerCase().includes(rare.name.toLowerCase()));
}, {viewport: {width: 1000, height: 720}});

check('a click zooms, the tip tells compilers and lines apart, and the legend has the colours', 'flame.html',
      async (page) => {
          await chooseThreads(page, 'main');
          await page.click('#java');
          const row = await descendTo(page, 'Explored.burn');
          await page.click('#graph', {position: {x: 300, y: row * ROW + 5}});
          assert.ok(await page.isEnabled('#reset'));
          await page.hover('#graph', {position: {x: 310, y: row * ROW + 5}});
          const tip = await page.locator('#tip div').allTextContents();
          assert.equal(tip[0], 'Explored.burn');
          assert.match(tip[2], /^C2/);
          assert.match(tip[3], /^Explored.java:\d+/);
          assert.ok(await pixelsOf(page, 'graph', 'c2') > 100 * ROW);
          const legend = await page.locator('#legend li').allTextContents();
          assert.deepEqual(['C2', 'C1', 'Interpreted', 'JVM', 'Native', 'Kernel', 'Not code'].filter(
                               (kind) => !legend.includes(kind)),
                           []);
          await page.click('#reset');
          assert.equal(await selectedName(page), 'all');
      });

check('the callers view starts at the leaves', 'flame.html', async (page) => {
    await page.keyboard.press('i');
    assert.equal(await descendTo(page, 'Explored.burn'), 1);
    const {rows, total} = report();
    assert.ok((await status(page)).startsWith(percent(rows[0].self, total)));
});

check('reload and a sent link restore the view, and Esc and Back undo one step each', 'flame.html', async (page) => {
    const steps = [
        () => page.getByRole('button', {name: 'wall', exact: true}).click(), () => page.click('#java'),
        () => chooseThreads(page, 'worker-*'), () => page.press('#timeline', 'ArrowDown'),
        () => page.fill('#search', 'deep'), () => page.click('#methods button.row'), () => page.click('#callers')
    ];
    const views = [];
    for (const step of steps) {
        views.push(await viewOf(page));
        await step();
    }
    const last = await viewOf(page);
    const sent = await openPage('flame.html', {}, new URL(page.url()).hash);
    assert.deepEqual(await viewOf(sent), last);
    await page.reload();
    await page.waitForSelector('body[data-drawn-after]');
    assert.deepEqual(await viewOf(page), last);
    while (views.length) {
        await stepBack(page, views.length % 2 ? undefined : () => page.goBack());
        assert.deepEqual(await viewOf(page), views.pop(), `${views.length} steps left`);
    }
});

check('Esc after a zoom deep in a stack shows the view before', 'flame.html', async (page) => {
    await page.fill('#search', 'Explored.deep');
    await page.keyboard.press('Enter');
    await page.fill('#search', '');
    await descendTo(page, 'Explored.burn');
    const before = await viewOf(page);
    assert.ok(before.at(-2) > 30 * ROW);
    await page.keyboard.press('Enter');
    assert.notDeepEqual(await viewOf(page), before);
    await stepBack(page);
    assert.deepEqual(await viewOf(page), before);
});

check('an address that is damaged, or is of another recording, shows what there is', 'flame.html', async () => {
    const page =
        await openPage('flame.html', {},
                       '#event=no&zoom=9999999.x&at=-1&time=b-a&threads=%&method=<b>&from=no&match=7&sort=z&keep=no');
    assert.deepEqual(page.trouble, []);
    assert.match(await page.textContent('#tables'), /<b>It is in none of the chosen samples/);
});

check('Tab reaches every control, and the keys alone choose a method and filter by it', 'flame.html', async (page) => {
    const reached = new Set();
    for (let i = 0; i < 45; i++) {
        await page.keyboard.press('Tab');
        reached.add(await page.evaluate(() => document.activeElement.id || document.activeElement.className));
    }
    assert.deepEqual(
        [
            'theme', 'thread-choice', 'java', 'callers', 'search', 'regex', 'timeline', 'heat', 'time-from', 'compare',
            'view', 'row'
        ].filter((id) => !reached.has(id)),
        []);
    await page.focus('#methods button.row');
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    assert.equal(await page.textContent('#tables h2'), report().rows[1].name);
    await descendTo(page, 'Explored.work');
    await page.keyboard.press('d');
    assert.match(await page.textContent('#chips'), /^Without Explored.work/);
});

check('at 400 px nothing sticks out, and the graph, the charts and the table work', 'flame.html', async (page) => {
    for (const step of [() => page.click('#methods button.row'), () => page.click('#compare'),
                       () => page.click('#thread-choice')]) {
        await step();
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
    }
    for (const id of ['timeline', 'heat', 'graph', 'tables']) {
        const {width, height} = await page.locator(`#${id}`).boundingBox();
        assert.ok(width > 340 && height > 50, id);
    }
}, {viewport: {width: 400, height: 800}});

check('the theme follows the system, and can be switched', 'flame.html', async (page) => {
    const background = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)));
    assert.ok(await background() < 64 && await pixelsOf(page, 'graph', 'mark'));
    await page.keyboard.press('t');
    assert.ok(await background() > 192 && await pixelsOf(page, 'graph', 'mark'));
}, {colorScheme: 'dark'});

check('names stay text', 'hostile.html', async (page) => {
    const name = '<img src=x onerror=alert(1)>.two\ufffdlines "&\\ 7';
    await chooseThreads(page, '</script><!--;\ufffd\ufffd 12');
    assert.ok((await cellsOf(page, 'methods')).some(([each]) => each === name));
    const row = await descendTo(page, name);
    await page.hover('#graph', {position: {x: 400, y: row * ROW + 5}});
    assert.equal(await page.textContent('#tip div'), name);
    await page.keyboard.press('m');
    await page.keyboard.press('k');
    assert.equal(await page.textContent('#chips'), `With ${name}×`);
    assert.equal(await page.textContent('#tables h2'), name);
    assert.equal(await page.locator('img').count(), 0);
    assert.equal(await page.textContent('h1'), '<b>hostile.data');
});

check('a page with no samples says so', 'empty.html', async (page) => {
    assert.equal(await status(page), 'There are no samples.');
    for (const key of ['ArrowDown', 'Enter', 'i', 'n', 'Escape'])
        await page.keyboard.press(key);
    await page.click('#timeline');
});

check('Enter zooms after a click on a button, and the tip follows the wheel', 'flame.html', async (page) => {
    await page.click('#theme');
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    assert.equal(await page.getAttribute('html', 'data-theme'), 'dark');
    assert.ok(await page.isEnabled('#reset'));
    await chooseThreads(page, 'worker-*');
    await page.click('#java');
    await page.fill('#search', 'Explored.deep');
    await page.keyboard.press('Enter');
    await page.press('#view', 'Enter');
    await page.hover('#graph', {position: {x: 300, y: 5}});
    assert.equal(await page.textContent('#tip div'), 'all');
    await page.mouse.wheel(0, 15 * ROW);
    await page.locator('#tip div', {hasText: 'Explored.deep'}).waitFor();
});
