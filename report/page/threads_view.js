// The list from which threads are chosen: by process, then by pool. A pool's threads differ only in their numbers.
import {head} from './data.js';
import {button, byId, element, inputById, refill} from './dom.js';
import {percentText} from './format.js';
import {modelOf} from './model.js';
import {rangeOf, threadsOf, threadsText} from './state.js';
import {go, state} from './store.js';

/** @typedef {{name: string, threads: number[], weight: number, parts: Group[]}} Group */

const MOST_LISTED = 300;
/**
 * The keys of the pools whose threads are listed.
 * @type {Set<string>}
 */
const opened = new Set();

const chosenThreads = () => threadsOf(state.threads, head.threads.length / 2);

/** As the other filters leave them; -1 for one that the event does not have. */
function weighThreads() {
    const {tree, choice} = modelOf(state);
    const [from, until] = rangeOf(state.time) ?? [0, Infinity];
    const weights = new Float64Array(head.threads.length / 2).fill(-1);
    tree.sides.forEach(({stack, thread, time, weight}, side) => {
        for (let i = 0; i < stack.length; i++) {
            const counts = !side && time[i] >= from && time[i] < until && choice.stacks[stack[i]];
            weights[thread[i]] = Math.max(0, weights[thread[i]]) + (counts ? weight[i] : 0);
        }
    });
    return weights;
}

/**
 * The heaviest first.
 * @param {number[]} threads
 * @param {Float64Array} weights
 * @param {((thread: number) => string)[]} namers
 * @returns {Group[]}
 */
function groupThreads(threads, weights, [nameOf, ...rest]) {
    /** @type {Map<string, number[]>} */
    const byName = new Map();
    for (const thread of threads) {
        const members = byName.get(nameOf(thread)) ?? [];
        members.push(thread);
        byName.set(nameOf(thread), members);
    }
    const groups = [...byName].map(([name, members]) => ({
                                       name,
                                       threads: members,
                                       weight: members.reduce((sum, thread) => sum + weights[thread], 0),
                                       parts: rest.length ? groupThreads(members, weights, rest) : []
                                   }));
    return groups.sort((a, b) => b.weight - a.weight);
}

/**
 * While all are chosen, a click picks those alone.
 * @param {number[]} threads
 * @param {boolean} isWanted
 */
function choose(threads, isWanted) {
    const chosen = state.threads ? chosenThreads() : chosenThreads().fill(0);
    threads.forEach((thread) => chosen[thread] = Number(isWanted));
    go({threads: chosen.includes(1) ? threadsText(chosen) : '', match: ''});
    renderThreads();
}

/**
 * @param {Group} group
 * @param {string} key
 * @param {number} level
 * @param {number} whole
 * @param {Uint8Array} chosen
 * @returns {HTMLElement[]}
 */
function groupElements(group, key, level, whole, chosen) {
    if (level === 1 && group.parts.length === 1)
        return groupElements({...group.parts[0], parts: []}, key, level, whole, chosen);
    const box = /** @type {HTMLInputElement} */ (element('input', {'type': 'checkbox', 'data-key': key}));
    const count = state.threads ? group.threads.filter((thread) => chosen[thread]).length : 0;
    box.checked = count === group.threads.length;
    box.indeterminate = count > 0 && !box.checked;
    box.addEventListener('change', () => choose(group.threads, box.checked));
    const line = element('li', {style: `--level: ${level}`},
                         element('label', {}, box, element('small', {}, percentText(group.weight, whole)),
                                 element('span', {}, group.name)));
    const isOpen = !level || opened.has(key);
    if (level && group.parts.length) {
        line.append(button(`open ${key}`, () => {
            if (!opened.delete(key))
                opened.add(key);
            renderThreads();
        }, {'aria-expanded': String(isOpen)}, `${group.parts.length} threads`));
    }
    return [
        line, ...isOpen
                  ? group.parts.flatMap((part) => groupElements(part, `${key}\n${part.name}`, level + 1, whole, chosen))
                  : []
    ];
}

/** @param {number} thread */
const processName = (thread) => head.texts[head.threads[2 * thread]];
/** @param {number} thread */
const threadName = (thread) => head.texts[head.threads[2 * thread + 1]];

export function renderThreads() {
    const chosen = chosenThreads();
    const numbers = [...chosen.keys()].filter((thread) => chosen[thread]);
    const choice = numbers.length === 1 ? threadName(numbers[0]) : `${numbers.length} threads`;
    byId('thread-choice').textContent = state.threads ? choice : 'All threads';
    if (!byId('threads').hasAttribute('open'))
        return;
    const weights = weighThreads();
    const wanted = inputById('thread-filter').value.trim().toLowerCase();
    const present = [...weights.keys()].filter((thread) => weights[thread] >= 0);
    const listed =
        present.filter((thread) => `${processName(thread)}\n${threadName(thread)}`.toLowerCase().includes(wanted));
    const whole = present.reduce((sum, thread) => sum + weights[thread], 0);
    const groups =
        groupThreads(listed, weights, [processName, (thread) => threadName(thread).replace(/\d+/g, '*'), threadName]);
    const lines = groups.flatMap((group) => groupElements(group, group.name, 0, whole, chosen));
    const rest = lines.length > MOST_LISTED
                     ? [element('li', {}, `${lines.length - MOST_LISTED} more; type a name to find them`)]
                     : [];
    refill(byId('thread-list'), [...lines.slice(0, MOST_LISTED), ...rest]);
}

/** True if it was open. */
export function closeThreads() {
    const wasOpen = byId('threads').hasAttribute('open');
    if (byId('threads').contains(document.activeElement))
        byId('thread-choice').focus();
    byId('threads').removeAttribute('open');
    return wasOpen;
}

export function startThreads() {
    byId('threads').addEventListener('toggle', renderThreads);
    byId('thread-filter').addEventListener('input', renderThreads);
    byId('all-threads').addEventListener('click', () => go({threads: '', match: ''}));
    addEventListener('pointerdown',
                     ({target}) => target instanceof Node && !byId('threads').contains(target) && closeThreads());
}
