// Each round optimises `hot`, runs it and deoptimises it. Then it runs new functions, each so
// briefly that only its closure can confirm its name. Needs --allow-natives-syntax.
const optimise = new Function('f', `%PrepareFunctionForOptimization(f); f(9); f(9);
    %OptimizeFunctionOnNextCall(f)`);
const deoptimise = new Function('f', '%DeoptimizeFunction(f)');

function hot(count) {
    let sum = 0;
    for (let i = 0; i < count; i++) sum = (sum * 31 + i) & 0xffff;
    return sum;
}

let made = 0;
function round() {
    optimise(hot);
    hot(1e7);
    deoptimise(hot);
    for (let i = 0; i < 20; i++)
        new Function('spin', `return function once${made++}() { spin(5e5); }`)(spin)();
}

function spin(count) {
    let sum = 0;
    for (let i = 0; i < count; i++) sum = (sum * 33 + i) & 0xffff;
    return sum;
}

console.log('ready');
while (process.cpuUsage().user < 60e6) round();
