// Opens folded stacks in speedscope, and prints them again from the file that its Export button gives.
// Usage: node speedscope.js INDEX.HTML FOLDED
'use strict';
const fs = require('node:fs');
const {pathToFileURL} = require('node:url');
const {launch} = require('./browser');

async function importAndExport(browser, index, folded) {
    const page = await browser.newPage({offline: true});
    await page.goto(pathToFileURL(index).href);
    await page.setInputFiles('input[type=file]', folded);
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export').click()]);
    return JSON.parse(fs.readFileSync(await download.path(), 'utf8'));
}

// An event opens or closes a frame, at a running total of the counts.
function printStacks(frames, events) {
    const stack = [];
    let total = 0;
    for (const {type, frame, at} of events) {
        if (at > total)
            console.log(`${stack.join(';')} ${at - total}`);
        total = at;
        if (type === 'O')
            stack.push(frames[frame].name);
        else
            stack.pop();
    }
}

async function main(index, folded) {
    const browser = await launch();
    try {
        const {shared, profiles} = await importAndExport(browser, index, folded);
        profiles.forEach(({events}) => printStacks(shared.frames, events));
    } finally {
        await browser.close();
    }
}

main(...process.argv.slice(2));
