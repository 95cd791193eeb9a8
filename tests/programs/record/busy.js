// Spends its time in one function, for as many CPU seconds as it is told.
function crunchNumbers(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}

const end = process.cpuUsage().user + 1e6 * Number(process.argv[2]);
crunchNumbers(1e6);
console.log("ready");
while (process.cpuUsage().user < end) crunchNumbers(1e6);
