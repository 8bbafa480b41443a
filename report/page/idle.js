// Which of the samples of `wall` are of threads that have nothing to do.
import {head} from './data.js';

/** @typedef {import('./data.js').Tree} Tree */

// Where the JDK, and the common servers, wait for work.
const WAITING_PLACES = [
    'ThreadPoolExecutor.getTask', 'ForkJoinPool.awaitWork', 'SelectorImpl.select', 'ServerSocket.accept',
    'ServerSocketChannelImpl.accept', 'ReferenceQueue.remove', 'Reference.waitForReferencePendingList',
    'TimerThread.mainLoop', 'SingleThreadEventExecutor.takeTask', 'epoll.Native.epollWait', 'Runner.idleJobPoll'
];
const WAITS_FOR_WORK = new RegExp(`[.$](${WAITING_PLACES.join('|').replaceAll('.', '\\.')})\\b`);
const QUIET_ENDS = ['[sleeping]', '[waiting]'];
const WAIT_ENDS = [...QUIET_ENDS, '[in native]'];
// A thread that starts or ends in the recording runs a little.
const MOST_RUNS_OF_IDLE_THREAD = 4;

/**
 * A timer's task runs under its loop, so only a wait directly there counts.
 * @param {Tree} tree
 * @param {number} leaf
 */
function waitsForWork({name, parent, depth}, leaf) {
    for (let node = parent[leaf]; depth[node] > head.roots; node = parent[node]) {
        const text = head.texts[name[node]];
        if (WAITS_FOR_WORK.test(text))
            return true;
        if (!/^(java|jdk|sun|org\.apache\.tomcat\.util\.threads|io\.netty|org\.eclipse\.jetty\.util)\./.test(text))
            return false;
    }
    return depth[leaf] === head.roots + 1;
}

/** @param {Tree} tree @returns {{stacks: Uint8Array, threads: Uint8Array}} 1 for each that is idle. */
export function findIdle(tree) {
    const ends = Array.from(tree.leaves, (leaf) => head.texts[tree.name[leaf]]);
    const stacks =
        Uint8Array.from(tree.leaves, (leaf, i) => Number(WAIT_ENDS.includes(ends[i]) && waitsForWork(tree, leaf)));
    const count = head.threads.length / 2;
    const [runs, quiet, all] = [0, 0, 0].map(() => new Float64Array(count));
    for (const {stack, thread, weight} of tree.sides) {
        for (let i = 0; i < stack.length; i++) {
            const end = ends[stack[i]];
            all[thread[i]] += weight[i];
            if (QUIET_ENDS.includes(end))
                quiet[thread[i]] += weight[i];
            else if (end !== '[waiting for a CPU]' && end !== '[JVM pause]')
                runs[thread[i]]++;
        }
    }
    const threads =
        Uint8Array.from(runs, (each, i) => Number(each <= MOST_RUNS_OF_IDLE_THREAD && quiet[i] > 0.9 * all[i]));
    return {stacks, threads};
}
