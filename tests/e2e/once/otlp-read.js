// Shows OpenTelemetry profiles, from protobuf, or from the lines of JSON in a Collector's FILE.json.
// Usage: otlp-read.js VIEW FILE [EVENT]
//   stacks     as "fold --by-thread" prints them
//   lines      each distinct location: its frame type, then "FUNCTION FILE:LINE" for each frame, innermost first
//   threads    "PID TID NAME"
//   profiles   "SERVICE/PID EVENT TYPE/UNIT PERIOD_TYPE/UNIT PERIOD TOTAL START DURATION"
//   resources  the attributes of each, as JSON
'use strict';
const assert = require('assert');
const fs = require('fs');

// By field number: the name in JSON, and the type. A name that ends in "*" is repeated.
const SCHEMA = {
    Data: {1: 'resourceProfiles* ResourceProfiles', 2: 'dictionary Dictionary'},
    Dictionary: {
        1: 'mappingTable* Empty',
        2: 'locationTable* Location',
        3: 'functionTable* Function',
        4: 'linkTable* Link',
        5: 'stringTable* text',
        6: 'attributeTable* Attribute',
        7: 'stackTable* Stack',
    },
    ResourceProfiles: {1: 'resource Resource', 2: 'scopeProfiles* ScopeProfiles'},
    Resource: {1: 'attributes* KeyValue'},
    KeyValue: {1: 'key text', 2: 'value Value'},
    Value: {1: 'stringValue text', 3: 'intValue number'},
    ScopeProfiles: {1: 'scope Scope', 2: 'profiles* Profile'},
    Scope: {1: 'name text', 2: 'version text'},
    Profile: {
        1: 'sampleType Type',
        2: 'samples* Sample',
        3: 'timeUnixNano fixed',
        4: 'durationNano number',
        5: 'periodType Type',
        6: 'period number',
        11: 'attributeIndices packed',
    },
    Type: {1: 'typeStrindex number', 2: 'unitStrindex number'},
    Sample: {1: 'stackIndex number', 2: 'attributeIndices packed', 4: 'values packed'},
    Stack: {1: 'locationIndices packed'},
    Location: {3: 'lines* Line', 4: 'attributeIndices packed'},
    Line: {1: 'functionIndex number', 2: 'line number'},
    Function: {1: 'nameStrindex number', 3: 'filenameStrindex number'},
    Link: {1: 'traceId text', 2: 'spanId text'},
    Attribute: {1: 'keyStrindex number', 2: 'value Value'},
    Empty: {},
};

function take(input, size) {
    assert(input.at + size <= input.bytes.length, 'a field is cut off');
    input.at += size;
    return input.bytes.subarray(input.at - size, input.at);
}

function varint(input) {
    const byte = take(input, 1)[0];
    return byte < 128 ? byte : byte - 128 + 128 * varint(input);
}

function decodeValue(input, type, wireType) {
    assert.strictEqual(wireType, {number: 0, fixed: 1}[type] ?? 2);
    if (type === 'number')
        return varint(input);
    if (type === 'fixed')
        return take(input, 8).readBigUInt64LE();
    const inner = {bytes: take(input, varint(input)), at: 0};
    if (type === 'text')
        return new TextDecoder('utf-8', {fatal: true}).decode(inner.bytes);
    if (type !== 'packed')
        return decode(inner, type);
    const numbers = [];
    while (inner.at < inner.bytes.length)
        numbers.push(varint(inner));
    return numbers;
}

function decode(input, type) {
    const message = {};
    while (input.at < input.bytes.length) {
        const tag = varint(input);
        assert(SCHEMA[type][tag >> 3], `${type} has no field ${tag >> 3}`);
        const [name, fieldType] = SCHEMA[type][tag >> 3].split(' ');
        const value = decodeValue(input, fieldType, tag & 7);
        if (name.endsWith('*'))
            (message[name.slice(0, -1)] ??= []).push(value);
        else
            message[name] = value;
    }
    return message;
}

function load(path) {
    const bytes = fs.readFileSync(path);
    if (path.endsWith('.json'))
        return bytes.toString().split('\n').filter((line) => line).map((line) => JSON.parse(line));
    return [decode({bytes, at: 0}, 'Data')];
}

// The profiles of one request, with what their indexes stand for. JSON leaves out a number that is 0.
function resolve({resourceProfiles = [], dictionary}) {
    for (const table of ['mappingTable', 'locationTable', 'functionTable', 'attributeTable', 'stackTable'])
        assert(/^\{("value":\{\})?\}$/.test(JSON.stringify(dictionary[table][0])), `${table} starts with an item`);
    assert.strictEqual(dictionary.stringTable[0], '');
    const text = (index = 0) => dictionary.stringTable[index];
    // The Collector moves the texts of a resource's attributes into the dictionary.
    const valueOf = ({stringValue, stringValueStrindex, intValue}) =>
        intValue === undefined ? stringValue ?? text(stringValueStrindex) : Number(intValue);
    const entry = ({key, keyStrindex, value}) => [key ?? text(keyStrindex), valueOf(value)];
    const attributes = ({attributeIndices = []}) =>
        Object.fromEntries(attributeIndices.map((i) => entry(dictionary.attributeTable[i])));
    const frame = ({functionIndex, line = 0}) => {
        const {nameStrindex, filenameStrindex} = dictionary.functionTable[functionIndex];
        return {name: text(nameStrindex), file: text(filenameStrindex), line};
    };
    const locations = dictionary.locationTable.map(
        (location) => ({type: attributes(location)['profile.frame.type'], frames: location.lines?.map(frame)}));
    const type = ({typeStrindex, unitStrindex}) => `${text(typeStrindex)}/${text(unitStrindex)}`;
    const sample = (stored) => {
        assert.strictEqual(stored.values.length, 1);
        const stack = dictionary.stackTable[stored.stackIndex].locationIndices.map((i) => locations[i]);
        return {...attributes(stored), stack, value: Number(stored.values[0])};
    };
    return resourceProfiles.flatMap((group) => {
        const resource = Object.fromEntries(group.resource.attributes.map(entry));
        assert.strictEqual(Object.keys(resource).length, group.resource.attributes.length, 'a key is repeated');
        return group.scopeProfiles.flatMap((scope) => scope.profiles).map((profile) => {
            const event = attributes(profile)['perf_jvm.event'];
            const types = `${type(profile.sampleType)} ${type(profile.periodType)}`;
            return {...profile, resource, event, types, samples: profile.samples.map(sample)};
        });
    });
}

const spell = (name) => name.replaceAll(';', ':').replace(/ ([0-9.]*)$/, '_$1');

function foldLocation({type, frames}) {
    const suffix = {jvm: '_[j]', kernel: '_[k]'}[type] ?? '';
    return frames.map(({name}, i) => spell(name + (i + 1 < frames.length ? '_[i]' : suffix)));
}

const samplesOf = (profiles) => profiles.flatMap(({resource, samples}) => samples.map((s) => ({resource, ...s})));
const distinct = (items) => [...new Set(items)];

const VIEWS = {
    stacks(profiles) {
        const sums = new Map();
        for (const sample of samplesOf(profiles)) {
            const roots = [sample.resource['process.executable.name'], sample['thread.name']].map(spell);
            const line = [...roots, ...sample.stack.flatMap(foldLocation).reverse()].join(';');
            sums.set(line, (sums.get(line) ?? 0) + sample.value);
        }
        return [...sums].map(([line, sum]) => `${line} ${sum}`);
    },
    lines(profiles) {
        const show = ({type = 'none', frames}) => [type, ...frames.map((f) => `${f.name} ${f.file}:${f.line}`)];
        return distinct(samplesOf(profiles).flatMap((sample) => sample.stack)).map((l) => show(l).join(', '));
    },
    threads(profiles) {
        const show = (sample) => `${sample.resource['process.pid']} ${sample['thread.id']} ${sample['thread.name']}`;
        return distinct(samplesOf(profiles).map(show));
    },
    profiles(profiles) {
        return profiles.map(({resource, event, types, period = 0, samples, timeUnixNano = 0, durationNano = 0}) => {
            const total = samples.reduce((sum, sample) => sum + sample.value, 0);
            const owner = `${resource['service.name']}/${resource['process.pid']}`;
            return [owner, event, types, period, total, timeUnixNano, durationNano].join(' ');
        });
    },
    resources(profiles) {
        return distinct(profiles.map(({resource}) => resource)).map((r) => JSON.stringify(r));
    },
};

const [view, path, wanted] = process.argv.slice(2);
const chosen = load(path).flatMap(resolve).filter(({event}) => !wanted || event === wanted);
process.stdout.write(VIEWS[view](chosen).map((line) => `${line}\n`).join(''));
