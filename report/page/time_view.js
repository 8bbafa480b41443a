// Choosing ranges of time: by dragging on either chart, with the arrow keys, or by typing seconds or times.
import {head} from './data.js';
import {byId, canvasById, hideTip, inputById, readColours, setPressed, showTip} from './dom.js';
import {clockText, durationText, quantityText} from './format.js';
import {modelOf} from './model.js';
import {rangeOf, rangeText} from './state.js';
import {amend, go, state} from './store.js';
import {extentOf, heatChart, timelineChart} from './time_drawing.js';

/** @typedef {'time' | 'before'} RangeName */

const DAY = 864e5;
/** @type {RangeName[]} */
const RANGE_NAMES = ['time', 'before'];
const CHARTS = {
    timeline: timelineChart,
    heat: heatChart
};
/** @type {{name: RangeName, first: number, text: string} | null} */
let drag = null;
let isNextDragSecond = false;

/** @param {keyof CHARTS} id */
function chartOf(id) {
    const {choice, hits} = modelOf(state);
    return CHARTS[id](canvasById(id), choice, hits);
}

function drawCharts() {
    const ranges = RANGE_NAMES.map((name) => rangeOf(drag?.name === name ? drag.text : state[name]));
    const colour = readColours();
    chartOf('timeline').draw(colour, ranges);
    chartOf('heat').draw(colour, ranges);
}

export function renderTime() {
    const extent = extentOf(modelOf(state).tree);
    for (const name of RANGE_NAMES) {
        const range = rangeOf(state[name]);
        ['from', 'until'].forEach((end, i) => {
            const box = inputById(`${name}-${end}`);
            box.value = range ? String(range[i] / 1000) : '';
            box.placeholder = String(extent[i] / 1000);
            box.setCustomValidity('');
        });
    }
    setPressed('compare', isNextDragSecond || Boolean(state.before));
    byId('second-range').hidden = !isNextDragSecond && !state.before;
    byId('time-hint').textContent =
        isNextDragSecond ? 'Drag over the range to compare with.' : 'Drag to choose a range; with Shift, a second one.';
    drawCharts();
}

/** @param {RangeName} name @param {string} text */
function chooseRange(name, text) {
    isNextDragSecond = false;
    go({[name]: text, match: ''});
    renderTime();
}

/** @param {import('./time_drawing.js').Bins} bins @param {number} bin */
function binTip({start, length, all, matched}, bin) {
    const {tree, hits} = modelOf(state);
    const [from, until] = [start + bin * length, start + (bin + 1) * length];
    let paused = 0;
    for (let i = 0; i < head.pauses.length; i += 2)
        paused += Math.max(0, Math.min(until, head.pauses[i] + head.pauses[i + 1]) - Math.max(from, head.pauses[i]));
    return [
        `${clockText(from, true)} (+${from / 1000} s), for ${durationText(length)}`,
        quantityText(all[bin], tree.event.unit), hits ? `${quantityText(matched[bin], tree.event.unit)} matched` : '',
        paused ? `Collector's pauses: ${durationText(paused)}` : ''
    ].filter(Boolean);
}

/** @param {keyof CHARTS} id @param {PointerEvent} event */
function followPointer(id, event) {
    const {bins, binAt} = chartOf(id);
    const {left, top} = byId(id).getBoundingClientRect();
    const bin = binAt(event.clientX - left, event.clientY - top);
    if (event.type === 'pointerdown')
        drag = {name: event.shiftKey || isNextDragSecond ? 'before' : 'time', first: bin, text: ''};
    if (drag) {
        drag.text = rangeText(bins.start + Math.min(drag.first, bin) * bins.length,
                              bins.start + (Math.max(drag.first, bin) + 1) * bins.length);
        drawCharts();
    }
    showTip(binTip(bins, bin), event);
}

/**
 * The arrows move the range by its length, or halve and double it.
 * @param {KeyboardEvent} event
 */
function moveRange(event) {
    const [first, last] = extentOf(modelOf(state).tree);
    const name = event.shiftKey ? 'before' : 'time';
    const [from, until] = rangeOf(state[name]) ?? rangeOf(state.time) ?? [first, last];
    const length = until - from;
    /** @type {Record<string, number[]>} */
    const moves = {
        ArrowLeft: [from - length, length],
        ArrowRight: [until, length],
        ArrowDown: [from, Math.ceil(length / 2)],
        ArrowUp: [from, 2 * length]
    };
    if (!moves[event.key] || event.altKey)
        return;
    event.preventDefault();
    event.stopPropagation();
    const next = Math.min(moves[event.key][1], last - first);
    const start = Math.max(first, Math.min(moves[event.key][0], last - next));
    (event.repeat ? amend : go)({[name]: next < last - first ? rangeText(start, start + next) : '', match: ''});
}

/**
 * A time of day is the first such after the start, or else the start if it is nearer to that than to the end.
 * @param {string} text Seconds from the start, or a time of day.
 * @returns {number} Milliseconds from the start.
 */
function typedTime(text) {
    const parts = text.replace(',', '.').replace(/\s*s$/i, '').split(':').map(Number);
    if (parts.length === 1)
        return 1000 * parts[0];
    const [hours, minutes, seconds = 0] = parts;
    if (head.clock === null || parts.length > 3 || hours > 24 || minutes >= 60 || seconds >= 60)
        return NaN;
    const time = (1000 * (3600 * hours + 60 * minutes + seconds) - head.clock % DAY + DAY) % DAY;
    return DAY - time < time - extentOf(modelOf(state).tree)[1] ? 0 : time;
}

/** @param {RangeName} name @param {HTMLInputElement} changed */
function takeTypedRange(name, changed) {
    const boxes = [inputById(`${name}-from`), inputById(`${name}-until`)];
    const [from, until] = boxes.map((box) => typedTime(box.value.trim() || box.placeholder));
    if (boxes.every((box) => !box.value.trim())) {
        chooseRange(name, '');
    } else if (from >= 0 && from < until) {
        const focused = document.activeElement;
        chooseRange(name, rangeText(from, until));
        if (focused instanceof HTMLInputElement)
            focused.select();
    } else {
        changed.setCustomValidity(
            'Give seconds from the start of the recording, or times of day, the first before the second.');
    }
}

/** @param {keyof CHARTS} id */
function startChart(id) {
    const canvas = byId(id);
    canvas.addEventListener('pointerdown', (event) => {
        if (event.button)
            return;
        canvas.setPointerCapture(event.pointerId);
        followPointer(id, event);
    });
    canvas.addEventListener('pointermove', (event) => followPointer(id, event));
    canvas.addEventListener('pointerup', () => {
        const ended = drag;
        drag = null;
        if (ended)
            chooseRange(ended.name, ended.text);
    });
    canvas.addEventListener('pointercancel', () => {
        drag = null;
        drawCharts();
    });
    canvas.addEventListener('pointerleave', hideTip);
    canvas.addEventListener('keydown', moveRange);
}

export function startTime() {
    startChart('timeline');
    startChart('heat');
    for (const name of RANGE_NAMES) {
        for (const box of [inputById(`${name}-from`), inputById(`${name}-until`)]) {
            box.addEventListener('change', () => takeTypedRange(name, box));
            box.addEventListener('keyup', (event) => event.key === 'Enter' && box.reportValidity());
        }
    }
    byId('compare').addEventListener('click', () => {
        isNextDragSecond = !isNextDragSecond && !state.before;
        go({before: ''});
        renderTime();
    });
}
