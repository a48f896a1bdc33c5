// Shepherd's extension for pi. It offers Shepherd's tools, reports activity and
// takes mail. The launch puts `settings` ahead of this text.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const hookTimeout = 5000;
const patience = 1000; // how long pi waits for a report to arrive

let failed = false; // the last response was an error
let lastTaken; // the id of the last mail that pi was given

export default function (pi) {
  pi.registerMcpServer("shepherd", { command: settings.exe, args: ["mcp"], exposure: "direct" });

  pi.on("before_agent_start", (event) => {
    event.systemPromptOptions.sections.shepherd = settings.instructions;
  });

  // Reports go out one at a time, in order.
  let reports = Promise.resolve();
  function report(hook, describe, { wait = false } = {}) {
    pi.on(hook, async (event, ctx) => {
      const facts = describe(event, ctx);
      if (!facts) return;
      reports = reports.then(() => runHook({ hook, ...facts })).catch(() => {});
      if (wait) await Promise.race([reports, sleep(patience)]);
    });
  }
  report("session_start", (_, ctx) => ({
    conversation: ctx.sessionManager.getSessionFile() && ctx.sessionManager.getSessionId(), // none can be resumed with --no-session
    transcript: ctx.sessionManager.getSessionFile(),
    counts: {},
    toolsEnded: true,
  }));
  report("message_end", describeResponse, { wait: true });
  report("tool_execution_start", (event) => ({ toolStarted: event.toolName, counts: { toolUses: 1 } }));
  report("tool_execution_end", (event) => ({ toolEnded: event.toolName }));
  report("session_compact", (event) => ({ counts: { compactions: 1 }, costUsd: event.compactionEntry?.usage?.cost?.total }));
  report("agent_start", () => failed && { recovered: true });

  let stopFeed;
  let wake;
  const nextEvent = (limit) => Promise.race([new Promise((resolve) => (wake = resolve)), sleep(limit)]);
  function takeMail(ctx) {
    stopFeed ??= startFeed(async ({ id, text }, confirm, abandoned) => {
      if (id === lastTaken) return confirm();
      // Esc empties pi's queue into the editor, and in /compact pi drops messages. So each waits until pi takes it at once.
      if (!ctx.isIdle()) ctx.ui.setStatus("shepherd", `Waiting: ${text.split("\n", 1)[0]}`);
      while (!abandoned() && !ctx.isIdle() && (await nextEvent(100)) !== "between responses");
      ctx.ui.setStatus("shepherd", undefined);
      if (abandoned()) return;
      const startsRun = ctx.isIdle();
      pi.sendUserMessage(text, { deliverAs: "steer" });
      lastTaken = id;
      confirm();
      if (startsRun) await nextEvent(patience);
    });
  }
  // Mail must not overtake the first prompt.
  pi.on("session_start", ({ reason }, ctx) => {
    if (!settings.prompted || reason !== "startup") takeMail(ctx);
  });
  pi.on("agent_start", (_, ctx) => {
    wake?.();
    takeMail(ctx);
  });
  pi.on("turn_end", async ({ message }, ctx) => {
    if (message.stopReason !== "error" && !ctx.signal?.aborted) wake?.("between responses");
    await new Promise(setImmediate); // so that the message is queued before pi looks
  });
  pi.on("session_shutdown", () => {
    stopFeed?.();
    stopFeed = undefined;
  });
}

function sleep(milliseconds) {
  return new Promise((wake) => setTimeout(wake, milliseconds).unref());
}

function describeResponse({ message }, ctx) {
  if (message.role !== "assistant") return;
  const costUsd = message.usage?.cost?.total;
  failed = message.stopReason === "error";
  if (failed) return { costUsd, error: message.errorMessage || "The request failed." };
  if (message.stopReason === "aborted") return { costUsd, recovered: true };
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = message.usage ?? {};
  const tokens = input + output + cacheWrite;
  const window = ctx.model?.contextWindow;
  return {
    counts: { turns: 1, tokens },
    costUsd,
    recovered: true,
    contextPercent: window && tokens ? Math.min(100, Math.floor(((tokens + cacheRead) * 100) / window)) : undefined,
    response: message.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n"),
  };
}

function runHook(event) {
  return new Promise((done) => {
    const options = { stdio: ["pipe", "ignore", "ignore"], timeout: hookTimeout, killSignal: "SIGKILL" };
    const hook = spawn(settings.exe, ["_hook", "pi"], options);
    hook.on("error", done).on("close", done);
    hook.stdin.on("error", () => {}).end(JSON.stringify(event));
  });
}

// startFeed keeps a feed running, and returns the function that stops it.
function startFeed(deliver) {
  let feed, retry, stopped;
  let pause = 250;
  let deliveries = Promise.resolve();
  function start() {
    const { stdin } = (feed = spawn(settings.exe, ["_feed", "--confirm"], { stdio: ["pipe", "pipe", "ignore"] }));
    feed.on("error", () => {}).on("close", () => {
      if (!stopped) retry = setTimeout(start, pause).unref();
      pause = Math.min(2 * pause, 30000);
    });
    if (!feed.stdout) return;
    stdin.on("error", () => {});
    const confirm = () => stdin.write("\n");
    const abandoned = () => !stdin.writable; // the mail is Shepherd's again, and the next feed brings it
    createInterface({ input: feed.stdout }).on("line", (line) => {
      pause = 250;
      deliveries = deliveries.then(() => deliver(JSON.parse(line), confirm, abandoned)).catch(() => {});
    });
  }
  start();
  return () => {
    stopped = true;
    clearTimeout(retry);
    feed.stdin?.end();
  };
}
