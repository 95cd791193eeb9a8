// Keeps making functions, regular expressions and WebAssembly modules, running them through
// short-lived closures, and dropping them. callerN calls only calleeN, and that only patternN and
// wasmN, so a frame with the name of an earlier owner of its memory stands out.

// A function that counts its argument down to 0, exported under `name`.
function makeWasm(name) {
    const bytes = Buffer.concat([
        Buffer.from('0061736d0100000001050160017f0003020100', 'hex'),
        Buffer.from([7, name.length + 4, 1, name.length, ...Buffer.from(name), 0, 0]),
        Buffer.from('0a10010e000340200041016b22000d000b0b', 'hex'),
    ]);
    return new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports[name];
}

function make(n) {
    return new Function('wasm', `const pattern = /^(a|aa)+pattern${n}/;
        return () => {
            function callee${n}(i) {
                let list;
                for (let k = 0; k < 60; k++) list = { k, i, text: 'a' + k };
                pattern.test('aaaaaaaaaXpattern${n}');
                wasm(500);
                return list;
            }
            return function caller${n}(i) { return callee${n}(i).k; };
        }`)(makeWasm(`wasm${n}`));
}

const makers = Array.from({ length: 20 }, (_, n) => make(n));
for (let n = makers.length; process.cpuUsage().user < process.argv[2] * 1e6; n++) {
    makers[n % makers.length] = make(n);
    for (let i = 0; i < 3000; i++) makers[(i * i) % makers.length]()(i);
    if (n % (process.argv[3] ?? 8) === 0) globalThis.gc();
}
