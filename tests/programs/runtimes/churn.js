// Keeps making functions, running them through short-lived closures, and dropping them. callerN
// calls only calleeN, so a frame with the name of an earlier owner of its memory stands out.
function make(n) {
    return new Function(`return () => {
        function callee${n}(i) {
            let list;
            for (let k = 0; k < 60; k++) list = { k, i, text: 'a' + k };
            return list;
        }
        return function caller${n}(i) { return callee${n}(i).k; };
    }`)();
}

const makers = Array.from({ length: 20 }, (_, n) => make(n));
for (let n = makers.length; process.cpuUsage().user < process.argv[2] * 1e6; n++) {
    makers[n % makers.length] = make(n);
    for (let i = 0; i < 3000; i++) makers[(i * i) % makers.length]()(i);
    if (n % 8 === 0) globalThis.gc();
}
