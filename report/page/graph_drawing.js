// Lays the bars out in rows and draws those that are in view.
import {barName, kindsOfBar} from './bar_text.js';
import {childrenOf, isMatch, lineageOf, widthOf} from './bars.js';
import {KINDS} from './data.js';
import {beginDrawing, readColours} from './dom.js';
import {splitPackage} from './format.js';
import {isNoise} from './model.js';

/**
 * @typedef {import('./bars.js').Bar} Bar
 * @typedef {import('./bars.js').Graph} Graph
 * @typedef {{bar: Bar, left: number, width: number, isInMatch: boolean}} Box
 *
 * @typedef {object} Layout
 * @property {Graph} graph
 * @property {Bar} zoomed
 * @property {number} pixelsPerWeight
 * @property {number} zoomRow
 * @property {Box[][]} rows The last is empty once there are no more.
 */

export const ROW = 18;
const NARROWEST = 0.7;
const SHOWN_ANCESTORS = 3;
const MARKER = 5;

/**
 * Above the zoomed bar are only the root and its nearest callers.
 * @param {Graph} graph
 * @param {Bar} zoomed
 * @param {number} width
 * @returns {Layout}
 */
export function makeLayout(graph, zoomed, width) {
    const lineage = lineageOf(zoomed);
    const firstMatch = lineage.findIndex((bar) => isMatch(graph, bar));
    const shown = lineage.filter((bar) => !bar.parent || bar.depth >= zoomed.depth - SHOWN_ANCESTORS);
    const rows = shown.map((bar) => [{bar, left: 0, width, isInMatch: firstMatch >= 0 && bar.depth >= firstMatch}]);
    return {graph, zoomed, pixelsPerWeight: width / (widthOf(zoomed) || 1), zoomRow: rows.length - 1, rows};
}

/** @param {Layout} layout @param {number} count */
export function layOutRows({graph, pixelsPerWeight, rows}, count) {
    while (rows.length < count && rows[rows.length - 1].length) {
        const row = [];
        for (const above of rows[rows.length - 1]) {
            let left = above.left;
            for (const bar of childrenOf(graph, above.bar)) {
                const width = widthOf(bar) * pixelsPerWeight;
                if (width >= NARROWEST)
                    row.push({bar, left, width, isInMatch: above.isInMatch || isMatch(graph, bar)});
                left += width;
            }
        }
        rows.push(row);
    }
}

/**
 * Whether it has matches under it in bars that are too narrow to draw, or are out of view.
 * @param {Layout} layout
 * @param {Box} box
 * @param {boolean} isLowest Its row is the last that is wholly in view.
 */
function hidesMatches({graph, pixelsPerWeight}, {bar, isInMatch}, isLowest) {
    return bar.matched > 0 && !isInMatch &&
           childrenOf(graph, bar)
               .some((child) => child.matched && (isLowest || widthOf(child) * pixelsPerWeight < NARROWEST));
}

/**
 * The colours from left to right, each with its share.
 * @param {import('./model.js').Model} model
 * @param {Graph} graph
 * @param {Bar} bar
 * @returns {[string, number][]}
 */
function stripesOf(model, graph, bar) {
    if (isMatch(graph, bar))
        return [['match', 1]];
    if (!model.before)
        return KINDS.map(([colour], kind) => [colour, kindsOfBar(graph, bar)[kind] / widthOf(bar)]);
    if (isNoise(model, bar.now, bar.before))
        return [['mark', 1]];
    const change = (bar.now - bar.before) / widthOf(bar);
    return [
        [change > 0 ? 'more' : 'less', Math.abs(change)],
        [change > 0 ? 'rest-of-more' : 'rest-of-less', 1 - Math.abs(change)]
    ];
}

/** @param {CanvasRenderingContext2D} pen @param {string} name @param {number} room */
function fitName(pen, name, room) {
    if (pen.measureText(name).width <= room)
        return name;
    const rest = splitPackage(name)[1];
    const width = pen.measureText(rest).width;
    if (width <= room)
        return rest;
    const length = Math.floor(rest.length * room / width) - 2;
    return length > 1 ? `${rest.slice(0, length)}…` : '';
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import('./model.js').Model} model
 * @param {Layout} layout
 * @param {number} scroll
 * @param {Bar | null} selected
 */
export function drawGraph(canvas, model, layout, scroll, selected) {
    const {pen, height} = beginDrawing(canvas);
    const colour = readColours();
    const lastRow = Math.ceil((scroll + height) / ROW);
    for (let row = Math.floor(scroll / ROW); row < Math.min(lastRow, layout.rows.length); row++) {
        const top = row * ROW - scroll;
        const marks = [];
        for (const box of layout.rows[row]) {
            const inner = box.width > 3 ? box.width - 1 : box.width;
            let left = box.left;
            pen.globalAlpha = row < layout.zoomRow ? 0.5 : 1;
            for (const [name, share] of stripesOf(model, layout.graph, box.bar).filter((stripe) => stripe[1])) {
                pen.fillStyle = colour(name);
                pen.fillRect(left, top, share * inner, ROW - 1);
                left += share * inner;
            }
            pen.globalAlpha = 1;
            pen.fillStyle = colour('text');
            if (box.width > 24)
                pen.fillText(fitName(pen, barName(box.bar), box.width - 7), box.left + 4, top + ROW / 2, box.width - 6);
            if (row >= layout.zoomRow && hidesMatches(layout, box, row === Math.floor((scroll + height) / ROW) - 1))
                marks.push(box);
        }
        pen.fillStyle = colour('match');
        for (const {left, width} of marks)
            pen.fillRect(Math.floor(left), top + ROW - MARKER, Math.max(width - 1, 2), MARKER - 1);
        const box = layout.rows[row].find((each) => each.bar === selected);
        pen.strokeStyle = colour('text');
        pen.lineWidth = 2;
        if (box)
            pen.strokeRect(box.left + 1, top + 1, Math.max(box.width - 3, 1), ROW - 3);
    }
}
