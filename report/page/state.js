// All that the user has chosen, and its form in the address. Every field is a string, and '' is its default.

/**
 * @typedef {object} State
 * @property {string} event
 * @property {string} time "FROM-UNTIL", in seconds from the recording's start.
 * @property {string} before The range that it is compared with, likewise.
 * @property {string} threads Their numbers, as in "0-3.7", or "none".
 * @property {string} idle "hidden"
 * @property {string} java "only"
 * @property {string} keep Frames' names, each on a line.
 * @property {string} drop Likewise.
 * @property {string} search
 * @property {string} regex "on"
 * @property {string} match The number of the match that has been stepped to, from 1.
 * @property {string} method The one whose callers, callees and lines are shown.
 * @property {string} from The method at which the graph starts.
 * @property {string} callers "on", if the graph goes from callees to callers.
 * @property {string} zoom A path of texts' numbers, joined with dots.
 * @property {string} at The selected frame's path, likewise.
 * @property {string} sort A column's name, after a "-" for the other way round.
 * @property {string} theme "light" or "dark"
 */

/** @type {State} */
export const FIRST_STATE = {
    event: '',
    time: '',
    before: '',
    threads: '',
    idle: '',
    java: '',
    keep: '',
    drop: '',
    search: '',
    regex: '',
    match: '',
    method: '',
    from: '',
    callers: '',
    zoom: '',
    at: '',
    sort: '',
    theme: ''
};

/** For a change after which paths in the graph mean something else. */
export const NO_PATHS = {
    zoom: '',
    at: '',
    match: ''
};

/** @param {State} state */
export function addressOf(state) {
    return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

/** @param {string} hash @returns {State} */
export function stateOf(hash) {
    const given = [...new URLSearchParams(hash.slice(1))].filter(([key]) => Object.hasOwn(FIRST_STATE, key));
    return {...FIRST_STATE, ...Object.fromEntries(given)};
}

/** @param {string} text @returns {[number, number] | null} In milliseconds; the second is not in it. */
export function rangeOf(text) {
    const [from, until] = text.split('-').map((seconds) => Math.round(1000 * Number(seconds)));
    return from < until ? [from, until] : null;
}

/** @param {number} from @param {number} until In milliseconds. */
export const rangeText = (from, until) => `${Math.round(from) / 1000}-${Math.round(until) / 1000}`;

/** @param {string} text */
export const pathOf = (text) => text ? text.split('.').map(Number) : [];

/** @param {string} text */
export const linesOf = (text) => text ? text.split('\n') : [];

/** @param {string} text @param {number} count @returns {Uint8Array} 1 for each thread that is chosen. */
export function threadsOf(text, count) {
    const chosen = new Uint8Array(count).fill(text ? 0 : 1);
    for (const [, first, last] of text.matchAll(/(\d+)(?:-(\d+))?/g))
        chosen.fill(1, Number(first), Number(last ?? first) + 1);
    return chosen;
}

/** @param {Uint8Array} chosen */
export function threadsText(chosen) {
    if (!chosen.includes(0))
        return '';
    const runs = [...chosen.join('').matchAll(/1+/g)];
    const parts = runs.map((run) => run[0].length > 1 ? `${run.index}-${run.index + run[0].length - 1}` : run.index);
    return parts.join('.') || 'none';
}
