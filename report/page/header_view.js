// What the page is, which event and filters are in force, and what its colours mean.
import {head, kindOf, KINDS} from './data.js';
import {button, byId, element, refill, setPressed} from './dom.js';
import {changeText, clockText, dateText, durationText, quantityText} from './format.js';
import {memo} from './memo.js';
import {modelOf} from './model.js';
import {linesOf, NO_PATHS, rangeOf} from './state.js';
import {go, state} from './store.js';

/** @typedef {import('./model.js').Model} Model */

/** @param {string} text */
function rangeClocks(text) {
    return (rangeOf(text) ?? []).map((time) => clockText(time, true)).join(' to ');
}

/** @param {Model} model */
function summaryText({tree: {event}, now, before}) {
    /** @param {import('./model.js').Weights} weights */
    const sideText = ({ofNode, duration}) =>
        `${quantityText(ofNode[0], event.unit)} of ${event.name}${duration ? ` in ${durationText(duration)}` : ''}`;
    if (!before)
        return sideText(now);
    const base = rangeClocks(state.before) || event.wholes[1].file;
    return `${sideText(now)}; before (${base}), ${sideText(before)}; change ${
        changeText(now.ofNode[0] - before.ofNode[0], event.unit)}`;
}

/** @param {string} text @param {Partial<import('./state.js').State>} undoing */
function chip(text, undoing) {
    return button(text, () => go({...undoing, match: ''}), {'class': 'chip', 'aria-label': `Remove: ${text}`},
                  element('span', {}, text), '×');
}

function chips() {
    /** @param {'keep' | 'drop'} list @param {string} word */
    const frameChips = (list, word) =>
        linesOf(state[list])
            .map((name) => chip(`${word} ${name}`,
                                {[list]: linesOf(state[list]).filter((other) => other !== name).join('\n')}));
    return [
        ...rangeOf(state.time) ? [chip(rangeClocks(state.time), {time: ''})] : [],
        ...rangeOf(state.before) ? [chip(`Compared with ${rangeClocks(state.before)}`, {before: ''})] : [],
        ...frameChips('keep', 'With'), ...frameChips('drop', 'Without'),
        ...state.from
            ? [chip(`${state.callers ? 'Callers' : 'Callees'} of ${state.from}`, {from: '', callers: '', ...NO_PATHS})]
            : []
    ];
}

const kindsIn = memo(/** @param {import('./data.js').Tree} tree */ ({label}) => {
    const isUsed = new Uint8Array(head.labels.length / 4);
    for (let node = 0; node < label.length; node++)
        isUsed[label[node]] = 1;
    const kinds = new Set([...isUsed.keys()].filter((each) => isUsed[each]).map(kindOf));
    return KINDS.filter((_, kind) => kinds.has(kind));
});

/** @param {string[][]} entries */
const legendItems = (entries) =>
    entries.map(([colour, text]) => element('li', {style: `--swatch: var(--${colour})`}, text));

/** @param {Model} model */
function renderLegends({tree, before, hits}) {
    const changes = [
        ['more', 'Added'], ['rest-of-more', 'Rest of a bar that grew'], ['less', 'Removed'],
        ['rest-of-less', 'Rest of one that shrank'], ['mark', 'Within noise']
    ];
    const matches = hits ? [['match', 'Match'], ['hidden-match', 'Matches hidden below']] : [];
    byId('legend').replaceChildren(...legendItems([...before ? changes : kindsIn(tree), ...matches]));
    byId('time-legend').replaceChildren(...legendItems([
        ['samples', tree.event.name], hits ? ['match', 'Matches'] : ['heat', 'Most in the heat map'],
        ...head.pauses.length ? [['pause', 'Collector\'s pauses']] : [], ...state.time ? [['range', 'Chosen']] : [],
        ...state.before ? [['range-before', 'Compared with']] : []
    ]));
}

export function renderHeader() {
    const model = modelOf(state);
    const isDark = state.theme ? state.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    byId('summary').textContent = summaryText(model);
    const eventButtons =
        head.events.map(({name}, i) => button(name, () => go({event: i ? name : '', ...NO_PATHS}),
                                              {'aria-pressed': String(name === model.tree.event.name)}, name));
    refill(byId('events'), eventButtons.length > 1 ? eventButtons : []);
    refill(byId('chips'), chips());
    byId('idle').hidden = model.tree.event.name !== 'wall';
    setPressed('idle', Boolean(state.idle));
    setPressed('java', Boolean(state.java));
    setPressed('callers', Boolean(state.callers));
    renderLegends(model);
}

/** What the buttons of these names do. */
export const SWITCHES = {
    idle: () => go({idle: state.idle ? '' : 'hidden', match: ''}),
    java: () => go({java: state.java ? '' : 'only', ...NO_PATHS}),
    callers: () => go({callers: state.callers ? '' : 'on', ...NO_PATHS}),
    theme: () => go({theme: document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark'})
};

function renderAbout() {
    const programs = [...new Set(head.threads.filter((_, i) => i % 2 === 0))].map((text) => head.texts[text]);
    const facts = [
        [
            'Programs',
            programs.slice(0, 20).join(', ') + (programs.length > 20 ? `, and ${programs.length - 20} more` : '')
        ],
        ['Recorded', dateText(0).slice(0, 19).replace('T', ' ')], ['Made with', head.command],
        [
            'Source code',
            head.sources.length
                ? `This page holds lines from ${head.sources.length} source file${head.sources.length > 1 ? 's' : ''}.`
                : ''
        ],
        ...head.warnings.map((warning) => ['Warning', warning])
    ];
    byId('facts').prepend(
        ...facts.filter(([, text]) => text).flatMap(([term,
                                                      text]) => [element('dt', {}, term), element('dd', {}, text)]));
    const notes = [
        head.warnings.length ? `${head.warnings.length} warning${head.warnings.length > 1 ? 's' : ''}` : '',
        head.filters && `made with ${head.filters}`, head.sources.length ? 'holds source code' : ''
    ];
    byId('notes').textContent = notes.filter(Boolean).join(' · ');
}

export function startHeader() {
    document.title = head.events[0].wholes[0].file;
    byId('title').textContent = document.title;
    renderAbout();
    for (const [id, action] of Object.entries(SWITCHES))
        byId(id).addEventListener('click', action);
}
