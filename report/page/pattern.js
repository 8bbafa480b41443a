// Regular expressions that take time in proportion to the text. The browser's own backtrack, and can take years.
// An expression becomes a set of steps, which are all followed at once; the sets that come up are remembered.

/**
 * @typedef {object} Step
 * @property {RegExp | 'start' | 'end' | 'fork' | 'match'} test For one character, if it is a RegExp.
 * @property {number[]} next
 *
 * @typedef {(next: number) => number} Piece Adds its steps before that one, and returns the first.
 *
 * @typedef {object} StepSet
 * @property {number[]} steps
 * @property {boolean} hasMatch
 * @property {Map<number, StepSet>} after By character.
 * @property {boolean} [matchesAtEnd]
 */

const MOST_STEPS = 1000;
const MOST_SETS = 2000;
const TOKEN =
    /\[(?:\\.|[^\]\\])*\]|\\(?:x[\da-f]{2}|u[\da-f]{4}|.)|\(\?(?:<?[=!]|:|<\w+>)|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gis;

class Expression {
    /**
     * It throws an error that says what is wrong.
     * @param {string} source
     */
    constructor(source) {
        new RegExp(source);
        /** @type {string[]} */
        this.tokens = [...source.match(TOKEN) ?? []];
        /** @type {Step[]} */
        this.steps = [{test: 'match', next: []}];
        this.first = this.readChoice()(0);
        /** @type {Map<string, StepSet>} */
        this.sets = new Map();
        this.startSet = this.setOf([this.first], true, false);
    }

    /** @param {Step['test']} test @param {number[]} next */
    addStep(test, next) {
        if (this.steps.length > MOST_STEPS)
            throw new Error('it is too long');
        return this.steps.push({test, next}) - 1;
    }

    /** @returns {Piece} */
    readChoice() {
        const pieces = [this.readSequence()];
        while (this.tokens[0] === '|') {
            this.tokens.shift();
            pieces.push(this.readSequence());
        }
        return (next) => this.addStep('fork', pieces.map((piece) => piece(next)));
    }

    /** @returns {Piece} */
    readSequence() {
        /** @type {Piece[]} */
        const pieces = [];
        while (this.tokens.length && !'|)'.includes(this.tokens[0]))
            pieces.push(this.readRepeat(this.readAtom()));
        return (next) => pieces.reduceRight((after, piece) => piece(after), next);
    }

    /** @returns {Piece} */
    readAtom() {
        const token = this.tokens.shift() ?? '';
        if (/^\(\?<?[=!]|^\\[1-9bBk]/.test(token))
            throw new Error(`${token} is not supported`);
        if (token[0] === '(') {
            const inner = this.readChoice();
            this.tokens.shift();
            return inner;
        }
        const test = token === '^' ? 'start' : token === '$' ? 'end' : new RegExp(token, 'is');
        return (next) => this.addStep(test, [next]);
    }

    /** @param {Piece} piece @returns {Piece} */
    readRepeat(piece) {
        const [, sign, least, comma, most] = /^(?:([*+?])|\{(\d+)(,?)(\d*)\})/.exec(this.tokens[0] ?? '') ?? [];
        if (!sign && !least)
            return piece;
        this.tokens.shift();
        const needed = sign ? Number(sign === '+') : Number(least);
        const isEndless = sign ? sign !== '?' : comma && !most;
        const optional = sign ? 1 : Number(most || least) - needed;
        return (next) => {
            let first = next;
            if (isEndless) {
                first = this.addStep('fork', [next]);
                this.steps[first].next.push(piece(first));
            }
            for (let i = 0; i < optional && !isEndless; i++)
                first = this.addStep('fork', [piece(first), next]);
            for (let i = 0; i < needed; i++)
                first = piece(first);
            return first;
        };
    }

    /**
     * The steps that these lead to with no character.
     * @param {number[]} from
     * @param {boolean} isAtStart
     * @param {boolean} isAtEnd
     */
    setOf(from, isAtStart, isAtEnd) {
        const reached = new Set(from);
        for (const number of reached) {
            const {test, next} = this.steps[number];
            if (test === 'fork' || (test === 'start' && isAtStart) || (test === 'end' && isAtEnd))
                next.forEach((each) => reached.add(each));
        }
        const steps = [...reached].sort((a, b) => a - b);
        if (this.sets.size > MOST_SETS) {
            this.sets.forEach((each) => each.after.clear());
            this.sets.clear();
        }
        /** @type {StepSet} */
        const set = this.sets.get(steps.join()) ?? {steps, hasMatch: reached.has(0), after: new Map()};
        this.sets.set(steps.join(), set);
        return set;
    }

    /**
     * A match may begin at any character.
     * @param {StepSet} set
     * @param {number} code
     */
    advance(set, code) {
        const character = String.fromCharCode(code);
        const passed = set.steps.map((number) => this.steps[number])
                           .filter(({test}) => test instanceof RegExp && test.test(character));
        const next = this.setOf([this.first, ...passed.map((step) => step.next[0])], false, false);
        set.after.set(code, next);
        return next;
    }

    /** @param {string} text */
    test(text) {
        let set = this.startSet;
        for (let i = 0; i < text.length && !set.hasMatch; i++)
            set = set.after.get(text.charCodeAt(i)) ?? this.advance(set, text.charCodeAt(i));
        if (!text)
            return this.setOf(set.steps, true, true).hasMatch;
        set.matchesAtEnd ??= this.setOf(set.steps, false, true).hasMatch;
        return set.matchesAtEnd;
    }
}

/**
 * The letter case does not count. It throws an error that says what is wrong with an expression.
 * @param {string} query
 * @param {boolean} isExpression
 * @returns {(text: string) => boolean}
 */
export function makeMatcher(query, isExpression) {
    if (isExpression) {
        const expression = new Expression(query);
        return (text) => expression.test(text);
    }
    const wanted = query.trim().toLowerCase();
    return (text) => text.toLowerCase().includes(wanted);
}
