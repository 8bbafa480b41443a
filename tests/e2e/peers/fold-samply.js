// Prints each sample of a profile that samply saved as a folded stack, with the thread's name as the root.
// samply names native code only when a profile is viewed, so such a frame is its file's name, in brackets.
'use strict';
const fs = require('fs');

const profile = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));

function frameName(thread, frame) {
    const func = thread.frameTable.func[frame];
    const name = thread.stringArray[thread.funcTable.name[func]];
    const library = profile.libs[thread.resourceTable.lib[thread.funcTable.resource[func]]];
    return name.startsWith('0x') && library ? `[${library.name}]` : name;
}

for (const thread of profile.threads) {
    thread.samples.stack.forEach((leaf, index) => {
        const frames = [];
        for (let stack = leaf; stack !== null; stack = thread.stackTable.prefix[stack])
            frames.unshift(frameName(thread, thread.stackTable.frame[stack]));
        console.log(`${[thread.name, ...frames].join(';')} ${thread.samples.weight[index]}`);
    });
}
