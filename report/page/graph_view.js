// The flame graph, its status line, and what the pointer and the keys do there.
import {barFigures, barName, barTip} from './bar_text.js';
import {barAt, childrenOf, graphOf, lineageOf, pathText, widthOf} from './bars.js';
import {head} from './data.js';
import {byId, canvasById, hideTip, inputById, nameElement, showTip} from './dom.js';
import {drawGraph, layOutRows, makeLayout, ROW} from './graph_drawing.js';
import {memo} from './memo.js';
import {modelOf} from './model.js';
import {pathOf} from './state.js';
import {amend, go, rewriteAddressSoon, state} from './store.js';

/** @typedef {import('./bars.js').Bar} Bar */

const keptLayout = memo(makeLayout);
/** @type {MouseEvent | null} */
let pointer = null;
/** @type {import('./state.js').State | null} */
let lastShown = null;

function currentLayout() {
    const graph = graphOf(modelOf(state), state);
    return keptLayout(graph, barAt(graph, pathOf(state.zoom)), byId('view').clientWidth);
}

export const zoomedBar = () => currentLayout().zoomed;
const selectedBar = () => state.at ? barAt(currentLayout().graph, pathOf(state.at)) : zoomedBar();

/** The selected frame's name; '' for the root, a process or a thread. */
export function selectedFrame() {
    const [{graph}, bar] = [currentLayout(), selectedBar()];
    return bar.name && bar.nodes.length && graph.tree.depth[bar.nodes[0]] > head.roots ? barName(bar) : '';
}

function barUnderPointer() {
    if (!pointer)
        return undefined;
    const {left, top} = byId('graph').getBoundingClientRect();
    const x = pointer.clientX - left;
    const row = currentLayout().rows[Math.floor((pointer.clientY - top + byId('view').scrollTop) / ROW)];
    return row?.find((box) => x >= box.left && x < box.left + box.width)?.bar;
}

function updateTip() {
    const {graph, zoomed} = currentLayout();
    const bar = barUnderPointer();
    byId('graph').style.cursor = bar ? 'pointer' : '';
    if (pointer)
        showTip(bar ? barTip(modelOf(state), graph, bar, zoomed) : [], pointer);
}

/**
 * The graph grows downwards as it is scrolled.
 * @param {number} scroll
 */
function scrollAndDraw(scroll) {
    const [view, layout] = [byId('view'), currentLayout()];
    layOutRows(layout, Math.ceil((scroll + 1.5 * view.clientHeight) / ROW));
    byId('graph').style.height = `${view.clientHeight}px`;
    byId('extent').style.height = `${layout.rows.length * ROW}px`;
    if (Math.abs(view.scrollTop - scroll) >= 1)
        view.scrollTop = scroll;
    drawGraph(canvasById('graph'), modelOf(state), layout, view.scrollTop, state.at ? selectedBar() : null);
    updateTip();
}

/** Where to scroll after a change, so that the selected bar is in view. */
function scrollFor(/** @type {import('./state.js').State} */ next) {
    const [view, layout] = [byId('view'), currentLayout()];
    const isSameGraph = lastShown && ['event', 'zoom', 'from', 'callers'].every(
                                         (key) => Reflect.get(lastShown ?? {}, key) === Reflect.get(next, key));
    const scroll = isSameGraph ? view.scrollTop : 0;
    if (isSameGraph && lastShown?.at === next.at)
        return scroll;
    const row = Math.max(0, layout.zoomRow + selectedBar().depth - layout.zoomed.depth);
    return Math.max(0, Math.min(Math.max(scroll, (row + 3) * ROW - view.clientHeight), (row - 1) * ROW));
}

function renderStatus() {
    const [model, bar] = [modelOf(state), selectedBar()];
    const isEmpty = !widthOf(currentLayout().graph.root);
    byId('status').replaceChildren(...isEmpty ? ['There are no samples.']
                                              : [barFigures(model, bar, zoomedBar()), ' ', nameElement(barName(bar))]);
    for (const id of ['inspect', 'keep', 'drop'])
        inputById(id).disabled = !selectedFrame();
    inputById('reset').disabled = !state.zoom;
}

/** @param {number} [restoredScroll] */
export function renderGraph(restoredScroll) {
    renderStatus();
    scrollAndDraw(restoredScroll ?? scrollFor(state));
    lastShown = state;
}

/** @param {Bar} bar */
function zoomTo(bar) {
    go({zoom: pathText(bar), at: pathText(bar)});
}

export function zoomToSelected() {
    zoomTo(selectedBar());
}

/**
 * A bar that is out of view is zoomed to, with a caller or two around it.
 * @param {Bar} bar
 */
export function changesToShow(bar) {
    const lineage = lineageOf(bar);
    const zoomed = lineage.find((above) => widthOf(bar) >= widthOf(above) / 12) ?? bar;
    return {zoom: pathText(zoomed), at: pathText(bar)};
}

/** @param {Bar} bar @param {number} step */
function neighbourOf(bar, step) {
    const layout = currentLayout();
    const row = layout.rows[layout.zoomRow + bar.depth - layout.zoomed.depth] ?? [];
    const index = row.findIndex((box) => box.bar === bar);
    return index < 0 ? undefined : row[index + step]?.bar;
}

/**
 * Up past the zoomed bar zooms out.
 * @param {string} key An arrow's name.
 */
export function moveSelection(key) {
    const [{graph, zoomed}, bar] = [currentLayout(), selectedBar()];
    /** @type {Record<string, () => Bar | null | undefined>} */
    const moves = {
        ArrowUp: () => bar.parent,
        ArrowDown: () => [...childrenOf(graph, bar)].sort((a, b) => widthOf(b) - widthOf(a))[0],
        ArrowLeft: () => neighbourOf(bar, -1),
        ArrowRight: () => neighbourOf(bar, 1)
    };
    const next = moves[key]();
    byId('view').focus({preventScroll: true});
    if (next)
        amend(next.depth < zoomed.depth ? {zoom: pathText(next), at: pathText(next)} : {at: pathText(next)});
}

export function startGraph() {
    const [view, canvas] = [byId('view'), byId('graph')];
    canvas.addEventListener('pointermove', (event) => {
        pointer = event;
        updateTip();
    });
    canvas.addEventListener('pointerleave', () => {
        pointer = null;
        hideTip();
    });
    canvas.addEventListener('click', (event) => {
        pointer = event;
        const bar = barUnderPointer();
        if (bar)
            zoomTo(bar);
    });
    view.addEventListener('scroll', () => {
        scrollAndDraw(view.scrollTop);
        rewriteAddressSoon();
    });
    byId('reset').addEventListener('click', () => go({zoom: '', at: ''}));
}
