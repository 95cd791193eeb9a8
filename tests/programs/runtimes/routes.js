// routeA and routeB arrange the same work() through each kind of callback, and routeA causes 3/4 of
// it. A second thread does the same.
const fs = require('node:fs');
const net = require('node:net');
const { Worker, isMainThread } = require('node:worker_threads');

let state = 1;
function work(amount) {
    for (let i = 0; i < amount * 1e5; i++) state = (state ^ (state << 13) ^ (state >>> 17)) + i;
}

async function afterAwait(amount) {
    await fs.promises.stat(__filename);
    work(amount);
}

function throughCallbacks(amount, port, done) {
    setTimeout(function onTimer() {
        work(amount);
        fs.stat(__filename, function onStat() {
            work(amount);
            net.connect(port, '127.0.0.1').on('data', function onData() {
                work(amount);
                Promise.resolve().then(function onThen() {
                    work(amount);
                    done();
                });
            });
        });
    });
}

function both(amount, port) {
    return Promise.all([afterAwait(amount), new Promise((done) => throughCallbacks(amount, port, done))]);
}
const routeA = (port) => both(3, port);
const routeB = (port) => both(1, port);

const server = net.createServer((socket) => socket.end('x'));
server.listen(0, '127.0.0.1', async function drive() {
    const { port } = server.address();
    while (process.cpuUsage().user < process.argv[2] * 1e6) await Promise.all([routeA(port), routeB(port)]);
    server.close();
});
if (isMainThread) new Worker(__filename, { argv: [process.argv[2]] });
