// Prints the milliseconds from opening a flame graph to its first drawing. Usage: draw-time.js PAGE [SCREENSHOT]
'use strict';
const {launch, open} = require('../tests/browser/browser');

(async () => {
    const browser = await launch();
    const page = await open(browser, process.argv[2]);
    console.log(await page.getAttribute('body', 'data-drawn-after'));
    if (process.argv[3])
        await page.screenshot({path: process.argv[3]});
    await browser.close();
})();
