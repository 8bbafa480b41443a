// Self and total, of all methods and of one method's callers, callees and lines. They are those of "perf-jvm report".
import {fileOf, FIRST_OTHER_KIND, head, kindOf, lineOf, MARK_KIND, NO_JAVA_TEXT} from './data.js';
import {memo} from './memo.js';

/**
 * @typedef {import('./data.js').Tree} Tree
 * @typedef {import('./model.js').Weights} Weights
 *
 * @typedef {object} Row
 * @property {number} key A text's number, or for a line a label.
 * @property {number} self
 * @property {number} total
 * @property {number} selfBefore
 * @property {number} totalBefore
 */

/** @param {number} label */
const mayBeMethod = (label) => kindOf(label) < FIRST_OTHER_KIND || head.texts[head.labels[4 * label]] === '[unknown]';

/** @param {boolean} isJavaOnly @returns {Uint8Array} 1 for each label that is shown. */
function findShown(isJavaOnly) {
    return Uint8Array.from({length: head.labels.length / 4},
                           (_, label) => Number(!isJavaOnly || mayBeMethod(label) || kindOf(label) === MARK_KIND));
}

export const shownLabels = memo(findShown);

/**
 * The frame above that is shown, or 0.
 * @param {Tree} tree
 * @param {Uint8Array} shown
 * @param {number} node
 */
export function callerOf({parent, label, depth}, shown, node) {
    let caller = parent[node];
    while (!shown[label[caller]])
        caller = parent[caller];
    return depth[caller] > head.roots ? caller : 0;
}

/** @param {Tree} tree @param {number} node */
function hasMethod({parent, label}, node) {
    for (let at = node; at; at = parent[at]) {
        if (mayBeMethod(label[at]))
            return true;
    }
    return false;
}

/**
 * Whether the node is a mark in a stack with no method, and under hidden code, for which "[no Java frame]" stands.
 * @param {Tree} tree
 * @param {Uint8Array} shown
 * @param {number} node
 */
function isUnderNoJava(tree, shown, node) {
    if (hasMethod(tree, node))
        return false;
    for (let at = node; at; at = tree.parent[at]) {
        if (!shown[tree.label[at]])
            return true;
    }
    return false;
}

/**
 * The node that has each stack's self; 0 if all its code is hidden.
 * @param {Tree} tree
 * @param {Uint8Array} shown
 */
function findOwners(tree, shown) {
    return tree.leaves.map((leaf) => {
        const isEndMark =
            tree.event.hasEndMarks && kindOf(tree.label[leaf]) === MARK_KIND && tree.depth[leaf] > head.roots + 1;
        const last = isEndMark ? tree.parent[leaf] : leaf;
        if (shown[tree.label[last]])
            return last;
        const caller = callerOf(tree, shown, last);
        return hasMethod(tree, last) || isUnderNoJava(tree, shown, caller) ? caller : 0;
    });
}

const ownersOf = memo(findOwners);

/** Sums by key. Nodes must come in their order, and one that is under another with its key does not count again. */
class Sums {
    /** @param {number} size @param {Tree} tree @param {Weights} now @param {Weights | null} before */
    constructor(size, tree, now, before) {
        this.end = tree.end;
        this.now = now;
        this.before = before;
        this.counted = new Int32Array(size);
        this.values = new Float64Array(4 * size);
    }

    /** @param {number} key @param {number} node */
    addTotal(key, node) {
        if (node < this.counted[key])
            return;
        this.counted[key] = this.end[node];
        this.values[4 * key + 1] += this.now.ofNode[node];
        if (this.before)
            this.values[4 * key + 3] += this.before.ofNode[node];
    }

    /** @param {number} key @param {number} stack @param {boolean} isTotal */
    addStack(key, stack, isTotal = false) {
        this.values[4 * key + Number(isTotal)] += this.now.ofStack[stack];
        if (this.before)
            this.values[4 * key + 2 + Number(isTotal)] += this.before.ofStack[stack];
    }

    /** @returns {Row[]} */
    rows() {
        const rows = [];
        const values = this.values;
        for (let at = 0; at < values.length; at += 4) {
            if (values[at + 1] || values[at + 3])
                rows.push({
                    key: at / 4,
                    self: values[at],
                    total: values[at + 1],
                    selfBefore: values[at + 2],
                    totalBefore: values[at + 3]
                });
        }
        return rows;
    }
}

/** @param {Tree} tree @param {Weights} now @param {Weights | null} before @param {Uint8Array} shown */
function findMethods(tree, now, before, shown) {
    const {name, label, depth, end} = tree;
    const sums = new Sums(head.texts.length, tree, now, before);
    const roots = head.roots;
    for (let node = 1; node < name.length; node++) {
        if (!now.ofNode[node] && !before?.ofNode[node])
            node = end[node] - 1;
        else if (depth[node] > roots && shown[label[node]])
            sums.addTotal(name[node], node);
    }
    const owners = ownersOf(tree, shown);
    for (let stack = 0; stack < owners.length; stack++) {
        sums.addStack(owners[stack] ? name[owners[stack]] : NO_JAVA_TEXT, stack);
        if (!owners[stack] || (kindOf(label[owners[stack]]) === MARK_KIND && isUnderNoJava(tree, shown, owners[stack])))
            sums.addStack(NO_JAVA_TEXT, stack, true);
    }
    return sums.rows();
}

export const methodRows = memo(findMethods);

/**
 * Labels differ by kind too.
 * @param {number} method
 * @returns {Map<number, number>} To the first with its line.
 */
function linesOfMethod(method) {
    const [firsts, lines] = [new Map(), new Map()];
    for (let label = 0; label < head.labels.length / 4; label++) {
        if (head.labels[4 * label] !== method)
            continue;
        const place = lineOf(label) ? `${fileOf(label)}:${lineOf(label)}` : '';
        if (!firsts.has(place))
            firsts.set(place, label);
        lines.set(label, firsts.get(place));
    }
    return lines;
}

/**
 * @param {Tree} tree
 * @param {Weights} now
 * @param {Weights | null} before
 * @param {Uint8Array} shown
 * @param {number} method
 */
function findDetail(tree, now, before, shown, method) {
    const {name, label, depth, end} = tree;
    const [own, callers, callees] =
        [1, head.texts.length, head.texts.length].map((size) => new Sums(size, tree, now, before));
    const lines = new Sums(head.labels.length / 4, tree, now, before);
    const lineKeys = linesOfMethod(method);
    for (let node = 1; node < name.length; node++) {
        if (!now.ofNode[node] && !before?.ofNode[node]) {
            node = end[node] - 1;
        } else if (depth[node] > head.roots && shown[label[node]]) {
            const caller = callerOf(tree, shown, node);
            if (caller && name[caller] === method)
                callees.addTotal(name[node], node);
            if (name[node] !== method)
                continue;
            own.addTotal(0, node);
            lines.addTotal(lineKeys.get(label[node]) ?? 0, node);
            if (caller)
                callers.addTotal(name[caller], node);
        }
    }
    ownersOf(tree, shown).forEach((owner, stack) => {
        const caller = owner && callerOf(tree, shown, owner);
        if (caller && name[caller] === method)
            callees.addStack(name[owner], stack);
        if (!owner || name[owner] !== method)
            return;
        own.addStack(0, stack);
        lines.addStack(lineKeys.get(label[owner]) ?? 0, stack);
        if (caller)
            callers.addStack(name[caller], stack);
    });
    return {own: own.rows(), callers: callers.rows(), callees: callees.rows(), lines: lines.rows()};
}

export const methodDetail = memo(findDetail);
