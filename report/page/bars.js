// The flame graph's bars. A bar is all the nodes with one name under one bar, and finds its children only when they are
// first needed, so a view costs what is visible of it.
import {head, numberOfText} from './data.js';
import {memo} from './memo.js';
import {sumUp} from './model.js';
import {callerOf, shownLabels} from './rows.js';

/**
 * @typedef {import('./data.js').Tree} Tree
 * @typedef {import('./model.js').Weights} Weights
 *
 * @typedef {object} Bar
 * @property {number} name
 * @property {Bar | null} parent
 * @property {number} depth
 * @property {number[]} nodes
 * @property {number[]} origins For each node, where its weights are. Towards callees, it is the list of nodes.
 * @property {number} now
 * @property {number} before
 * @property {number} matched What of the two together is in stacks that have a match.
 * @property {Bar[] | null} children
 * @property {Float64Array} [kinds]
 *
 * @typedef {object} Scales By origin.
 * @property {Float64Array} now
 * @property {Float64Array | undefined} before
 * @property {Float64Array | undefined} matched
 *
 * @typedef {object} Graph
 * @property {Tree} tree
 * @property {Uint8Array} shown
 * @property {Uint8Array | null} matching By text.
 * @property {boolean} goesUp
 * @property {boolean} startsAtLeaves
 * @property {Scales} scales
 * @property {Bar} root
 * @property {Bar[]} matches Those that have been found so far, the widest first.
 * @property {Bar[]} frontier The bars that may hold more, as a heap.
 */

/**
 * In a comparison a bar has room for both sides, so what has vanished is there too.
 * @param {Bar} bar
 */
export const widthOf = (bar) => bar.now + bar.before;

/** @param {Graph} graph @param {Bar} bar */
export function isMatch({matching, goesUp, tree}, bar) {
    const isFrame = bar.nodes.length > 0 && (goesUp || tree.depth[bar.nodes[0]] > head.roots);
    return Boolean(matching?.[bar.name]) && bar.name !== 0 && isFrame;
}

/** @param {number} name @param {Bar | null} parent @param {boolean} goesUp @returns {Bar} */
function makeBar(name, parent, goesUp) {
    /** @type {number[]} */
    const nodes = [];
    const depth = parent ? parent.depth + 1 : 0;
    return {name, parent, depth, nodes, origins: goesUp ? [] : nodes, now: 0, before: 0, matched: 0, children: null};
}

/** @param {Bar} bar @param {Scales} scales @param {number} node @param {number} origin */
function addMember(bar, {now, before, matched}, node, origin) {
    bar.nodes.push(node);
    if (bar.origins !== bar.nodes)
        bar.origins.push(origin);
    bar.now += now[origin];
    bar.before += before ? before[origin] : 0;
    bar.matched += matched ? matched[origin] : 0;
}

/** @param {Graph} graph @param {Bar} bar @param {(node: number, origin: number) => void} add */
function visitCallees({tree: {end, label}, shown, scales: {now, before}}, bar, add) {
    for (const node of bar.nodes) {
        for (let child = node + 1; child < end[node];) {
            const isEmpty = !now[child] && !before?.[child];
            if (!isEmpty && shown[label[child]])
                add(child, child);
            child = isEmpty || shown[label[child]] ? end[child] : child + 1;
        }
    }
}

/** @param {Graph} graph @param {Bar} bar @param {(node: number, origin: number) => void} add */
function visitCallers({tree, shown, startsAtLeaves}, {nodes, origins, parent}, add) {
    const areLeaves = startsAtLeaves && !parent;
    for (let i = 0; i < nodes.length; i++) {
        const caller = areLeaves && shown[tree.label[nodes[i]]] ? nodes[i] : callerOf(tree, shown, nodes[i]);
        if (caller)
            add(caller, origins[i]);
    }
}

/**
 * By name, so that a bar keeps its place from one range to the next.
 * @param {Graph} graph
 * @param {Bar} bar
 */
export function childrenOf(graph, bar) {
    if (bar.children)
        return bar.children;
    /** @type {Map<number, Bar>} */
    const byName = new Map();
    /** @type {Bar | undefined} */
    let child;
    (graph.goesUp ? visitCallers : visitCallees)(graph, bar, (node, origin) => {
        const name = graph.tree.name[node];
        if (child?.name !== name)
            child = byName.get(name);
        if (!child) {
            child = makeBar(name, bar, graph.goesUp);
            byName.set(name, child);
        }
        addMember(child, graph.scales, node, origin);
    });
    bar.children = [...byName.values()].sort((a, b) => head.texts[a.name] < head.texts[b.name] ? -1 : 1);
    return bar.children;
}

/** @param {Weights} now @param {Weights | null} before @param {Uint8Array} hits */
function weighHits(now, before, hits) {
    const matched = new Float64Array(hits.length);
    for (let i = 0; i < hits.length; i++)
        matched[i] = hits[i] * (now.ofStack[i] + (before ? before.ofStack[i] : 0));
    return matched;
}

/**
 * A method's outermost calls; those under them are its callees.
 * @param {Graph} graph
 * @param {number} method
 */
function addCalls({tree: {name, depth, end}, scales, root}, method) {
    for (let node = 1; node < name.length; node++) {
        if (name[node] !== method || depth[node] <= head.roots)
            continue;
        addMember(root, scales, node, node);
        node = end[node] - 1;
    }
}

/**
 * @param {Tree} tree
 * @param {Weights} now
 * @param {Weights | null} before
 * @param {Uint8Array} shown
 * @param {Uint8Array | null} matching
 * @param {Uint8Array | null} hits
 * @param {number} from
 * @param {boolean} goesUp
 */
function makeGraph(tree, now, before, shown, matching, hits, from, goesUp) {
    const startsAtLeaves = goesUp && from <= 0;
    const matched = hits ? weighHits(now, before, hits) : undefined;
    const scales = startsAtLeaves ? {now: now.ofStack, before: before?.ofStack, matched}
                                  : {now: now.ofNode, before: before?.ofNode, matched: matched && sumUp(tree, matched)};
    const root = makeBar(Math.max(from, 0), null, goesUp);
    /** @type {Graph} */
    const graph = {tree, shown, matching, goesUp, startsAtLeaves, scales, root, matches: [], frontier: [root]};
    if (from > 0) {
        addCalls(graph, from);
    } else if (!goesUp) {
        addMember(root, scales, 0, 0);
    } else {
        for (let stack = 0; stack < tree.leaves.length; stack++) {
            if (scales.now[stack] || scales.before?.[stack])
                addMember(root, scales, tree.leaves[stack], stack);
        }
    }
    return graph;
}

const keptGraph = memo(makeGraph);

/** @param {import('./model.js').Model} model @param {import('./state.js').State} state */
export function graphOf({tree, now, before, isJavaOnly, found, hits}, state) {
    const from = state.from ? numberOfText(state.from) : 0;
    return keptGraph(tree, now, before, shownLabels(isJavaOnly), found.names, hits, from, Boolean(state.callers));
}

/**
 * As far along the path as there are samples.
 * @param {Graph} graph
 * @param {number[]} path
 */
export function barAt(graph, path) {
    let bar = graph.root;
    for (const name of path) {
        const child = childrenOf(graph, bar).find((each) => each.name === name);
        if (!child)
            break;
        bar = child;
    }
    return bar;
}

/**
 * From the root to the bar.
 * @param {Bar} bar
 */
export function lineageOf(bar) {
    const bars = [bar];
    for (let above = bar.parent; above; above = above.parent)
        bars.push(above);
    return bars.reverse();
}

/** @param {Bar} bar */
export const pathText = (bar) => lineageOf(bar).slice(1).map((each) => each.name).join('.');

/** @param {Graph} graph @param {Bar} bar @param {(label: number, weight: number) => void} visit */
export function visitMembers({tree, scales: {now, before}}, {nodes, origins}, visit) {
    for (let i = 0; i < nodes.length; i++)
        visit(tree.label[nodes[i]], now[origins[i]] + (before ? before[origins[i]] : 0));
}

/** @param {Bar[]} heap @param {Bar} bar */
function pushBar(heap, bar) {
    let at = heap.length;
    for (; at && heap[(at - 1) >> 1].matched < bar.matched; at = (at - 1) >> 1)
        heap[at] = heap[(at - 1) >> 1];
    heap[at] = bar;
}

/** @param {Bar[]} heap */
function popBar(heap) {
    const [top, last] = [heap[0], /** @type {Bar} */ (heap.pop())];
    let at = 0;
    for (let child = 1; child < heap.length; child = 2 * at + 1) {
        child += Number(child + 1 < heap.length && heap[child + 1].matched > heap[child].matched);
        if (heap[child].matched <= last.matched)
            break;
        heap[at] = heap[child];
        at = child;
    }
    if (heap.length)
        heap[at] = last;
    return top;
}

/**
 * No match is wider than what is matched of a bar above it, so they come out from the widest. One that is under another
 * is left out.
 * @param {Graph} graph
 * @param {number} index
 * @returns {Bar | undefined}
 */
export function matchAt(graph, index) {
    while (graph.matches.length <= index && graph.frontier.length) {
        const bar = popBar(graph.frontier);
        if (isMatch(graph, bar))
            graph.matches.push(bar);
        else
            childrenOf(graph, bar).filter((child) => child.matched).forEach((child) => pushBar(graph.frontier, child));
    }
    return graph.matches[index];
}
