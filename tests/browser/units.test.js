// Run by tests/e2e/once/event-choice.bats, in a folder that holds the pages, with their totals in the environment.
'use strict';
const assert = require('node:assert/strict');
const {after, before, test} = require('node:test');
const {launch, open} = require('./browser');

let browser;
before(async () => { browser = await launch(); });
after(() => browser.close());

const rounded = (number) => number.toPrecision(3);
const megabytes = process.env.ALLOC / 2 ** 20;
const summaries = {
    'wall.html': `${rounded(process.env.WALL / 1e9)} s of wall`,
    'alloc.html': `${megabytes < 999.5 ? `${rounded(megabytes)} MB` : `${(megabytes / 1024).toFixed(2)} GB`} of alloc`,
    'samples.html': `${Number(process.env.SAMPLES).toLocaleString('en')} samples of wall`,
};

for (const [file, summary] of Object.entries(summaries)) {
    test(`${file} has its total in its unit`, async () => {
        const page = await open(browser, file);
        assert.equal((await page.textContent('#summary')).split(' in ')[0], summary);
        assert.deepEqual(page.trouble, []);
        await page.close();
    });
}
