// Spends CPU time in each kind of function whose name V8 keeps in another way.
const vm = require('node:vm');

function burn() {
    const before = process.cpuUsage();
    while (process.cpuUsage(before).user < 25e3) for (let i = 0; i < 1e4; i++);
}

class Shape {
    side = burn();
    get area() {
        return burn();
    }
}
const holder = {};
holder.inferred = function () {
    burn();
};
function größe名() {
    burn();
}
function* generate() {
    yield burn();
}
const locals = Array.from({ length: 90 }, (_, i) => `v${i}`);
const crowded = `(function crowded(burn) { let ${locals}; burn(); return () => [${locals}]; })`;

new Shape().area;
holder.inferred();
größe名();
generate().next();
[1].forEach(() => burn());
vm.runInThisContext(`\r\n\r\n${crowded}`, { filename: '/a/node_modules/dep/x.js', lineOffset: 10 })(burn);
for (let i = 0; i < 20; i++) /^(a|aa)+b/.test('a'.repeat(27));

globalThis.burn = burn;
// A process cannot be read once it has ended, so this one works on for a while.
import('./module.mjs').then(() => Array.from({ length: 8 }, burn));
