// The search box, the shares that match, and stepping from one match to the next.
import {graphOf, isMatch, lineageOf, matchAt, widthOf} from './bars.js';
import {byId, inputById, setPressed} from './dom.js';
import {percentText} from './format.js';
import {changesToShow, zoomedBar} from './graph_view.js';
import {modelOf} from './model.js';
import {amend, go, state} from './store.js';

/** Whether the present step of the history is one of typing. */
let isTyping = false;

/** @param {import('./model.js').Weights} weights @param {Uint8Array} hits */
function matchedShare({ofStack, ofNode}, hits) {
    let sum = 0;
    for (let i = 0; i < hits.length; i++)
        sum += hits[i] * ofStack[i];
    return percentText(sum, ofNode[0]);
}

function matchedText() {
    const model = modelOf(state);
    if (model.found.fault)
        return `Cannot use that expression: ${model.found.fault}`;
    if (!model.hits)
        return '';
    const [graph, zoomed] = [graphOf(model, state), zoomedBar()];
    if (!graph.root.matched) {
        const looksLikeExpression = !state.regex && /[|*+?^\\]/.test(state.search);
        return looksLikeExpression ? 'No match. For an expression, switch on .*' : 'No match';
    }
    const parts = [`${matchedShare(model.now, model.hits)} matched`];
    if (model.before)
        parts.push(`${matchedShare(model.before, model.hits)} before`);
    const isInMatch = lineageOf(zoomed).some((bar) => isMatch(graph, bar));
    if (zoomed.parent || state.from)
        parts.push(`${percentText(isInMatch ? widthOf(zoomed) : zoomed.matched, widthOf(zoomed))} of the zoom`);
    if (state.match)
        parts.push(`match ${state.match}`);
    return parts.join(', ');
}

export function renderSearch() {
    const box = inputById('search');
    if (box.value !== state.search) {
        box.value = state.search;
        isTyping = false;
    }
    box.setAttribute('aria-invalid', String(Boolean(modelOf(state).found.fault)));
    setPressed('regex', Boolean(state.regex));
    byId('matched').textContent = matchedText();
    for (const id of ['previous', 'next'])
        inputById(id).disabled = !graphOf(modelOf(state), state).root.matched;
}

/**
 * After the last comes the first.
 * @param {number} step
 */
export function stepThroughMatches(step) {
    const graph = graphOf(modelOf(state), state);
    const wanted = Math.max(1, (parseInt(state.match) || 0) + step);
    const number = matchAt(graph, wanted - 1) ? wanted : 1;
    const bar = matchAt(graph, number - 1);
    isTyping = false;
    if (bar)
        (state.match ? amend : go)({...changesToShow(bar), match: String(number)});
}

export function startSearch() {
    const box = inputById('search');
    box.addEventListener('input', () => {
        (isTyping ? amend : go)({search: box.value, match: ''});
        isTyping = true;
    });
    box.addEventListener('blur', () => isTyping = false);
    box.addEventListener('keydown', (event) => event.key === 'Enter' && stepThroughMatches(event.shiftKey ? -1 : 1));
    byId('regex').addEventListener('click', () => go({regex: state.regex ? '' : 'on', match: ''}));
    byId('previous').addEventListener('click', () => stepThroughMatches(-1));
    byId('next').addEventListener('click', () => stepThroughMatches(1));
}
