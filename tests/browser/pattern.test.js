// The page's own matcher against JavaScript's, on seeded random expressions.
'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const {test} = require('node:test');

const source = fs.readFileSync(`${__dirname}/../../report/page/pattern.js`);
const loading = import(`data:text/javascript;base64,${source.toString('base64')}`);

let seed = 15;
function below(count) {
    seed = seed * 48271 % 2147483647;
    return seed % count;
}

const oneOf = (choices) => choices[below(choices.length)];
const several = (most, make) => Array.from({length: below(most + 1)}, make).join('');

function expression(depth) {
    const group = () => `(${oneOf(['', '?:'])}${expression(depth - 1)}|${expression(depth - 1)})`;
    const atom = () =>
        depth && !below(3) ? group() : oneOf(['a', 'B', '.', '\\.', '\\w', '\\d', '\\$', '[ab]', '[^a.]', '[0-9]']);
    return several(3, () => below(8) ? atom() + oneOf(['', '', '*', '+', '?', '{2}', '{1,}', '{0,2}', '*?'])
                                     : oneOf(['^', '$']));
}

test('it matches what RegExp matches', async () => {
    const {makeMatcher} = await loading;
    for (let i = 0; i < 3000; i++) {
        const query = expression(2);
        const matches = makeMatcher(query, true);
        for (let j = 0; j < 10; j++) {
            const text = several(6, () => oneOf([...'aAb.$1']));
            assert.equal(matches(text), new RegExp(query, 'i').test(text), `${query} on ${text}`);
        }
    }
});

test('anything else is matched or refused with a reason', async () => {
    const {makeMatcher} = await loading;
    let refused = 0;
    for (let i = 0; i < 20000; i++) {
        const query = several(8, () => oneOf([...'()[]{}|*+?\\^$a1,-=!b', '999']));
        try {
            assert.equal(typeof makeMatcher(query, true)('ab1,a'), 'boolean');
        } catch (error) {
            assert.ok(!(error instanceof TypeError || error instanceof RangeError || error.code),
                      `${query}: ${error.stack}`);
            refused++;
        }
    }
    assert.ok(refused > 1000 && refused < 19000);
});
