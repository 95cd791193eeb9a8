// Spends its time in entering small functions. Only `outer` calls `middle`, and only that `inner`.
function inner(i) {
    return i;
}
function middle(i) {
    return inner(i);
}
function outer() {
    for (let i = 0; i < 1e6; i++) middle(i);
}
while (process.cpuUsage().user < process.argv[2] * 1e6) outer();
