// Works in slices until a file called `quit` appears. With `stuck` it never returns to its event
// loop. It has a server of its own, and prints "contacted" if anything connects to that.
const fs = require('node:fs');

function crunch() {
    let sum = 0;
    for (let i = 0; i < 1e6; i++) sum += Math.sqrt(i);
    return sum;
}

require('node:net')
    .createServer(() => console.log('contacted'))
    .listen(0, '127.0.0.1', () => {
        setInterval(() => {
            crunch();
            if (fs.existsSync('quit')) process.exit(7);
        }, 10);
        fs.writeSync(1, 'ready\n');
        while (process.argv[2] === 'stuck') crunch();
    });
