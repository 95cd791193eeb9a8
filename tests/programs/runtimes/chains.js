// A callback that arranges itself, and then one at the end of 30 that all differ.
function burn() {
    const before = process.cpuUsage();
    while (process.cpuUsage(before).user < 100e3) for (let i = 0; i < 1e4; i++);
}

function again(count) {
    if (count) return setImmediate(again, count - 1);
    burn();
    let next = burn;
    for (let i = 30; i; i--) next = new Function('next', `return function step${i}() { setImmediate(next); }`)(next);
    next();
}

Error.stackTraceLimit = 1;
Error.prepareStackTrace = () => 'mine';
again(1000);
process.on('exit', () => console.log(new Error().stack, process.execArgv.length));
process.exitCode = 3;

// Thousands of other callbacks are arranged before this one runs.
require('node:fs').stat(__filename, function early() {
    burn();
});
for (let i = 0; i < 3000; i++) process.nextTick(() => {});
