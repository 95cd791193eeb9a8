// node load.js PORT REQUESTS: keeps 16 connections to express.js busy, and prints the microseconds
// of the server's CPU time for each request.
import { connect } from "node:net";

const [port, total] = process.argv.slice(2).map(Number);
const body = '{"name":"some one"}';
const requests = [
  "GET /users/7 HTTP/1.1\r\nHost: a\r\n\r\n",
  "GET /users?tag=3 HTTP/1.1\r\nHost: a\r\n\r\n",
  "POST /users HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\n" +
    `Content-Length: ${body.length}\r\n\r\n${body}`,
];
const cpu = async () => Number(await (await fetch(`http://127.0.0.1:${port}/cpu`)).text());

let sent = 0;
function client(resolve, reject) {
  const socket = connect(port, "127.0.0.1").on("error", reject).on("close", resolve);
  const send = () => (sent < total ? socket.write(requests[sent++ % 3]) : socket.end());
  socket.on("connect", send).on("data", (reply) => {
    if (reply.toString("latin1", 0, 11) === "HTTP/1.1 20") send();
    else reject(new Error(`unexpected reply: ${reply}`));
  });
}

const before = await cpu();
await Promise.all(Array.from({ length: 16 }, () => new Promise(client)));
console.log((((await cpu()) - before) / total).toFixed(1));
