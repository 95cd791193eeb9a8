// Makes one function after another, all of one shape, so that each gets the addresses of an earlier
// one. Each is optimised in its loop, and deoptimised and collected at once. callerN calls only calleeN.
const COUNT = 7;
const callers = Array.from({ length: COUNT }, (_, n) =>
    new Function(`return function caller${n}(callee) { return callee(3e4) + 1; }`)());
callers.forEach(new Function('f', '%NeverOptimizeFunction(f)'));

function round(n) {
    const callee = new Function(`return function callee${n % COUNT}(count) {
        let sum = ${1e6 + n};
        for (let i = 0; i < count; i++) sum = (sum * 31 + i) & 0xffff;
        gc();
        return sum;
    }`)();
    callers[n % COUNT](callee);
}

for (let n = 0; process.cpuUsage().user < process.argv[2] * 1e6; n++) round(n);
