// A small HTTP service and its client in one process. The sample beside it was recorded with:
//   flamefold record -F 499 -o catalog.pb.gz -- node catalog.js
import { createHash } from "node:crypto";
import { once } from "node:events";
import { Agent, createServer, get } from "node:http";
import { gunzipSync, gzipSync } from "node:zlib";

/** @typedef {{ id: number, name: string, price: number }} Product */

const words = ["oak", "steel", "linen", "lamp", "chair", "shelf", "round", "tall", "grey"];
/** @type {Product[]} */
const products = Array.from({ length: 2000 }, (_, id) => ({
  id,
  name: [7, 11, 13].map((step) => words[Math.floor(id / step) % words.length]).join(" "),
  price: (id * 7919) % 500,
}));

/** @param {string} query */
function search(query) {
  const pattern = new RegExp(`\\b${query}\\b`, "i");
  return products.filter((product) => pattern.test(product.name));
}

/** @param {Product[]} found */
function rank(found) {
  return found.sort((a, b) => a.price - b.price).slice(0, 150);
}

/** @param {Product[]} page */
function renderPage(page) {
  return JSON.stringify(page.map((item) => ({ ...item, link: encodeURI(`/p/${item.name}`) })));
}

const server = createServer(function handleRequest(request, response) {
  const body = renderPage(rank(search(request.url?.slice(1) ?? "")));
  response.setHeader("ETag", createHash("sha256").update(body).digest("hex"));
  response.end(gzipSync(body));
}).listen(0, "127.0.0.1");
await once(server, "listening");

const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
const agent = new Agent({ keepAlive: true });
for (let i = 0; i < 6000; i++) {
  const request = get({ host: "127.0.0.1", port, agent, path: `/${words[i % words.length]}` });
  const [response] = await once(request, "response");
  JSON.parse(gunzipSync(Buffer.concat(await response.toArray())).toString());
}
agent.destroy();
server.close();
