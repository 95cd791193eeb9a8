function hotLoop(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}

const end = process.cpuUsage().user + 200000;
while (process.cpuUsage().user < end) hotLoop(1000000);
