// Shepherd's extension for pi. It offers Shepherd's tools, reports activity and
// takes mail. The launch puts `settings` ahead of this text.
import { Link, sleep } from "./link.mjs";

const patience = 1000; // how long pi waits for a report to arrive

let failed = false; // the last response was an error
const link = new Link(settings.exe, "pi");

export default function (pi) {
  pi.registerMcpServer("shepherd", { command: settings.exe, args: ["mcp"], exposure: "direct" });

  pi.on("before_agent_start", (event) => {
    event.systemPromptOptions.sections.shepherd = settings.instructions;
  });

  function report(hook, describe, { wait = false } = {}) {
    pi.on(hook, async (event, ctx) => {
      const facts = describe(event, ctx);
      if (!facts) return;
      link.send({ hook, ...facts });
      if (wait) await Promise.race([link.sent, sleep(patience)]);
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
    stopFeed ??= link.follow(async ({ text, taken, abandoned }) => {
      // Esc empties pi's queue into the editor, and in /compact pi drops messages. So each waits until pi takes it at once.
      if (!ctx.isIdle()) ctx.ui.setStatus("shepherd", `Waiting: ${text.split("\n", 1)[0]}`);
      while (!abandoned.aborted && !ctx.isIdle() && (await nextEvent(100)) !== "between responses");
      ctx.ui.setStatus("shepherd", undefined);
      if (abandoned.aborted) return;
      const startsRun = ctx.isIdle();
      pi.sendUserMessage(text, { deliverAs: "steer" });
      taken();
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
