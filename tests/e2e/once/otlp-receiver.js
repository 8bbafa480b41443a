// A receiver of OpenTelemetry profiles on 127.0.0.1 that gives the answers that it is told to, one for each request.
// Usage: otlp-receiver.js ANSWER...
// An answer is JSON: {status, headers, and one of text, message, partial: [REJECTED, MESSAGE], megabytes}, or {act}.
// "{request}" in a text or message stands for the request's path and headers.
// It writes its URL to the file "url", and each request to request-N (its headers, as text) and request-N.pb. With
// server.pem in the folder it speaks TLS, and with client.pem too it wants that certificate.
'use strict';
const fs = require('fs');
const http = require('http');
const https = require('https');
const zlib = require('zlib');

const answers = process.argv.slice(2).map((answer) => JSON.parse(answer));
let count = 0;

const varint = (number) => number < 128 ? [number] : [number % 128 + 128, ...varint(Math.floor(number / 128))];
const field = (number, bytes) => [number << 3 | 2, ...varint(bytes.length), ...bytes];

function bodyOf(answer, request) {
    const fill = (text) => Buffer.from(text.replace('{request}', [request.url, ...request.rawHeaders].join(' ')));
    if (answer.text)
        return fill(answer.text);
    if (answer.message)
        return Buffer.from([1 << 3, 3, ...field(2, fill(answer.message))]);
    if (answer.partial)
        return Buffer.from(field(1, [1 << 3, ...varint(answer.partial[0]), ...field(2, fill(answer.partial[1]))]));
    return Buffer.alloc((answer.megabytes ?? 0) << 20);
}

function keep(request, body) {
    count++;
    const isCompressed = request.headers['content-encoding'] === 'gzip';
    fs.writeFileSync(`request-${count}.pb`, isCompressed ? zlib.gunzipSync(body) : body);
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\n`);
    const milliseconds = process.hrtime.bigint() / 1000000n;
    fs.writeFileSync('request.new', `${request.method} ${request.url}\n${headers.join('')}at ${milliseconds}\n`);
    fs.renameSync('request.new', `request-${count}`);
}

function respond(request, response) {
    const answer = answers.shift() ?? {status: 500, message: 'one request too many'};
    if (answer.act === 'hang')
        return;
    if (answer.act === 'disconnect') {
        request.socket.destroy();
        return;
    }
    const type = answer.text ? 'text/plain' : 'application/x-protobuf';
    response.writeHead(answer.status ?? 200, {'Content-Type': type, ...answer.headers});
    response.end(bodyOf(answer, request));
}

function receive(request, response) {
    const parts = [];
    request.on('data', (part) => parts.push(part));
    request.on('end', () => {
        keep(request, Buffer.concat(parts));
        respond(request, response);
    });
}

function tlsOptions() {
    const options = {cert: fs.readFileSync('server.pem'), key: fs.readFileSync('server.key')};
    return fs.existsSync('client.pem') ? {...options, requestCert: true, ca: fs.readFileSync('client.pem')} : options;
}

const hasTls = fs.existsSync('server.pem');
const server = hasTls ? https.createServer(tlsOptions(), receive) : http.createServer(receive);
server.listen(0, '127.0.0.1', () => {
    fs.writeFileSync('url.new', `${hasTls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`);
    fs.renameSync('url.new', 'url');
});
