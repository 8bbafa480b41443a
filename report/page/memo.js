// What is worked out from the state is kept for as long as its inputs stay the same.

/**
 * @template {unknown[]} Inputs
 * @template Result
 * @param {(...inputs: Inputs) => Result} work
 * @returns {(...inputs: Inputs) => Result}
 */
export function memo(work) {
    /** @type {{inputs: Inputs, result: Result} | null} */
    let last = null;
    return (...inputs) => {
        if (!last || last.inputs.some((input, i) => !Object.is(input, inputs[i])))
            last = {inputs, result: work(...inputs)};
        return last.result;
    };
}
