// The table of methods, and in its place one method's callers, callees and lines.
import {fileOf, head, lineOf, numberOfText} from './data.js';
import {button, byId, element, nameElement, refill} from './dom.js';
import {amountText, changeText, percentText} from './format.js';
import {memo} from './memo.js';
import {isNoise, modelOf} from './model.js';
import {methodDetail, methodRows, shownLabels} from './rows.js';
import {linesOf, NO_PATHS} from './state.js';
import {go, state} from './store.js';

/**
 * @typedef {import('./rows.js').Row} Row
 * @typedef {import('./model.js').Model} Model
 */

const ROWS_AT_A_TIME = 100;
const NEIGHBOURS_AT_A_TIME = 8;

/** @param {Model} model @param {number} now @param {number} before */
function figureCell(model, now, before) {
    const unit = model.tree.event.unit;
    if (!model.before) {
        const share = percentText(now, model.now.ofNode[0]);
        return element(
            'td', {class: now ? 'figure' : 'figure zero', style: `--share: ${share}`, title: amountText(now, unit)},
            element('b', {}, share), ' ', element('small', {}, amountText(now, unit)));
    }
    const verdict = isNoise(model, now, before) ? 'zero' : now > before ? 'more' : 'less';
    const sides = `${amountText(before, unit)} → ${now || !before ? amountText(now, unit) : 'gone'}`;
    return element('td', {class: `figure change ${verdict}`, title: verdict === 'zero' ? 'Within sampling noise' : ''},
                   element('b', {}, changeText(now - before, unit)), ' ', element('small', {}, sides));
}

/** @param {Model} model @param {Row} row @param {Node} last */
function rowElement(model, row, last) {
    return element('tr', {}, figureCell(model, row.self, row.selfBefore), figureCell(model, row.total, row.totalBefore),
                   element('td', {}, last));
}

/**
 * Only the first of a table is a stop for Tab; the arrows lead to the others.
 * @param {string} list
 * @param {Row} row
 * @param {number} index
 */
function methodButton(list, row, index) {
    const name = head.texts[row.key];
    return button(`${list} ${row.key}`, () => go({method: name}), {class: 'row', tabindex: index ? '-1' : '0'},
                  nameElement(name));
}

/**
 * In a comparison it goes by the size of the change, with noise last.
 * @param {Model} model
 * @param {Row[]} rows
 * @param {string} sort
 */
function sortRows(model, rows, sort) {
    const column = sort.replace('-', '');
    /** @param {Row} row @param {boolean} isTotal */
    const size = (row, isTotal) => {
        const [now, before] = isTotal ? [row.total, row.totalBefore] : [row.self, row.selfBefore];
        const change = Math.abs(now - before);
        return model.before && isNoise(model, now, before) ? -1 / (1 + change) : change;
    };
    /** @param {Row} a @param {Row} b */
    const byName = (a, b) => head.texts[a.key] < head.texts[b.key] ? -1 : 1;
    const isTotal = column === 'total';
    const sorted = [...rows].sort(column === 'name' ? byName
                                                    : (a, b) => size(b, isTotal) - size(a, isTotal) ||
                                                                size(b, !isTotal) - size(a, !isTotal) || byName(a, b));
    return sort[0] === '-' ? sorted.reverse() : sorted;
}

/**
 * @param {string} id
 * @param {(Node | string)[]} headings
 * @param {Row[]} rows
 * @param {number} count
 * @param {(row: Row, index: number) => HTMLElement} make
 */
function tableElement(id, headings, rows, count, make) {
    const body = element('tbody', {});
    const more = button(`${id} more`, () => {
        const first = body.children.length;
        addRows(ROWS_AT_A_TIME);
        body.children[first].querySelector('button')?.focus();
    }, {class: 'rest'});
    /** @param {number} added */
    function addRows(added) {
        const first = body.children.length;
        body.append(...rows.slice(first, first + added).map((row, i) => make(row, first + i)));
        more.textContent = `${(rows.length - body.children.length).toLocaleString('en')} more`;
        more.hidden = body.children.length === rows.length;
    }
    addRows(count);
    const cells = headings.map((heading) => heading instanceof HTMLElement ? heading : element('th', {}, heading));
    return [element('table', {id}, element('thead', {}, element('tr', {}, ...cells)), body), more];
}

/** @param {string} column @param {string} text @param {string} sort */
function sortingHeading(column, text, sort) {
    const isSorted = sort.replace('-', '') === column;
    const isRising = (column === 'name') !== (sort[0] === '-');
    const next = sort === column ? `-${column}` : column;
    return element('th', isSorted ? {'aria-sort': isRising ? 'ascending' : 'descending'} : {},
                   button(`sort ${column}`, () => go({sort: next === 'self' ? '' : next}), {}, text));
}

/** @param {Model} model @param {string} sort */
function methodsElements(model, sort) {
    const {tree, now, before, found} = model;
    const all = methodRows(tree, now, before, shownLabels(model.isJavaOnly));
    const rows = sortRows(model, all.filter((row) => !found.names || found.names[row.key]), sort);
    const headings = [
        sortingHeading('self', before ? 'Change in self' : 'Self', sort),
        sortingHeading('total', before ? 'In total' : 'Total', sort),
        sortingHeading('name', found.names ? 'Matching method' : 'Method', sort)
    ];
    return tableElement('methods', headings, rows, ROWS_AT_A_TIME,
                        (row, i) => rowElement(model, row, methodButton('method', row, i)));
}

/** @param {Model} model @param {Row[]} rows Of one file, by line. */
function linesElements(model, rows) {
    const file = fileOf(rows[0].key);
    const source = head.sources.find((each) => each.file === file);
    /** @param {number} line */
    const lineElement = (line) =>
        element('span', {class: 'line'}, element('small', {}, line ? String(line) : 'no line'), ' ',
                element('code', {}, source?.lines[line] ?? ''));
    const heading =
        element('th', {title: source?.origin ?? head.texts[file]}, head.texts[file].replace(/.*\//, '') || 'Line');
    const body = rows.flatMap((row, i) => {
        const line = lineOf(row.key);
        const around = [];
        const after = i ? lineOf(rows[i - 1].key) : line - 2;
        for (let other = Math.max(after + 1, line - 6); source && other < line; other++) {
            if (other in source.lines)
                around.push(element('tr', {class: 'context'}, element('td', {}), element('td', {}),
                                    element('td', {}, lineElement(other))));
        }
        return [...around, rowElement(model, row, lineElement(line))];
    });
    return element(
        'table', {class: 'lines'},
        element('thead', {}, element('tr', {}, element('th', {}, 'Self'), element('th', {}, 'Total'), heading)),
        element('tbody', {}, ...body));
}

/** @param {'keep' | 'drop'} list @param {string} name */
export function filterByFrame(list, name) {
    if (name && !linesOf(state[list]).includes(name))
        go({
            [list]: [...linesOf(state[list]), name].join('\n'),
            match: '',
            ...list === 'drop' ? {...NO_PATHS, method: '', from: ''} : {}
        });
}

/** @param {string} name */
function actionsElement(name) {
    /** @param {string} callers */
    const graphFrom = (callers) => () => go({from: name, callers, ...NO_PATHS});
    return element(
        'div', {class: 'actions'}, button('all', () => go({method: ''}), {}, '← All methods'),
        button('graph callers', graphFrom('on'), {}, 'Graph callers'),
        button('graph callees', graphFrom(''), {}, 'Graph callees'),
        button('keep', () => filterByFrame('keep', name), {title: 'Keep only the stacks that have it'}, 'Keep'),
        button('drop', () => filterByFrame('drop', name), {title: 'Drop the stacks that have it'}, 'Drop'));
}

/** @param {Model} model @param {string} name */
function detailElements(model, name) {
    const detail = methodDetail(model.tree, model.now, model.before, shownLabels(model.isJavaOnly), numberOfText(name));
    const parts = [actionsElement(name), element('h2', {}, name)];
    if (!detail.own.length)
        return [...parts, element('p', {}, 'It is in none of the chosen samples.')];
    parts.push(tableElement('own', ['Self', 'Total', ''], detail.own, 1,
                            (row) => rowElement(model, row, element('span', {}, 'wherever it is called')))[0]);
    for (const [id, heading] of /** @type {const} */ ([['callers', 'Called by'], ['callees', 'Calls']])) {
        if (detail[id].length)
            parts.push(...tableElement(`${id}-table`, ['Self', 'Total', heading], sortRows(model, detail[id], 'total'),
                                       NEIGHBOURS_AT_A_TIME,
                                       (row, i) => rowElement(model, row, methodButton(id, row, i))));
    }
    const lines = [...detail.lines].sort((a, b) => lineOf(a.key) - lineOf(b.key));
    if (lines.some((row) => lineOf(row.key))) {
        for (const file of new Set(lines.map((row) => fileOf(row.key))))
            parts.push(linesElements(model, lines.filter((row) => fileOf(row.key) === file)));
    }
    return parts;
}

const showTables = memo(/** @param {...unknown} inputs Which say when it must be done again. */ (...inputs) => {
    const model = modelOf(state);
    refill(byId('tables'),
           state.method ? detailElements(model, state.method) : methodsElements(model, state.sort || 'self'));
    byId('tables').classList.toggle('comparing', Boolean(model.before));
    byId('tables').scrollTop = 0;
    return inputs;
});

export function renderTables() {
    const model = modelOf(state);
    showTables(model.now, model.before, model.isJavaOnly, model.found, state.method, state.sort);
}

export function startTables() {
    byId('tables').addEventListener('click', ({target}) => {
        if (target instanceof HTMLElement && !target.closest('button') && !getSelection()?.toString())
            target.closest('tbody tr')?.querySelector('button')?.click();
    });
    byId('tables').addEventListener('keydown', (event) => {
        const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
        if (!step)
            return;
        const rows = [.../** @type {NodeListOf<HTMLElement>} */ (byId('tables').querySelectorAll('button.row'))];
        event.preventDefault();
        event.stopPropagation();
        rows[rows.findIndex((row) => row === event.target) + step]?.focus();
    });
}
