// Burns CPU in a worker, a fork, and a Node that is started in another directory.
const { fork, spawnSync } = require('node:child_process');
const { Worker, isMainThread } = require('node:worker_threads');

function burn() {
    let sum = 0;
    for (let i = 0; i < 6e7; i++) sum += Math.sqrt(i);
    return sum;
}

const roles = {
    inWorker: () => burn(),
    inFork: () => burn(),
    inChild: () => burn(),
};

if (!isMainThread) {
    roles.inWorker();
} else if (process.argv[2]) {
    roles[process.argv[2]]();
} else {
    spawnSync(process.execPath, [__filename, 'inChild'], { cwd: 'child' });
    fork(__filename, ['inFork']);
    process.chdir('moved');
    new Worker(__filename, { execArgv: process.execArgv });
}
