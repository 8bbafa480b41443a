// Unpacks what the tool has put in the page. docs/page.md describes the bytes.

/**
 * @typedef {object} Whole What one recording has of one event.
 * @property {string} file
 * @property {number} entryCount
 * @property {number} samples
 * @property {number} duration In milliseconds.
 * @property {number} scale What its weights are multiplied by.
 *
 * @typedef {object} EventHead
 * @property {string} name
 * @property {string} unit
 * @property {boolean} hasEndMarks
 * @property {number} step The milliseconds to which its times are rounded down.
 * @property {number} stackCount
 * @property {number} nodeCount
 * @property {Whole[]} wholes The recording, and then any base.
 * @property {number[]} sizes Of its streams.
 *
 * @typedef {object} Head
 * @property {EventHead[]} events The first is shown at first.
 * @property {string[]} texts
 * @property {number[]} labels Name, kind, file and line in turn.
 * @property {number[]} threads The texts of its process and of its name, in turn.
 * @property {number} roots How many labels of a stack come before its frames.
 * @property {number[]} pauses Start and length in turn, in milliseconds.
 * @property {number | null} clock Milliseconds since 1970 at time 0, as the clock on the wall showed them.
 * @property {string} command
 * @property {string} filters
 * @property {string[]} warnings
 * @property {{file: number, origin: string, lines: Record<string, string>}[]} sources
 *
 * @typedef {object} Entries Samples; those of one stack, thread and time are one entry.
 * @property {Int32Array} stack
 * @property {Int32Array} thread
 * @property {Float64Array} time In milliseconds.
 * @property {Float64Array} weight
 * @property {number} meanWeight Of a sample.
 *
 * @typedef {object} Tree All stacks of one event. Node 0 is the root, and each is followed by those under it.
 * @property {EventHead} event
 * @property {Int32Array} label
 * @property {Int32Array} name
 * @property {Int32Array} parent
 * @property {Int32Array} end The first node that is not under it.
 * @property {Uint16Array} depth
 * @property {Int32Array} leaves The last node of each stack.
 * @property {Entries[]} sides As the event's wholes.
 */

/** In the order of enum page_kind: the colour's name in the style sheet, and the legend's text. */
export const KINDS = [
    ['c2', 'C2'], ['c2-inlined', 'Inlined by C2'], ['c1', 'C1'], ['c1-inlined', 'Inlined by C1'],
    ['compiled', 'Compiled otherwise'], ['inlined', 'Inlined otherwise'], ['interpreted', 'Interpreted'],
    ['java', 'Java'], ['jvm', 'JVM'], ['native', 'Native'], ['kernel', 'Kernel'], ['mark', 'Not code']
];
export const FIRST_OTHER_KIND = 8;
export const MARK_KIND = 11;
export const NO_JAVA_TEXT = 1;

/** @type {Head} */
export let head;
/** @type {Uint8Array} */
let streams;

/** @param {string} base64 */
export async function unpack(base64) {
    const text = atob(base64);
    const packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++)
        packed[i] = text.charCodeAt(i);
    const inflated = new Blob([packed]).stream().pipeThrough(new DecompressionStream('deflate'));
    const bytes = new Uint8Array(await new Response(inflated).arrayBuffer());
    const headEnd = bytes.indexOf(0);
    head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, headEnd)));
    streams = bytes.subarray(headEnd + 1);
}

/** @param {number} label */
export const kindOf = (label) => head.labels[4 * label + 1];
/** @param {number} label */
export const fileOf = (label) => head.labels[4 * label + 2];
/** @param {number} label */
export const lineOf = (label) => head.labels[4 * label + 3];

/** @type {Map<string, number>} */
const textNumbers = new Map();

/** @param {string} text @returns {number} -1 if the page has no such text. */
export function numberOfText(text) {
    if (!textNumbers.size)
        head.texts.forEach((each, i) => textNumbers.set(each, i));
    return textNumbers.get(text) ?? -1;
}

class Stream {
    /** @param {number} at */
    constructor(at) {
        this.at = at;
    }

    next() {
        let value = 0;
        for (let unit = 1;; unit *= 128) {
            const byte = streams[this.at++];
            value += (byte & 127) * unit;
            if (!(byte >= 128))
                return value;
        }
    }

    nextSigned() {
        const value = this.next();
        return value % 2 ? -(value + 1) / 2 : value / 2;
    }
}

/** @param {number} index */
function openStreams(index) {
    let at = 0;
    const opened = head.events.map((event) => event.sizes.map((size) => {
        at += size;
        return new Stream(at - size);
    }));
    return opened[index];
}

/** @param {Tree} tree @param {Stream[]} from */
function readStacks({label, name, parent, end, depth, leaves}, [dropped, added, choices, news]) {
    /** @type {number[][]} */
    const followers = Array.from({length: head.labels.length / 4}, () => []);
    let node = 0;
    let count = 1;
    for (let stack = 0; stack < leaves.length; stack++) {
        for (let left = dropped.next(); left; left--) {
            end[node] = count;
            node = parent[node];
        }
        for (let left = added.next(); left; left--) {
            const known = followers[label[node]];
            const choice = choices.next();
            if (!choice)
                known.push(news.next());
            label[count] = known[(choice || known.length) - 1];
            name[count] = head.labels[4 * label[count]];
            parent[count] = node;
            depth[count] = depth[node] + 1;
            node = count;
            count++;
        }
        leaves[stack] = node;
    }
    for (; node; node = parent[node])
        end[node] = count;
    end[0] = count;
}

/** @param {EventHead} event @param {Whole} whole @param {Stream[]} from @returns {Entries} */
function readEntries(event, {entryCount, samples, scale}, [counts, threads, times, weights]) {
    const stack = new Int32Array(entryCount);
    const thread = new Int32Array(entryCount);
    const time = new Float64Array(entryCount);
    const weight = new Float64Array(entryCount);
    let [at, steps, amount, sum] = [0, 0, 0, 0];
    for (let number = 0; number < event.stackCount; number++) {
        for (let left = counts.next(); left; left--, at++) {
            steps += times.nextSigned();
            amount += weights.nextSigned();
            stack[at] = number;
            thread[at] = threads.next();
            time[at] = steps * event.step;
            weight[at] = amount * scale;
            sum += weight[at];
        }
    }
    return {stack, thread, time, weight, meanWeight: sum / (samples || 1)};
}

/** @type {Tree[]} */
const trees = [];

/**
 * An event is read when it is first shown.
 * @param {number} index
 */
export function treeOf(index) {
    if (trees[index])
        return trees[index];
    const event = head.events[index];
    const from = openStreams(index);
    const perNode = () => new Int32Array(event.nodeCount);
    trees[index] = {
        event,
        label: perNode(),
        name: perNode(),
        parent: perNode(),
        end: perNode(),
        depth: new Uint16Array(event.nodeCount),
        leaves: new Int32Array(event.stackCount),
        sides: event.wholes.map((whole, i) => readEntries(event, whole, from.slice(4 + 4 * i)))
    };
    readStacks(trees[index], from);
    return trees[index];
}
