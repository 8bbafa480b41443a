// Prints "SELF TOTAL NAME" for each row, sorted by name, from standard input.
//   report-rows.js json [PREFIX]           from a report; with the prefix "base_", the base's columns
//   report-rows.js KEY [callers|callees METHOD]    worked out from folded stacks with threads
'use strict';

const input = require('fs').readFileSync(0, 'utf8');
const [key, view, method] = process.argv.slice(2);
const rows = new Map();

function add(name, field, count) {
    if (!rows.has(name))
        rows.set(name, {self: 0, total: 0});
    rows.get(name)[field] += count;
}

const plain = (frame) => frame.replace(/_\[[ijk]\]$/, '');
const isJava = (frame) => /_\[[ij]\]$/.test(frame) && frame.includes('.');
const parent = (name) => name.slice(0, Math.max(0, name.lastIndexOf('.')));
const NAMES = {
    method: plain,
    class: (frame) => isJava(frame) ? parent(plain(frame)) : '',
    package: (frame) => isJava(frame) ? parent(parent(plain(frame))) : '',
};

function addStack(thread, frames, count) {
    const hasEndMark = frames.length > 1 && /^\[(new |lock |sleeping|waiting|in native)/.test(frames.at(-1));
    const leaf = frames.length - (hasEndMark ? 2 : 1);
    const names = key === 'thread' ? frames.map(() => thread) : frames.map(NAMES[key]);
    const step = {callers: -1, callees: 1}[view] ?? 0;
    const counted = new Set();
    frames.forEach((frame, i) => {
        if ((view && plain(frame) !== method) || !names[i + step])
            return;
        counted.add(names[i + step]);
        if (i + Math.max(step, 0) === leaf)
            add(names[i + step], 'self', count);
    });
    counted.forEach((name) => add(name, 'total', count));
}

if (key === 'json') {
    const prefix = view ?? '';
    for (const row of JSON.parse(input).rows.filter((each) => each[prefix + 'total']))
        rows.set(row.name, {self: row[prefix + 'self'], total: row[prefix + 'total']});
} else {
    for (const [, stack, count] of input.matchAll(/^(.*) (\d+)$/gm)) {
        const [, thread, ...frames] = stack.split(';');
        addStack(thread, frames, Number(count));
    }
}
// Folding changes these two in a name.
const lines = [...rows].map(([name, row]) => [name.replaceAll(';', ':').replace(/ ([\d.]*)$/, '_$1'), row]);
for (const [name, row] of lines.sort(([a], [b]) => a < b ? -1 : 1))
    console.log(row.self, row.total, name);
