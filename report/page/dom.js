// Builds elements. Text from the recording only ever becomes a text node or an attribute's value.
import {splitPackage} from './format.js';

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** @param {string} id */
export const canvasById = (id) => /** @type {HTMLCanvasElement} */ (byId(id));

/** @param {string} tag @param {Record<string, string>} attributes @param {...(Node | string)} children */
export function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes))
        made.setAttribute(name, value);
    made.append(...children);
    return made;
}

/**
 * @param {string} key Tells it from the others in its container, so that it keeps the focus when it is made again.
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 * @param {...(Node | string)} children
 */
export function button(key, action, attributes, ...children) {
    const made = element('button', {'type': 'button', 'data-key': key, ...attributes}, ...children);
    made.addEventListener('click', action);
    return made;
}

/**
 * A frame's name, in which the package gives way first.
 * @param {string} name
 */
export function nameElement(name) {
    const [prefix, rest] = splitPackage(name);
    return element('span', {class: 'name', title: name}, element('span', {class: 'package'}, prefix),
                   element('span', {}, rest));
}

/** @param {HTMLElement} container @param {(Node | string)[]} children */
export function refill(container, children) {
    const hadFocus = container.contains(document.activeElement);
    const key = document.activeElement?.getAttribute('data-key');
    container.replaceChildren(...children);
    if (!hadFocus)
        return;
    const keyed = [.../** @type {NodeListOf<HTMLElement>} */ (container.querySelectorAll('[data-key]'))];
    (keyed.find((each) => each.dataset.key === key) ?? keyed[0] ?? byId('view')).focus({preventScroll: true});
}

/** @param {string} id @param {boolean} isPressed */
export function setPressed(id, isPressed) {
    byId(id).setAttribute('aria-pressed', String(isPressed));
}

/** @returns {(name: string) => string} The present theme's colours. */
export function readColours() {
    const style = getComputedStyle(document.documentElement);
    /** @type {Record<string, string>} */
    const known = {};
    return (name) => known[name] ??= style.getPropertyValue(`--${name}`);
}

/**
 * Clears the canvas, and gives it the screen's resolution.
 * @param {HTMLCanvasElement} canvas
 */
export function beginDrawing(canvas) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '12px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    return {pen, width, height};
}

/** @param {string[]} lines None hides it. @param {{clientX: number, clientY: number}} pointer */
export function showTip(lines, {clientX, clientY}) {
    const tip = byId('tip');
    tip.hidden = !lines.length;
    tip.replaceChildren(...lines.map((line) => element('div', {}, line)));
    tip.style.left = '0';
    const isBelow = clientY + 20 + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 4))}px`;
    tip.style.top = `${isBelow ? clientY + 18 : clientY - 8 - tip.offsetHeight}px`;
}

export function hideTip() {
    byId('tip').hidden = true;
}
