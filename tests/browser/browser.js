// Opens a flame graph in the Chromium on PATH, or in $CHROMIUM.
'use strict';
const {execSync} = require('node:child_process');
const {pathToFileURL} = require('node:url');
const {chromium} = require('playwright-core');

exports.launch = () => chromium.launch({
    executablePath: process.env.CHROMIUM || execSync('command -v chromium').toString().trim(),
    args: ['--disable-gpu', '--disable-quic'],
});

// The page's `trouble` lists errors, dialogs, and requests for anything but the page itself.
exports.open = async (browser, path, options = {}, hash = '') => {
    const page = await browser.newPage({viewport: {width: 1280, height: 720}, offline: true, ...options});
    const url = pathToFileURL(path).href;
    page.trouble = [];
    page.on('pageerror', (error) => page.trouble.push(error.message));
    page.on('console', (message) => message.type() === 'error' && page.trouble.push(message.text()));
    page.on('dialog', (dialog) => page.trouble.push(dialog.message()) && dialog.dismiss());
    page.on('request', (request) => request.url().split('#')[0] !== url && page.trouble.push(request.url()));
    await page.goto(url + hash);
    await page.waitForSelector('body[data-drawn-after]');
    return page;
};
