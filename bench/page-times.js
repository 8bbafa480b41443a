// Prints the seconds that a page takes to its first drawing, for the slowest of some ranges, and for the slowest of
// some searches. Each ends when the browser has shown the next frame. Usage: page-times.js PAGE
'use strict';
const {launch, open} = require('../tests/browser/browser');

const RANGE_KEYS = ['ArrowDown', 'ArrowRight', 'ArrowDown', 'ArrowUp'];
const SEARCHES = ['a', 'HashMap', 'Resolve.findMethod'];

function timeStep([id, text]) {
    const began = performance.now();
    const target = document.getElementById(id);
    const address = location.hash + document.getElementById('matched').textContent;
    target.value = text;
    target.dispatchEvent(id === 'search' ? new Event('input') : new KeyboardEvent('keydown', {key: text}));
    if (location.hash + document.getElementById('matched').textContent === address)
        throw new Error(`${text} changed nothing`);
    return new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now() - began))));
}

async function slowest(page, id, texts) {
    let most = 0;
    for (const text of texts)
        most = Math.max(most, await page.evaluate(timeStep, [id, text]));
    return most;
}

(async () => {
    const browser = await launch();
    const page = await open(browser, process.argv[2]);
    const drawing = await page.getAttribute('body', 'data-drawn-after');
    const search = await slowest(page, 'search', SEARCHES);
    const range = await slowest(page, 'timeline', RANGE_KEYS);
    console.log([drawing, range, search].map((time) => time / 1000).join(' '));
    await browser.close();
})();
