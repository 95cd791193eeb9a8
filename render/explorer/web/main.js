// Starts the explorer. This is the only module that does anything as it loads.
import { byId } from "./controls/dom.js";
import { Explorer } from "./explorer.js";
import { EmbeddedFeed, ServedFeed } from "./data/feed.js";
import { connectInput } from "./controls/input.js";

async function start() {
  const embedded = document.getElementById("data");
  const feed = embedded ? new EmbeddedFeed() : new ServedFeed();
  await feed.open(embedded?.textContent ?? "");
  embedded?.remove();
  connectInput(new Explorer(feed));
  performance.mark("drawn");
}

start().catch((error) => {
  byId("empty").hidden = false;
  byId("empty").textContent = `Cannot show this profile: ${error.message}`;
  document.body.ariaBusy = "false";
  reportError(error);
});
