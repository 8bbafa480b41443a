// Numbers and times as text, spelled as "perf-jvm report" spells them.
import {head} from './data.js';

/** @type {Record<string, [number, string[]]>} */
const SCALES = {
    nanoseconds: [1000, ['ns', 'µs', 'ms', 's']],
    bytes: [1024, ['B', 'KB', 'MB', 'GB', 'TB']]
};

/** @param {number} count @param {string} unit */
export function amountText(count, unit) {
    if (!count || !SCALES[unit])
        return Math.round(count).toLocaleString('en');
    const [step, names] = SCALES[unit];
    let [value, index] = [count, 0];
    for (; value >= 999.5 && index + 1 < names.length; index++)
        value /= step;
    const decimals = !index || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return `${value.toFixed(decimals)} ${names[index]}`;
}

/**
 * The same with the word for a plain number.
 * @param {number} count
 * @param {string} unit
 */
export function quantityText(count, unit) {
    const word = Math.round(count) === 1 ? 'sample' : 'samples';
    return unit === 'samples' ? `${amountText(count, unit)} ${word}` : amountText(count, unit);
}

/** @param {number} change @param {string} unit */
export const changeText = (change, unit) => (change > 0   ? '+'
                                             : change < 0 ? '−'
                                                          : '') +
                                            amountText(Math.abs(change), unit);

/** @param {number} part @param {number} whole */
export const percentText = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;

/** @param {number} milliseconds */
export const durationText = (milliseconds) => amountText(milliseconds * 1e6, 'nanoseconds');

/** @param {number} time In milliseconds from the start. @returns {string} As in ISO 8601, or ''. */
export const dateText = (time) => head.clock === null ? '' : new Date(head.clock + time).toISOString();

/**
 * The time of day, or else the seconds from the start.
 * @param {number} time
 * @param {boolean} isFine
 */
export function clockText(time, isFine) {
    return head.clock === null ? `${(time / 1000).toFixed(isFine ? 3 : 0)} s`
                               : dateText(time).slice(11, isFine ? 23 : 19);
}

/** @param {string} name @returns {[string, string]} A Java method's package, with its dot, and the rest. */
export function splitPackage(name) {
    const prefix = /^(?:[a-z_][\w$]*\.)+(?=[^.(:]+\.)/.exec(name.slice(0, 300))?.[0] ?? '';
    return [prefix, name.slice(prefix.length)];
}
