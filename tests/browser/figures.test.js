// The page's figures against those of "perf-jvm report". tests/e2e/once/page.bats runs it beside a recording of
// Explored.
'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const {assertTable, cellsOf, check, chooseThreads, percent, pixelsOf, report, shownSamples, status} =
    require('./checking');

const totalOf = (name, ...flags) => report(...flags).rows.find((row) => row.name === name).total;
const chooseMethod = (page, name) => page.locator('#methods button.row').filter({hasText: name}).first().click();

async function typeRange(page, name, from, until) {
    await page.fill(`#${name}-from`, from);
    await page.fill(`#${name}-until`, until);
    await page.keyboard.press('Enter');
}

/** --time includes its end, and a range of the page does not. */
async function chosenTime(page, name) {
    const [from, until] = await Promise.all(['from', 'until'].map((end) => page.inputValue(`#${name}-${end}`)));
    return `--time=+${from},+${Math.round(until * 1e3) * 1e6 - 1}ns`;
}

async function drag(page, id, from, to) {
    const {x, y, width, height} = await page.locator(`#${id}`).boundingBox();
    await page.mouse.move(x + from[0] * width, y + from[1] * height);
    await page.mouse.down();
    await page.mouse.move(x + to[0] * width, y + to[1] * height, {steps: 3});
    await page.mouse.up();
}

check('every event is there, in its unit, with and without the code that is not Java', 'flame.html', async (page) => {
    const events = await page.locator('#events button').allTextContents();
    assert.deepEqual(events.slice(1).sort(), ['alloc', 'live', 'lock', 'lock-holder', 'wall']);
    for (const [event, unit] of [[events[0], /^[\d,]+ samples of /], ['wall', /^[\d.]+ s of wall in /],
                                 ['alloc', /^[\d.]+ [MG]B of alloc/]]) {
        await page.getByRole('button', {name: event, exact: true}).click();
        assert.match(await page.textContent('#summary'), unit);
        await assertTable(page, 'methods', report('--event', event));
        await page.click('#java');
        await assertTable(page, 'methods', report('--event', event, '--java-only'));
        await page.click('#java');
    }
});

check('the table is on the first screen, hottest first, and sorts by each column', 'flame.html', async (page) => {
    const first = page.locator('#methods button.row').first();
    assert.equal(await first.textContent(), 'Explored.burn');
    assert.ok((await first.boundingBox()).y < 300);
    await page.getByRole('button', {name: 'Total'}).click();
    const totals = (await cellsOf(page, 'methods')).map((cells) => parseFloat(cells[2]));
    assert.deepEqual(totals, [...totals].sort((a, b) => b - a));
    await page.getByRole('button', {name: 'Method', exact: true}).click();
    await page.getByRole('button', {name: /^Method/}).click();
    const names = (await cellsOf(page, 'methods')).map(([name]) => name);
    assert.deepEqual(names, [...names].sort().reverse());
});

check('a method in the middle of stacks, and a recursive one, have their callers and callees', 'flame.html',
      async (page) => {
          for (const name of ['Explored.burn', 'Explored.deep', 'Explored.work']) {
              await page.fill('#search', name);
              await chooseMethod(page, name);
              await assertTable(page, 'callers-table', report('--callers', name));
              await assertTable(page, 'callees-table', report('--callees', name));
              await page.getByRole('button', {name: 'Graph callers'}).click();
              assert.ok((await status(page)).startsWith(percent(totalOf(name), report().total)), await status(page));
              await page.getByRole('button', {name: 'All methods'}).click();
          }
      });

check('a method has its lines, and with --source-path their source, of which the page tells', 'sources.html',
      async (page) => {
          const source = fs.readFileSync(`${process.env.SOURCES}/Explored.java`, 'utf8').split('\n');
          const number = source.findIndex((line) => line.includes('@early')) + 1;
          assert.match(await page.textContent('#notes'), /holds source code/);
          await page.fill('#search', 'Explored.early');
          await chooseMethod(page, 'Explored.early');
          const cells = await page.locator('.lines tr', {hasText: '@early'}).locator('td').allTextContents();
          assert.equal(cells[1].split(' ')[1], String(totalOf(`Explored.early:${number}`, '--by', 'line')));
          assert.equal(cells[2], `${number} ${source[number - 1]}`);
      });

check('without that flag the page holds no source', 'flame.html', async (page) => {
    await chooseMethod(page, 'Explored.burn');
    assert.deepEqual([...new Set(await page.locator('.lines code').allTextContents())], ['']);
    assert.doesNotMatch(await page.textContent('#notes'), /source/);
});

check('a range, dragged on either chart, typed or chosen with keys, holds for every view', 'flame.html',
      async (page) => {
          const choices = [
              () => drag(page, 'timeline', [0.7, 0.3], [0.3, 0.3]), () => drag(page, 'heat', [0.3, 0.1], [0.55, 0.6]),
              () => typeRange(page, 'time', ' 1,25', '2.5 s'), () => page.press('#timeline', 'ArrowDown'),
              () => page.press('#heat', 'ArrowRight')
          ];
          const seen = new Set();
          for (const choose of choices) {
              await choose();
              const time = await chosenTime(page, 'time');
              const expected = report(time);
              seen.add(time);
              assert.equal(await shownSamples(page), expected.total);
              assert.equal(await status(page), `100.00% (${expected.total.toLocaleString('en')} samples) all`);
              await assertTable(page, 'methods', expected);
          }
          assert.equal(seen.size, choices.length);
      });

check('the timeline has the collector\'s pauses, and the clock times that --time takes', 'flame.html', async (page) => {
    assert.ok(await pixelsOf(page, 'timeline', 'pause'));
    await typeRange(page, 'time', '1', '3');
    const [from, until] = (await page.textContent('#chips')).match(/[\d:.]{12}/g);
    assert.ok(Math.abs(report(`--time=${from},${until}`).total - await shownSamples(page)) <= 8);
    const inSeconds = await chosenTime(page, 'time');
    await typeRange(page, 'time', '0', '2');
    await typeRange(page, 'time', from, until);
    assert.equal(await chosenTime(page, 'time'), inSeconds);
}, {timezoneId: 'America/Lima'});

check('a search shows when its matches ran: a spike in each second is one band of the heat map', 'flame.html',
      async (page) => {
          assert.equal(await pixelsOf(page, 'timeline', 'match'), 0);
          await page.fill('#search', 'Explored.spike');
          assert.ok(await pixelsOf(page, 'timeline', 'match'));
          const share = await page.$eval('#heat', (canvas) => {
              const rows = Array.from({length: canvas.height - 17},
                                      (_, y) => canvas.getContext('2d').getImageData(40, y, canvas.width - 40, 1).data);
              return rows.filter((row) => row.some((red, i) => i % 4 === 0 && red - row[i + 1] > 60)).length /
                     rows.length;
          });
          assert.ok(share >= 0.08 && share <= 0.5, String(share));
      });

check('a second range is compared with the first, in amounts, and what vanished is listed', 'flame.html',
      async (page) => {
          await page.click('#java');
          await drag(page, 'timeline', [0.75, 0.3], [0.99, 0.3]);
          await page.click('#compare');
          await drag(page, 'timeline', [0.01, 0.3], [0.4, 0.3]);
          const [now, before] = [await chosenTime(page, 'time'), await chosenTime(page, 'before')];
          const cells = new Map((await cellsOf(page, 'methods')).map(([name, , total]) => [name, total]));
          const [early, late] = [totalOf('Explored.early', before), totalOf('Explored.late', now)];
          assert.equal(cells.get('Explored.early'), `−${early} ${early} → gone`);
          assert.equal(cells.get('Explored.late'), `+${late} 0 → ${late}`);
          const totals = (await page.textContent('#summary')).match(/[\d,]+(?= samples of \S+ in [\d.]+ m?s)/g);
          assert.deepEqual(totals, [now, before].map((time) => report(time).total.toLocaleString('en')));
          assert.ok(await pixelsOf(page, 'graph', 'more') && await pixelsOf(page, 'graph', 'less'));
      });

check('with --base the changes are those of report, in its order', 'difference.html', async (page) => {
    const {rows} = report('--base', '<b>hostile.data', '--weight', 'samples');
    const cells = await cellsOf(page, 'methods');
    const whole = (count) => Math.round(count).toLocaleString('en');
    assert.deepEqual(cells.map(([name]) => name).sort(), rows.map((row) => row.name).sort());
    assert.equal(cells[0][0], rows[0].name);
    for (const row of rows.slice(0, 20)) {
        const sides = cells.find(([name]) => name === row.name)[2].replace(/^\S+ /, '');
        assert.equal(sides, `${whole(row.base_total)} → ${row.total ? whole(row.total) : 'gone'}`);
    }
    assert.match(await page.textContent('#summary'),
                 /in [\d.]+ s; before \(<b>hostile.data\), .* in [\d.]+ m?s; change \+/);
});

check('against itself nothing has changed', 'same.html', async (page) => {
    assert.match(await page.textContent('#summary'), /^[\d.]+ m?s of .*; change 0$/);
    assert.equal(await pixelsOf(page, 'graph', 'more') + await pixelsOf(page, 'graph', 'less'), 0);
});

check('a pool is one choice, several threads can be chosen, and every total follows', 'flame.html', async (page) => {
    await chooseThreads(page, 'worker-*');
    await assertTable(page, 'methods', report('--thread', 'worker-*'));
    await chooseThreads(page, 'worker-2');
    await assertTable(page, 'methods', report('--thread', 'worker-[13]'));
    await chooseThreads(page, 'main');
    assert.equal(await shownSamples(page), report('--thread', 'worker-[13]').total + report('--thread', 'main').total);
    assert.equal(await page.textContent('#thread-choice'), '3 threads');
});

check('one control hides idle threads, and leaves the waits of those that work', 'flame.html', async (page) => {
    const amounts = async () =>
        new Map((await cellsOf(page, 'methods')).map(([name, , total]) => [name, total.replace(/^\S+ /, '')]));
    await page.getByRole('button', {name: 'wall', exact: true}).click();
    const all = await amounts();
    await page.click('#idle');
    const busy = await amounts();
    for (const name of ['java.util.concurrent.ThreadPoolExecutor.getTask',
                        'java.lang.ref.Reference.waitForReferencePendingList'])
        assert.ok(parseFloat(all.get(name)) > 1 && (!busy.has(name) || /[µm]s$/.test(busy.get(name))), name);
    assert.equal(busy.get('Explored.work'), all.get('Explored.work'));
});

check('stacks are kept and dropped by a frame, as by --include and --exclude', 'flame.html', async (page) => {
    for (const [name, action] of [['Explored.work', 'Keep'], ['Explored.deep', 'Drop']]) {
        await page.fill('#search', name);
        await chooseMethod(page, name);
        await page.locator('#tables').getByRole('button', {name: action}).click();
        if (action === 'Keep')
            await page.getByRole('button', {name: 'All methods'}).click();
    }
    await page.fill('#search', '');
    await assertTable(page, 'methods', report('--include', 'Explored.work', '--exclude', 'Explored.deep'));
    await page.getByRole('button', {name: 'Remove: With Explored.work'}).click();
    assert.equal(await shownSamples(page), report('--exclude', 'Explored.deep').total);
});

check('the flags of flame hold, and the page names them, its command and its warnings', 'flags.html', async (page) => {
    await assertTable(page, 'methods', report('--event', 'alloc', '--thread', 'worker-*', '--lines', '--signatures'));
    assert.match(await page.textContent('#notes'), /warnings? · made with --thread 'worker-\*' --exclude nothing$/);
    await page.click('#about summary');
    const facts = await page.innerText('#facts');
    assert.match(facts, /Explored \(\d+\)/);
    assert.match(facts, /perf-jvm flame -o flags.html --event alloc --by-thread /);
    assert.match(facts, /Warning\s+.*nothing/);
});
