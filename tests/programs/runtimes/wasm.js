// Runs a WebAssembly module for ever. Its export `run` calls function 2, which has no name, then
// function 3, which the name section calls `zählen`, and then JavaScript.
const sized = (...bytes) => [bytes.length, ...bytes];
const text = (name) => sized(...Buffer.from(name));
const countDown = sized(...Buffer.from('000340200041016b22000d000b0b', 'hex'));
const call = (index) => [0x20, 0, 0x10, index];
const bytes = Uint8Array.from([
    ...Buffer.from('0061736d01000000' + '01050160017f00', 'hex'),
    ...[2, ...sized(1, ...text('host'), ...text('back'), 0, 0)],
    ...[3, ...sized(3, 0, 0, 0)],
    ...[7, ...sized(1, ...text('run'), 0, 1)],
    ...[10, ...sized(3, ...sized(0, ...call(2), ...call(3), ...call(0), 0x0b), ...countDown, ...countDown)],
    ...[0, ...sized(...text('name'), 0, ...sized(...text('toy')), 1, ...sized(1, 3, ...text('zählen')))],
]);

function back(count) {
    for (let i = 0; i < count; i++) globalThis.sink = i;
}
const { run } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { host: { back } }).exports;
console.log('ready');
(function host() {
    for (;;) run(1e6);
})();
