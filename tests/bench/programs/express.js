// node express.js: an Express server on loopback that prints its port. GET /cpu gives the
// microseconds of CPU time that it has used, and GET /quit ends it.
import { createHash } from "node:crypto";
import { stat } from "node:fs/promises";
import { createRequire } from "node:module";

const express = createRequire(`${process.cwd()}/`)("express");
const users = Array.from({ length: 200 }, (_, id) => ({
  id,
  name: `user ${id}`,
  tags: ["a", "b", String(id % 7)],
}));
const app = express();

app.use(express.json());
app.use(function authenticate(request, response, next) {
  const token = createHash("sha256").update(request.url).digest("hex");
  response.set("x-token", token);
  next();
});
app.get("/users/:id", async function showUser(request, response) {
  const file = await stat(".");
  response.json({ ...users[request.params.id], changed: file.mtimeMs });
});
app.get("/users", function listUsers(request, response) {
  response.json(users.filter((user) => user.tags.includes(request.query.tag)));
});
app.post("/users", async function addUser(request, response) {
  await new Promise(setImmediate);
  response.status(201).json({ valid: /^[\w ]+$/.test(request.body.name) });
});
app.get("/cpu", (request, response) => {
  const { user, system } = process.cpuUsage();
  response.send(String(user + system));
});
app.get("/quit", (request, response) => response.end("", () => process.exit()));

const server = app.listen(0, "127.0.0.1", () => console.log(server.address().port));
