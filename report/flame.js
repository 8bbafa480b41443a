// Draws the flame graph. A node is the list of the stacks that pass through it, and finds its children only when it
// is first drawn, so a view costs what is visible of it.
'use strict';

const ROW = 18;
const NARROWEST = 0.7;
// In the order of enum frame_kind: the colour's name in the style sheet, and the legend's text.
const KINDS = [
    ['compiled', 'Compiled Java'],
    ['inlined', 'Inlined'],
    ['interpreted', 'Interpreted'],
    ['jvm', 'JVM'],
    ['native', 'Native'],
    ['kernel', 'Kernel'],
    ['mark', ''],
    ['compiled', 'Java'],
];
const MARK = 6;

const byId = (id) => document.getElementById(id);
const canvas = byId('graph');
const view = byId('view');
const state = {
    callers: false,
    matches: null,
    root: null,
    zoomed: null,
    selected: null,
    rows: []
};
let data;
let stacks;

// --- Data

async function unpack() {
    const text = atob(byId('data').textContent);
    const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'))).json();
}

const nameOf = (label) => data.labels[4 * label];
const kindOf = (label) => data.labels[4 * label + 1];
const placeOf = (label) =>
    data.labels[4 * label + 3] && `${data.texts[data.labels[4 * label + 2]]}:${data.labels[4 * label + 3]}`;

// A stack's labels are its process, its thread, and then its frames from the root.
function readStacks(numbers, isBase) {
    const result = [];
    let labels = new Int32Array(0);
    for (let at = 0; at < numbers.length;) {
        const [weight, kept, added] = [numbers[at++], numbers[at++], numbers[at++]];
        const previous = labels;
        labels = new Int32Array(kept + added);
        labels.set(previous.subarray(0, kept));
        for (let i = kept; i < labels.length; i++)
            labels[i] = numbers[at++];
        result.push({labels, weight: isBase ? 0 : weight, base: isBase ? weight : 0});
    }
    return result;
}

// The label in this row of the current view, or undefined below the stack's end.
function labelAt({labels}, depth) {
    if (state.callers)
        return depth <= labels.length - (data.byThread ? 1 : 2) ? labels[labels.length - depth] : undefined;
    return labels[depth === 1 || data.byThread ? depth - 1 : depth];
}

function makeNode(parent, name) {
    const depth = parent ? parent.depth + 1 : 0;
    return {parent, depth, name, stacks: [], weight: 0, base: 0, kinds: KINDS.map(() => 0), children: null};
}

function addStack(node, stack, kind) {
    node.stacks.push(stack);
    node.weight += stack.weight;
    node.base += stack.base;
    node.kinds[kind] += stack.weight;
}

// A method is one node whether it ran compiled, inlined or interpreted; its bar is split among those colours.
function childrenOf(node) {
    if (!node.children) {
        const byName = new Map();
        for (const stack of node.stacks) {
            const label = labelAt(stack, node.depth + 1);
            if (label === undefined)
                continue;
            if (!byName.has(nameOf(label)))
                byName.set(nameOf(label), makeNode(node, nameOf(label)));
            addStack(byName.get(nameOf(label)), stack, kindOf(label));
        }
        const alphabetically = (a, b) => (textOf(a) < textOf(b) ? -1 : 1);
        node.children = [...byName.values()]
                            .filter((child) => child.weight)
                            .sort((a, b) => (state.callers && b.weight - a.weight) || alphabetically(a, b));
    }
    return node.children;
}

const textOf = (node) => (node.parent ? data.texts[node.name] : 'all');
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
const SCALES = {
    nanoseconds: {step: 1000, names: ['ns', 'µs', 'ms', 's']},
    bytes: {step: 1024, names: ['B', 'KB', 'MB', 'GB', 'TB']},
};
const unitScale = () => data.byPeriod && SCALES[data.profile.unit];

function amount(weight) {
    if (!unitScale())
        return `${weight.toLocaleString('en')} ${
            data.byPeriod  ? data.profile.event
            : weight === 1 ? 'sample'
                           : 'samples'}`;
    const {step, names} = unitScale();
    let power = 0;
    while (power + 1 < names.length && weight >= step ** (power + 1))
        power++;
    return `${(weight / step ** power).toLocaleString('en', {maximumFractionDigits: 2})} ${names[power]}`;
}

const shareChange = (node) => node.weight / state.root.weight - (node.base && node.base / state.root.base);

// --- Drawing

function layOut() {
    const rows = [];
    const place = (node, x, width) => (rows[node.depth] ??= []).push({node, x, width});
    const scale = view.clientWidth / state.zoomed.weight;
    for (let node = state.zoomed.parent; node; node = node.parent)
        place(node, 0, view.clientWidth);
    for (const waiting = state.zoomed.weight ? [[state.zoomed, 0]] : []; waiting.length;) {
        let [node, x] = waiting.pop();
        place(node, x, node.weight * scale);
        for (const child of childrenOf(node)) {
            if (child.weight * scale >= NARROWEST)
                waiting.push([child, x]);
            x += child.weight * scale;
        }
    }
    state.rows = rows;
    byId('extent').style.height = `${Math.max(rows.length * ROW, view.clientHeight)}px`;
    byId('reset').disabled = state.zoomed === state.root;
    draw();
}

function fillBar(context, colour, {node, x, width}, y) {
    const fill = (name, from, length) => {
        context.fillStyle = colour(name);
        context.fillRect(from, y, length, ROW - 1);
    };
    const inner = width > 3 ? width - 1 : width;
    if (state.matches?.[node.name]) {
        fill('match', x, inner);
    } else if (data.base) {
        // Full colour for a share that has doubled or halved.
        const share = node.weight / state.root.weight;
        const change = shareChange(node);
        fill('mark', x, inner);
        context.globalAlpha *= Math.min(1, 2 * Math.abs(change) / Math.max(share, share - change));
        fill(change > 0 ? 'more' : 'less', x, inner);
    } else {
        let from = x;
        node.kinds.forEach((weight, kind) => {
            if (weight)
                fill(KINDS[kind][0], from, inner * weight / node.weight);
            from += inner * weight / node.weight;
        });
    }
}

// Gives up the package first, and then the end.
function fitText(context, text, room) {
    const fits = (candidate) => context.measureText(candidate).width <= room;
    if (fits(text))
        return text;
    let short = text.replace(/^([a-z_][\w$]*\.)+(?=[A-Z])/, '');
    if (fits(short))
        return short;
    short = short.slice(0, room / 4);
    while (short && !fits(`${short}…`))
        short = short.slice(0, -1);
    return short.length > 1 ? `${short}…` : '';
}

function draw() {
    const style = getComputedStyle(document.documentElement);
    const colours = {};
    const colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`));
    Object.assign(canvas, {width: view.clientWidth * devicePixelRatio, height: view.clientHeight * devicePixelRatio});
    Object.assign(canvas.style, {width: `${view.clientWidth}px`, height: `${view.clientHeight}px`});
    const context = canvas.getContext('2d');
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(
        context,
        {font: '12px system-ui, sans-serif', textBaseline: 'middle', lineWidth: 2, strokeStyle: colour('text')});
    const first = Math.floor(view.scrollTop / ROW);
    for (const bar of state.rows.slice(first, first + view.clientHeight / ROW + 2).flat()) {
        const y = bar.node.depth * ROW - Math.round(view.scrollTop);
        context.globalAlpha = bar.node.depth < state.zoomed.depth ? 0.45 : 1;
        fillBar(context, colour, bar, y);
        context.globalAlpha = 1;
        context.fillStyle = colour('text');
        if (bar.width > 28)
            context.fillText(fitText(context, textOf(bar.node), bar.width - 8), bar.x + 4, y + ROW / 2);
        if (bar.node === state.selected)
            context.strokeRect(bar.x + 1, y + 1, Math.max(bar.width - 3, 1), ROW - 3);
    }
}

// --- What a frame is

function describe(node) {
    const places = new Map();
    let own = 0;
    for (const stack of node.stacks) {
        const place = node.parent && stack.weight && placeOf(labelAt(stack, node.depth));
        if (place)
            places.set(place, (places.get(place) ?? 0) + stack.weight);
        if (labelAt(stack, node.depth + 1) === undefined)
            own += stack.weight;
    }
    const shares = (pairs) =>
        pairs.sort((a, b) => b[1] - a[1])
            .filter(([, weight], rank) => rank < 3 && weight >= node.weight / 200)
            .map(([text, weight]) =>
                     (weight < node.weight ? `${text} (${Math.round(100 * weight / node.weight)}%)` : text));
    const change = 100 * shareChange(node);
    return [
        textOf(node),
        `${amount(node.weight)}, ${percent(node.weight, state.root.weight)}${
            state.callers ? '' : `; self ${percent(own, state.root.weight)}`}`,
        data.base && `${change < 0 ? '−' : '+'}${Math.abs(change).toFixed(2)} points from ${
                         percent(node.base, state.root.base)} in the base`,
        shares(KINDS.map(([, text], kind) => [text, node.kinds[kind]]).filter(([text, weight]) => text && weight))
            .join(', '),
        ...shares([...places]),
    ].filter(Boolean);
}

function element(tag, text) {
    return Object.assign(document.createElement(tag), {textContent: text});
}

function select(node) {
    state.selected = node;
    byId('status').textContent = node ? describe(node).join(' · ') : state.root.weight ? '' : 'There are no samples.';
}

function nodeAt(event) {
    const row = state.rows[Math.floor((event.offsetY + view.scrollTop) / ROW)];
    return row?.find(({x, width}) => event.offsetX >= x && event.offsetX < x + width)?.node;
}

function hover(event) {
    const node = nodeAt(event);
    const tip = byId('tip');
    tip.hidden = !node;
    canvas.style.cursor = node ? 'pointer' : '';
    if (!node)
        return;
    tip.replaceChildren(...describe(node).map((line) => element('div', line)));
    const below = event.clientY + 18;
    tip.style.left = '0';
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 8}px`;
}

// --- Controls

function zoom(node) {
    state.zoomed = node;
    select(node.weight ? node : null);
    layOut();
}

// A Java name such as a$b or f(int) is found as typed, and also as a regular expression if it is one.
function search() {
    const query = byId('search').value.trim();
    let pattern = null;
    try {
        pattern = new RegExp(query, 'i');
    } catch {
        // It is plain text.
    }
    state.matches =
        query ? data.texts.map((text) => text.toLowerCase().includes(query.toLowerCase()) || pattern?.test(text))
              : null;
    const isMatch = (label, i) => state.matches[nameOf(label)] && (i !== 1 || data.byThread);
    const matched =
        query ? state.root.stacks.reduce((sum, stack) => sum + (stack.labels.some(isMatch) ? stack.weight : 0), 0) : 0;
    byId('matched').textContent = query && `${percent(matched, state.root.weight)} matched`;
    draw();
}

function rebuild() {
    const thread = Number(byId('thread').value);
    state.root = makeNode(null, -1);
    for (const stack of stacks) {
        if (thread < 0 || nameOf(stack.labels[1]) === thread)
            addStack(state.root, stack, MARK);
    }
    view.scrollTop = 0;
    zoom(state.root);
    search();
}

function toggleCallers() {
    state.callers = !state.callers;
    byId('callers').setAttribute('aria-pressed', state.callers);
    rebuild();
}

function setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    if (state.root)
        draw();
}

const toggleTheme = () => setTheme(document.documentElement.dataset.theme !== 'dark');

function goTo(node) {
    if (!node)
        return;
    select(node);
    view.scrollTop = Math.max(Math.min(view.scrollTop, node.depth * ROW), (node.depth + 1) * ROW - view.clientHeight);
    if (state.rows[node.depth]?.some((bar) => bar.node === node))
        draw();
    else
        zoom(node);
}

function moveSideways(step) {
    const row = state.rows[state.selected.depth].slice().sort((a, b) => a.x - b.x);
    goTo(row[row.findIndex((bar) => bar.node === state.selected) + step]?.node);
}

const KEYS = {
    'ArrowUp': () => goTo(state.selected.parent),
    'ArrowDown': () => goTo(
        childrenOf(state.selected).reduce((widest, node) => (widest?.weight >= node.weight ? widest : node), null)),
    'ArrowLeft': () => moveSideways(-1),
    'ArrowRight': () => moveSideways(1),
    'Enter': () => zoom(state.selected),
    'Escape': () => zoom(state.root),
    '/': () => byId('search').select(),
    'i': toggleCallers,
    't': toggleTheme,
};

function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !state.selected)
        return;
    if (event.target === byId('search')) {
        if (event.key === 'Escape') {
            event.target.value = '';
            search();
        }
        if (event.key === 'Escape' || event.key === 'Enter')
            view.focus();
    } else if (KEYS[event.key] && event.target !== byId('thread') &&
               !(event.key === 'Enter' && event.target.matches('button'))) {
        event.preventDefault();
        byId('tip').hidden = true;
        KEYS[event.key]();
    }
}

function fillHeader() {
    const {file, event, seconds} = data.profile;
    const threads = new Map();
    for (const {labels, weight} of stacks) {
        if (weight)
            threads.set(nameOf(labels[1]), (threads.get(nameOf(labels[1])) ?? 0) + weight);
    }
    const total = [...threads.values()].reduce((sum, weight) => sum + weight, 0);
    document.title = `${file} – flame graph`;
    byId('title').textContent = data.base ? `${file} against ${data.base.file}` : file;
    byId('summary').textContent =
        `${amount(total)}${data.byPeriod && !unitScale() ? '' : ` of ${event}`} in ${seconds.toFixed(1)} s`;
    byId('thread').append(new Option('All threads', -1));
    for (const [name, weight] of [...threads].sort((a, b) => b[1] - a[1])) {
        byId('thread').append(new Option(`${data.texts[name]} (${percent(weight, total)})`, name));
    }
    const legend =
        data.base ? [['more', 'Larger share'], ['mark', 'The same'], ['less', 'Smaller share']] : KINDS.slice(0, MARK);
    for (const [colour, text] of legend) {
        byId('legend').appendChild(element('li', text)).style.setProperty('--swatch', `var(--${colour})`);
    }
}

async function start() {
    setTheme(matchMedia('(prefers-color-scheme: dark)').matches);
    data = await unpack();
    stacks = readStacks(data.profile.stacks, false).concat(readStacks(data.base?.stacks ?? [], true));
    fillHeader();
    rebuild();
    canvas.onmousemove = hover;
    canvas.onmouseleave = () => { byId('tip').hidden = true; };
    canvas.onclick = (event) => zoom(nodeAt(event) ?? state.zoomed);
    view.onscroll = draw;
    byId('search').oninput = search;
    byId('thread').onchange = rebuild;
    byId('callers').onclick = toggleCallers;
    byId('reset').onclick = () => zoom(state.root);
    byId('theme').onclick = toggleTheme;
    document.onkeydown = onKey;
    new ResizeObserver(layOut).observe(view);
    document.body.dataset.drawnAfter = Math.round(performance.now());
}

start().catch((error) => { byId('status').textContent = `This browser cannot show the graph: ${error.message}`; });
