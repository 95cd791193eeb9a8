// Spends its time in one function, for as many seconds as it is told.
function crunchNumbers(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}

const end = Date.now() + 1000 * Number(process.argv[2]);
crunchNumbers(1e6);
console.log("ready");
while (Date.now() < end) crunchNumbers(1e6);
