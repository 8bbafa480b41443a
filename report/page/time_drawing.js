// Draws the samples over time, as a timeline and as a heat map. Both show the whole recording, whatever is chosen.
import {head} from './data.js';
import {beginDrawing} from './dom.js';
import {clockText, dateText} from './format.js';
import {memo} from './memo.js';

/**
 * @typedef {import('./model.js').Choice} Choice
 * @typedef {[number, number]} Range In milliseconds.
 *
 * @typedef {object} Bins Equal stretches of time.
 * @property {number} start
 * @property {number} length Of each, in milliseconds.
 * @property {Float64Array} all
 * @property {Float64Array} matched
 * @property {number} most
 *
 * @typedef {object} Chart
 * @property {Bins} bins
 * @property {(x: number, y: number) => number} binAt
 * @property {(colour: (name: string) => string, ranges: (Range | null)[]) => void} draw
 */

const AXIS = 16;
const PAUSE_STRIP = 7;
const HEAT_ROWS = 20;
const HEAT_LABELS = 38;
const ROUND_TIMES =
    [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 15e3, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5];

const HOUR = 36e5;

/**
 * Bins that were no multiple of the step would hold now more steps and now fewer, and show stripes.
 * @param {number} least
 * @param {number} step
 */
function roundTime(least, step) {
    const unit = HOUR % step ? step : HOUR;
    return ROUND_TIMES.find((time) => time >= least && time % step === 0) ?? Math.ceil(least / unit) * unit;
}

/** @param {import('./data.js').Tree} tree @returns {Range} */
function findExtent({sides: [{time}], event}) {
    let [first, last] = [time[0] ?? 0, 0];
    for (let i = 0; i < time.length; i++) {
        first = Math.min(first, time[i]);
        last = Math.max(last, time[i]);
    }
    return [first, last + event.step];
}

export const extentOf = memo(findExtent);

/**
 * @param {Choice} choice
 * @param {Uint8Array | null} hits
 * @param {number} length
 * @param {number} multiple Of bins.
 * @returns {Bins}
 */
function fillBins({tree, stacks, threads}, hits, length, multiple) {
    const [first, last] = extentOf(tree);
    const start = first - first % (length * multiple);
    const count = Math.ceil((last - start) / (length * multiple)) * multiple;
    const [all, matched] = [new Float64Array(count), new Float64Array(count)];
    const {stack, thread, time, weight} = tree.sides[0];
    for (let i = 0; i < stack.length; i++) {
        if (!threads[thread[i]] || !stacks[stack[i]])
            continue;
        const bin = Math.floor((time[i] - start) / length);
        all[bin] += weight[i];
        matched[bin] += hits ? hits[stack[i]] * weight[i] : 0;
    }
    return {start, length, all, matched, most: Math.max(...all) || 1};
}

const timelineBins = memo(fillBins);
const heatBins = memo(fillBins);

/**
 * Times of waits are no finer than the sampler's interval.
 * @param {Choice} choice
 */
function finestBin({tree}) {
    const isWait = tree.event.hasEndMarks && tree.event.unit === 'nanoseconds';
    return Math.max(tree.event.step, isWait ? 100 : 5);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {(time: number) => number} xOf
 * @param {Range} range
 * @param {number} bottom
 */
function drawAxis(pen, xOf, [from, until], bottom) {
    const gap = roundTime(100 * (until - from) / (xOf(until) - xOf(from)), 1);
    const phase = (head.clock ?? 0) % gap;
    for (let time = Math.ceil((from + phase) / gap) * gap - phase; time < until; time += gap) {
        const clock = clockText(time, gap < 1000);
        const text = clock === '00:00:00' ? dateText(time).slice(0, 10) : clock;
        pen.fillRect(xOf(time), bottom - AXIS, 1, 5);
        if (xOf(time) + pen.measureText(text).width + 3 < xOf(until))
            pen.fillText(text, xOf(time) + 3, bottom - AXIS / 2 + 1);
    }
}

/** @param {CanvasRenderingContext2D} pen @param {(time: number) => number} xOf @param {number} top */
function drawPauses(pen, xOf, top) {
    for (let i = 0; i < head.pauses.length; i += 2)
        pen.fillRect(Math.round(xOf(head.pauses[i])), top,
                     Math.max(1, xOf(head.pauses[i] + head.pauses[i + 1]) - xOf(head.pauses[i])), PAUSE_STRIP - 2);
}

/**
 * Where there are more pauses than pixels, a bin is darker for more paused time, and full at a tenth of its own.
 * @param {CanvasRenderingContext2D} pen
 * @param {Bins} bins
 * @param {number} binWidth
 * @param {number} top
 */
function shadePauses(pen, {start, length, all}, binWidth, top) {
    const paused = new Float64Array(all.length);
    for (let i = 0; i < head.pauses.length; i += 2) {
        const [from, until] = [head.pauses[i] - start, head.pauses[i] + head.pauses[i + 1] - start];
        for (let bin = Math.max(0, Math.floor(from / length)); bin < all.length && bin * length < until; bin++)
            paused[bin] += Math.min(until, (bin + 1) * length) - Math.max(from, bin * length);
    }
    paused.forEach((time, bin) => {
        pen.globalAlpha = Math.min(1, Math.sqrt(10 * time / length));
        pen.fillRect(bin * binWidth, top, binWidth, PAUSE_STRIP - 2);
    });
    pen.globalAlpha = 1;
}

/** @param {HTMLCanvasElement} canvas @param {Choice} choice @param {Uint8Array | null} hits @returns {Chart} */
export function timelineChart(canvas, choice, hits) {
    const [first, last] = extentOf(choice.tree);
    const least = Math.max(finestBin(choice), 2 * (last - first) / (canvas.clientWidth || 1));
    const bins = timelineBins(choice, hits, roundTime(least, choice.tree.event.step), 1);
    const binWidth = canvas.clientWidth / bins.all.length;
    /** @param {number} time */
    const xOf = (time) => (time - bins.start) / bins.length * binWidth;
    /** @type {Chart['draw']} */
    const draw = (colour, ranges) => {
        const {pen, height} = beginDrawing(canvas);
        const floor = height - AXIS - PAUSE_STRIP;
        ranges.forEach((range, i) => {
            pen.fillStyle = colour(i ? 'range-before' : 'range');
            if (range)
                pen.fillRect(xOf(range[0]), 0, Math.max(1, xOf(range[1]) - xOf(range[0])), height - AXIS);
        });
        for (const [values, name] of /** @type {[Float64Array, string][]} */ (
                 [[bins.all, 'samples'], [bins.matched, 'match']])) {
            pen.fillStyle = colour(name);
            values.forEach((value, i) => value && pen.fillRect(i * binWidth, floor, binWidth - Number(binWidth > 4),
                                                               -Math.max(1, (floor - 3) * value / bins.most)));
        }
        pen.fillStyle = colour('pause');
        if (head.pauses.length / 2 > canvas.clientWidth)
            shadePauses(pen, bins, binWidth, floor + 1);
        else
            drawPauses(pen, xOf, floor + 1);
        pen.fillStyle = colour('faint');
        drawAxis(pen, xOf, [bins.start, bins.start + bins.all.length * bins.length], height);
    };
    return {bins, binAt: (x) => Math.max(0, Math.min(bins.all.length - 1, Math.floor(x / binWidth))), draw};
}

/**
 * A column is a second, or in a long recording several; it runs from the top down.
 * @param {HTMLCanvasElement} canvas
 * @param {Choice} choice
 * @param {Uint8Array | null} hits
 * @returns {Chart}
 */
export function heatChart(canvas, choice, hits) {
    const [first, last] = extentOf(choice.tree);
    const room = Math.max(1, canvas.clientWidth - HEAT_LABELS);
    const step = choice.tree.event.step;
    const column = roundTime(Math.max(1000, 2 * (last - first) / room), step);
    let rows = Math.max(1, Math.min(HEAT_ROWS, Math.floor(column / finestBin(choice))));
    while (column / step % rows)
        rows--;
    const bins = heatBins(choice, hits, column / rows, rows);
    const columns = bins.all.length / rows;
    const [cellWidth, cellHeight] = [room / columns, (canvas.clientHeight - AXIS) / rows];
    /** @type {Chart['draw']} */
    const draw = (colour, ranges) => {
        const {pen, height} = beginDrawing(canvas);
        const values = hits ? bins.matched : bins.all;
        const most = Math.max(...values) || 1;
        values.forEach((value, i) => {
            const [x, y] = [HEAT_LABELS + Math.floor(i / rows) * cellWidth, i % rows * cellHeight];
            const time = bins.start + i * bins.length;
            const chosen = ranges.findIndex((range) => range && time + bins.length > range[0] && time < range[1]);
            pen.globalAlpha = 1;
            pen.fillStyle = colour(chosen < 0 ? 'panel' : chosen ? 'range-before' : 'range');
            pen.fillRect(x, y, cellWidth - Number(cellWidth > 6), cellHeight);
            pen.globalAlpha = (value / most) ** 1.5 * (ranges[0] && chosen < 0 ? 0.45 : 1);
            pen.fillStyle = colour(hits ? 'match' : 'heat');
            pen.fillRect(x, y, cellWidth - Number(cellWidth > 6), cellHeight);
        });
        pen.globalAlpha = 1;
        pen.fillStyle = colour('faint');
        pen.fillText('+0', 0, 7);
        pen.fillText(`+${column / 1000} s`, 0, height - AXIS - 6, HEAT_LABELS - 2);
        drawAxis(pen, (time) => HEAT_LABELS + (time - bins.start) / column * cellWidth,
                 [bins.start, bins.start + columns * column], height);
    };
    /** @param {number} place @param {number} count */
    const clamp = (place, count) => Math.max(0, Math.min(count - 1, Math.floor(place)));
    return {
        bins,
        binAt: (x, y) => clamp((x - HEAT_LABELS) / cellWidth, columns) * rows + clamp(y / cellHeight, rows),
        draw
    };
}
