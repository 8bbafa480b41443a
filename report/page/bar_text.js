// What is said of a bar, in the status line and in its tooltip.
import {visitMembers, widthOf} from './bars.js';
import {fileOf, head, kindOf, KINDS, lineOf, MARK_KIND} from './data.js';
import {amountText, changeText, percentText, quantityText} from './format.js';
import {isNoise} from './model.js';

/**
 * @typedef {import('./bars.js').Bar} Bar
 * @typedef {import('./bars.js').Graph} Graph
 * @typedef {import('./model.js').Model} Model
 */

const MOST_PLACES = 3;

/** @param {Bar} bar */
export const barName = (bar) => bar.name ? head.texts[bar.name] : 'all';

/** @param {Model} model @param {Bar} bar @param {Bar} zoomed */
export function barFigures(model, bar, zoomed) {
    const unit = model.tree.event.unit;
    if (model.before) {
        const verdict = isNoise(model, bar.now, bar.before) ? ', within noise'
                        : !bar.now                          ? ', gone'
                        : !bar.before                       ? ', new'
                                                            : '';
        return `${changeText(bar.now - bar.before, unit)}${verdict} (${amountText(bar.before, unit)} before, ${
            quantityText(bar.now, unit)} after)`;
    }
    const ofZoom = zoomed.parent && bar.depth > zoomed.depth ? `, ${percentText(bar.now, zoomed.now)} of the zoom` : '';
    return `${percentText(bar.now, model.now.ofNode[0])} (${quantityText(bar.now, unit)})${ofZoom}`;
}

/**
 * Its weight by kind.
 * @param {Graph} graph
 * @param {Bar} bar
 */
export function kindsOfBar(graph, bar) {
    if (bar.kinds)
        return bar.kinds;
    const kinds = new Float64Array(KINDS.length);
    if (bar.name)
        visitMembers(graph, bar, (label, weight) => kinds[kindOf(label)] += weight);
    else
        kinds[MARK_KIND] = widthOf(bar);
    bar.kinds = kinds;
    return kinds;
}

/** @param {[string, number][]} parts @param {number} whole */
function sharesText(parts, whole) {
    const largest = parts.filter(([, weight]) => weight).sort((a, b) => b[1] - a[1]).slice(0, MOST_PLACES);
    return largest.map(([text, weight]) => weight < whole ? `${text} ${Math.round(100 * weight / whole)}%` : text)
        .join(', ');
}

/** @param {Model} model @param {Graph} graph @param {Bar} bar @param {Bar} zoomed */
export function barTip(model, graph, bar, zoomed) {
    /** @type {Map<string, number>} */
    const places = new Map();
    if (bar.name) {
        visitMembers(graph, bar, (label, weight) => {
            const place = lineOf(label) && `${head.texts[fileOf(label)]}:${lineOf(label)}`;
            if (place)
                places.set(place, (places.get(place) ?? 0) + weight);
        });
    }
    const kinds = kindsOfBar(graph, bar);
    const kindsText = sharesText(KINDS.slice(0, MARK_KIND).map(([, text], i) => [text, kinds[i]]), widthOf(bar));
    return [barName(bar), barFigures(model, bar, zoomed), kindsText, sharesText([...places], widthOf(bar))].filter(
        Boolean);
}
