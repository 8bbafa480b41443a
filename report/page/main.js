// Starts the page, has every view follow the state, and takes the keys that work anywhere.
import {head, unpack} from './data.js';
import {byId, inputById} from './dom.js';
import {moveSelection, renderGraph, selectedFrame, startGraph, zoomToSelected} from './graph_view.js';
import {renderHeader, startHeader, SWITCHES} from './header_view.js';
import {renderSearch, startSearch, stepThroughMatches} from './search_view.js';
import {NO_PATHS} from './state.js';
import {go, goBack, startStore} from './store.js';
import {filterByFrame, renderTables, startTables} from './table_view.js';
import {closeThreads, renderThreads, startThreads} from './threads_view.js';
import {renderTime, startTime} from './time_view.js';

/** What the buttons of these names do with the selected frame. */
const FRAME_ACTIONS = {
    inspect: () => selectedFrame() && go({method: selectedFrame()}),
    keep: () => filterByFrame('keep', selectedFrame()),
    drop: () => filterByFrame('drop', selectedFrame())
};

/** @type {Record<string, () => unknown>} */
const KEYS = {
    '/': () => inputById('search').select(),
    'n': () => stepThroughMatches(1),
    'N': () => stepThroughMatches(-1),
    'm': FRAME_ACTIONS.inspect,
    'k': FRAME_ACTIONS.keep,
    'd': FRAME_ACTIONS.drop,
    'i': SWITCHES.callers,
    'j': SWITCHES.java,
    't': SWITCHES.theme,
    '?': () => byId('about').toggleAttribute('open')
};

/**
 * The graph comes last, as it takes the room that the others leave.
 * @param {number} [restoredScroll]
 */
function render(restoredScroll) {
    const began = performance.now();
    renderHeader();
    renderThreads();
    renderSearch();
    renderTime();
    renderTables();
    renderGraph(restoredScroll);
    document.body.dataset.renderTime = String(Math.round(performance.now() - began));
}

/** @param {KeyboardEvent} event @returns {(() => unknown) | undefined} */
function actionOf({key, target}) {
    const isTyping = target instanceof HTMLInputElement && target.type !== 'checkbox';
    if (key === 'Escape')
        return () => closeThreads() || goBack();
    if (isTyping || byId('thread-menu').contains(/** @type {Node} */ (target)))
        return undefined;
    if (key.startsWith('Arrow'))
        return () => moveSelection(key);
    if (key === 'Enter')
        return target === byId('view') || target === document.body ? zoomToSelected : undefined;
    if (/^[1-9]$/.test(key) && head.events[Number(key) - 1])
        return () => go({event: key === '1' ? '' : head.events[Number(key) - 1].name, ...NO_PATHS});
    return KEYS[key];
}

/** @param {KeyboardEvent} event */
function takeKey(event) {
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : actionOf(event);
    if (!action)
        return;
    event.preventDefault();
    action();
}

async function start() {
    await unpack(byId('data').textContent ?? '');
    for (const startView of [startHeader, startThreads, startSearch, startTime, startTables, startGraph])
        startView();
    for (const [id, action] of Object.entries(FRAME_ACTIONS))
        byId(id).addEventListener('click', action);
    addEventListener('keydown', takeKey);
    startStore(render, () => byId('view').scrollTop);
    new ResizeObserver(() => render()).observe(byId('view'));
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => render());
    document.body.dataset.drawnAfter = String(Math.round(performance.now()));
}

start().catch((error) => {
    byId('summary').textContent = `This page cannot be shown: ${error.message}. It needs a browser from 2023 or later.`;
    throw error;
});
