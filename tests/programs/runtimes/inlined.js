// Once outer() is optimised, the other three are inlined into it. heavy() does 3/4 of the work.
function heavy(x) {
    for (let i = 0; i < 300; i++) x = (x ^ (x << 13) ^ (x >>> 17)) + i;
    return x | 0;
}
function light(x) {
    for (let i = 0; i < 100; i++) x = (x ^ (x << 13) ^ (x >>> 17)) + i;
    return x | 0;
}
function middle(x) {
    return light(heavy(x));
}
function outer(x) {
    for (let i = 0; i < 100; i++) x = middle(x);
    return x;
}

console.log('ready');
for (let x = 1; process.cpuUsage().user < process.argv[2] * 1e6; ) x = outer(x);
