// How a plugin in an agent calls Shepherd: events go out by its hook, and mail comes in by its feed.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const hookTimeout = 5000;
const shortestPause = 250;
const longestPause = 30000;

export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds).unref());

export class Link {
  #exe;
  #harness;
  #deliveries = Promise.resolve();
  #lastTaken; // a feed may end before it hears of this mail, so the next one is told

  // sent is kept once every event so far has gone.
  sent = Promise.resolve();

  constructor(exe, harness) {
    this.#exe = exe;
    this.#harness = harness;
  }

  // send passes on events one at a time, in order.
  send(event) {
    const run = (done) => {
      const hook = spawn(this.#exe, ["_hook", this.#harness], { stdio: ["pipe", "ignore", "ignore"], timeout: hookTimeout, killSignal: "SIGKILL" });
      hook.on("error", done).on("close", done);
      hook.stdin.on("error", () => {}).end(JSON.stringify(event));
    };
    return (this.sent = this.sent.then(() => new Promise(run)).catch(() => {}));
  }

  // follow keeps a feed running, and returns the function that stops it. It awaits deliver for one message at
  // a time. That calls `taken` once the agent has the text, or gives up at `abandoned`: the next feed brings it again.
  follow(deliver) {
    let feed, retry, stopped;
    let pause = shortestPause;
    const start = async () => {
      await this.#deliveries;
      if (stopped) return;
      const ended = new AbortController();
      const args = ["_feed", "--confirm", ...(this.#lastTaken ? [this.#lastTaken] : [])];
      const { stdin, stdout } = (feed = spawn(this.#exe, args, { stdio: ["pipe", "pipe", "ignore"] }));
      feed.on("error", () => {}).on("close", () => {
        ended.abort();
        if (!stopped) retry = setTimeout(start, pause).unref();
        pause = Math.min(2 * pause, longestPause);
      });
      if (!stdout) return;
      stdin.on("error", () => {}).on("finish", () => ended.abort());
      createInterface({ input: stdout }).on("line", (line) => {
        pause = shortestPause;
        this.#deliveries = this.#deliveries.then(() => this.#offer(JSON.parse(line), stdin, ended.signal, deliver)).catch(() => {});
      });
    };
    start();
    return () => {
      stopped = true;
      clearTimeout(retry);
      feed?.stdin?.end();
    };
  }

  #offer({ id, text }, stdin, abandoned, deliver) {
    const taken = () => {
      this.#lastTaken = id;
      stdin.write("\n");
    };
    if (abandoned.aborted) return;
    return id === this.#lastTaken ? taken() : deliver({ text, taken, abandoned });
  }
}
