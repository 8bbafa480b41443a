// Holds the one state, keeps it in the address and the browser's history, and has the views follow it.
import {addressOf, FIRST_STATE, stateOf} from './state.js';

/** @typedef {import('./state.js').State} State */

// Browsers refuse a page that rewrites its address many times a second.
const REWRITE_DELAY = 150;

export let state = FIRST_STATE;
/** @type {((restoredScroll?: number) => void)} */
let onChange;
/** @type {() => number} */
let readScroll;
/** @type {number | undefined} */
let rewriteTimer;

const stepsBack = () => history.state?.steps ?? 0;

function rewriteAddress() {
    clearTimeout(rewriteTimer);
    history.replaceState({steps: stepsBack(), scroll: readScroll()}, '', addressOf(state));
}

export function rewriteAddressSoon() {
    clearTimeout(rewriteTimer);
    rewriteTimer = setTimeout(rewriteAddress, REWRITE_DELAY);
}

function followAddress() {
    clearTimeout(rewriteTimer);
    state = stateOf(location.hash);
    onChange(history.state?.scroll);
}

/** @param {typeof onChange} render @param {typeof readScroll} scroll */
export function startStore(render, scroll) {
    onChange = render;
    readScroll = scroll;
    addEventListener('popstate', followAddress);
    addEventListener('beforeunload', rewriteAddress);
    followAddress();
}

/**
 * Takes a step, which Back undoes.
 * @param {Partial<State>} changes
 */
export function go(changes) {
    const next = {...state, ...changes};
    if (addressOf(next) === addressOf(state))
        return;
    rewriteAddress();
    state = next;
    history.pushState({steps: stepsBack() + 1}, '', addressOf(state));
    onChange();
}

/**
 * Changes the present step.
 * @param {Partial<State>} changes
 */
export function amend(changes) {
    state = {...state, ...changes};
    rewriteAddressSoon();
    onChange();
}

/** A view that came by a link has no steps, so its parts are undone from the narrowest on. */
export function goBack() {
    if (stepsBack()) {
        rewriteAddress();
        history.back();
        return;
    }
    /** @type {(keyof State)[]} */
    const parts = ['zoom', 'from', 'method', 'search', 'before', 'time', 'keep', 'drop', 'threads'];
    const narrowest = parts.find((part) => state[part]);
    if (narrowest)
        amend({[narrowest]: '', at: '', match: ''});
}
