// The figures that follow from the state: which samples are chosen, and what each stack and node then weighs.
import {head, numberOfText, treeOf} from './data.js';
import {findIdle} from './idle.js';
import {memo} from './memo.js';
import {makeMatcher} from './pattern.js';
import {linesOf, rangeOf, threadsOf} from './state.js';

/**
 * @typedef {import('./data.js').Tree} Tree
 * @typedef {import('./data.js').Entries} Entries
 *
 * @typedef {object} Choice Which samples count, whatever their time.
 * @property {Tree} tree
 * @property {Uint8Array} stacks 1 for each that passes.
 * @property {Uint8Array} threads Likewise.
 *
 * @typedef {object} Weights Of the chosen samples in a range of time.
 * @property {Float64Array} ofStack
 * @property {Float64Array} ofNode With all that is under it; that of node 0 is the sum.
 * @property {number} meanWeight
 * @property {number} duration
 *
 * @typedef {object} Found
 * @property {Uint8Array | null} names 1 for each text that matches; null if nothing is searched for.
 * @property {string} fault What is wrong with the expression.
 *
 * @typedef {object} Model
 * @property {Choice} choice
 * @property {Tree} tree
 * @property {Weights} now
 * @property {Weights | null} before
 * @property {boolean} isJavaOnly
 * @property {Found} found
 * @property {Uint8Array | null} hits 1 for each stack that has a match.
 */

const LONGEST_SEARCH = 1000;

/** @param {Tree} tree @param {Uint8Array} names @returns {Uint8Array} 1 for each stack with such a frame. */
function stacksWith({name, parent, depth, leaves}, names) {
    const has = new Uint8Array(name.length);
    const roots = head.roots;
    for (let node = 1; node < name.length; node++)
        has[node] = has[parent[node]] || (depth[node] > roots ? names[name[node]] : 0);
    const stacks = new Uint8Array(leaves.length);
    for (let i = 0; i < leaves.length; i++)
        stacks[i] = has[leaves[i]];
    return stacks;
}

/** @param {Tree} tree @param {string[]} texts */
function stacksWithAny(tree, texts) {
    const names = new Uint8Array(head.texts.length);
    texts.forEach((text) => names[numberOfText(text)] = 1);
    return stacksWith(tree, names);
}

const idleOf = memo(findIdle);

/** @param {Tree} tree @param {string} keep @param {string} drop @param {boolean} hidesIdle */
function passStacks(tree, keep, drop, hidesIdle) {
    const passing = new Uint8Array(tree.leaves.length).fill(1);
    /** @param {Uint8Array} has @param {number} wanted */
    const narrow = (has, wanted) => has.forEach((each, i) => passing[i] &= Number(each === wanted));
    for (const text of linesOf(keep))
        narrow(stacksWithAny(tree, [text]), 1);
    if (drop)
        narrow(stacksWithAny(tree, linesOf(drop)), 0);
    if (hidesIdle)
        narrow(idleOf(tree).stacks, 0);
    return passing;
}

/** @param {Tree} tree @param {string} text @param {boolean} hidesIdle */
function passThreads(tree, text, hidesIdle) {
    const chosen = threadsOf(text, head.threads.length / 2);
    return hidesIdle ? chosen.map((each, i) => each & ~idleOf(tree).threads[i]) : chosen;
}

/** @param {Tree} tree @param {Float64Array} ofStack */
export function sumUp({leaves, parent}, ofStack) {
    const ofNode = new Float64Array(parent.length);
    for (let i = 0; i < leaves.length; i++)
        ofNode[leaves[i]] = ofStack[i];
    for (let node = parent.length - 1; node; node--)
        ofNode[parent[node]] += ofNode[node];
    return ofNode;
}

/** @param {Choice} choice @param {number} side @param {string} rangeText @returns {Weights} */
function weigh({tree, stacks, threads}, side, rangeText) {
    const {stack, thread, time, weight, meanWeight} = tree.sides[side];
    const range = rangeOf(rangeText);
    const [from, until] = range ?? [0, Infinity];
    const ofStack = new Float64Array(stacks.length);
    for (let i = 0; i < stack.length; i++) {
        if (time[i] >= from && time[i] < until && threads[thread[i]] && stacks[stack[i]])
            ofStack[stack[i]] += weight[i];
    }
    const duration = range ? until - from : tree.event.wholes[side].duration;
    return {ofStack, ofNode: sumUp(tree, ofStack), meanWeight, duration};
}

/** @param {string} query @param {boolean} isExpression @returns {Found} */
function findNames(query, isExpression) {
    if (!query.trim())
        return {names: null, fault: ''};
    const deadline = performance.now() + LONGEST_SEARCH;
    try {
        const matches = makeMatcher(query, isExpression);
        const names = Uint8Array.from(head.texts, (text, i) => {
            if (i % 16 === 0 && performance.now() > deadline)
                throw new Error('it takes too long');
            return Number(matches(text));
        });
        return {names, fault: ''};
    } catch (error) {
        return {
            names: null,
            fault: /** @type {Error} */ (error).message.replace(/^Invalid regular expression: .*: /s, '')
        };
    }
}

const keptStacks = memo(passStacks);
const keptThreads = memo(passThreads);
const keptChoice =
    memo(/** @param {Tree} tree @param {Uint8Array} stacks @param {Uint8Array} threads */ (tree, stacks, threads) =>
             ({tree, stacks, threads}));
const weighNow = memo(weigh);
const weighBefore = memo(weigh);
const keptNames = memo(findNames);
const keptHits = memo(stacksWith);

/**
 * A second range takes the place of a base.
 * @param {Choice} choice
 * @param {string} range
 */
function weightsBefore(choice, range) {
    if (rangeOf(range))
        return weighBefore(choice, 0, range);
    return choice.tree.sides.length > 1 ? weighBefore(choice, 1, '') : null;
}

/**
 * Its parts stay the same objects for as long as they hold.
 * @param {import('./state.js').State} state
 * @returns {Model}
 */
export function modelOf(state) {
    const tree = treeOf(Math.max(0, head.events.findIndex((event) => event.name === state.event)));
    const hidesIdle = Boolean(state.idle) && tree.event.name === 'wall';
    const stacks = keptStacks(tree, state.keep, state.drop, hidesIdle);
    const choice = keptChoice(tree, stacks, keptThreads(tree, state.threads, hidesIdle));
    const found = keptNames(state.search, Boolean(state.regex));
    return {
        choice,
        tree,
        now: weighNow(choice, 0, state.time),
        before: weightsBefore(choice, state.before),
        isJavaOnly: Boolean(state.java),
        found,
        hits: found.names && keptHits(tree, found.names)
    };
}

/**
 * As in "perf-jvm report": within three standard deviations.
 * @param {Model} model
 * @param {number} now
 * @param {number} before
 */
export function isNoise(model, now, before) {
    return (now - before) ** 2 <= 9 * (now * model.now.meanWeight + before * (model.before?.meanWeight ?? 0));
}
