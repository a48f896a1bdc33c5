// Shepherd's extension for Copilot CLI. It gives the briefing, reports state and activity,
// and takes mail. The launch puts `settings` ahead of this text.
//
// Copilot runs one copy for each open conversation. Only the one in the foreground speaks.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { joinSession } from "@github/copilot-sdk/extension";
import { Link } from "./link.mjs";

const reportPatience = 2000; // how long a turn's end waits for its activity to arrive
const promptPatience = 20000; // a first prompt that is a slash command starts no turn

const link = new Link(settings.exe, "copilot");
let session;
let foreground = false;
let phase = "starting"; // then working, ending or idle
let turnEnd = { state: "idle" };
let epoch = 0; // counts the starts of work, so that a late answer can be told from a current one
let compacting = false;
let loaded = false; // other extensions may ask for permissions until then
let permission; // the dialog that asks for one
const questions = new Map(); // the other dialogs, by their request
const tools = new Map(); // those that run, by their call
const pausedHooks = new Set();

// State

let shown;
function showState() {
  const dialog = permission ?? questions.values().next().value;
  const now = dialog ?? (compacting || phase === "working" || phase === "ending" ? { state: "working" } : phase === "idle" && turnEnd);
  if (!foreground || !now) return;
  let report = `state=${now.state}:app=copilot`;
  if (now.kind) report += `:kind=${now.kind}`;
  if (now.text) report += `:msg=${Buffer.from(now.text.slice(0, 500)).toString("base64")}`;
  if (report === shown) return;
  try {
    fs.writeFileSync("/dev/tty", `\x1b]7501;${report}\x1b\\`); // standard output belongs to Copilot
    shown = report;
  } catch {} // the terminal has gone
}

function beginWork() {
  if (phase !== "working" && turnEnd.state === "error") report({ recovered: true });
  phase = "working";
  turnEnd = { state: "done" };
  epoch++;
}

async function endTurn({ aborted }) {
  const ended = epoch;
  phase = "ending";
  for (const [call, tool] of tools) if (tool.own) tools.delete(call);
  pausedHooks.clear();
  report({ toolsEnded: true });
  const [tasks] = await Promise.all([session.rpc.tasks.list().catch(() => {}), Promise.race([link.sent, sleep(reportPatience)])]);
  if (epoch !== ended) return;
  // `done` would bring a reminder, but work in the background wakes the agent by itself.
  const willWake = turnEnd.state === "done" && tasks?.tasks.some((task) => task.status === "running");
  if (aborted || willWake) turnEnd = { state: "idle" };
  phase = "idle";
  update();
}

function update() {
  if (waiting[0]?.abandoned?.aborted && !sending) release();
  if (waiting.length > 0 && canTakeMail()) deliver(waiting[0]);
  if (foreground) stopFeed ??= link.follow(keep);
  else if (!sending) stopFeed = stopFeed?.();
  showState();
}

// Dialogs

// Copilot tells an extension of a permission dialog only after a dialog that allows this. So it is
// asked while one can open: often as a tool starts, and then once a second.
let permissionWatch = 0;
async function watchPermissions() {
  const watch = ++permissionWatch;
  for (let pause = 50; ; pause = Math.min(1.5 * pause, 1000)) {
    const pending = tools.size > 0 || !loaded ? await session.rpc.permissions.pendingRequests().catch(() => {}) : undefined;
    if (watch !== permissionWatch) return;
    // A resumed conversation may hold a request that nobody answered.
    const asked = pending?.items.find(({ request }) => !request.toolCallId || tools.has(request.toolCallId))?.request;
    permission = asked && { state: "blocked", kind: "permission", text: describePermission(asked) };
    update();
    if (tools.size === 0 && loaded) return;
    await sleep(pause);
  }
}

function describePermission(request) {
  const what = request.fullCommandText ?? request.fileName ?? request.path ?? request.paths?.join(" ") ?? request.url;
  return `Allow ${request.kind === "commands" ? "command" : request.kind}: ${what ?? request.toolName ?? request.extensionName ?? request.intention ?? "?"}`;
}

const questionTexts = {
  elicitation: (data) => data.message,
  user_input: (data) => data.question,
  exit_plan_mode: (data) => `Approve the plan? ${data.summary ?? ""}`,
  auto_mode_switch: () => "The model is rate limited. Switch to auto?",
  session_limits_exhausted: () => "The session's limit is used up. Go on?",
};

// Mail

// Mail waits here until Copilot can take it at once: Esc empties Copilot's
// own queue, and a message pushes a running command into the background.
const waiting = [];
let sending = false;
let stopFeed;
let endPause;

function keep(mail) {
  clearTimeout(endPause);
  fs.writeFileSync(settings.pauseFile, "");
  mail.abandoned?.addEventListener("abort", update);
  return new Promise((released) => {
    waiting.push({ ...mail, released });
    update();
  });
}

// The rest of what Shepherd handed over follows a moment after each confirmation, so the pause lasts a little longer.
function release() {
  waiting.shift().released();
  clearTimeout(endPause);
  if (waiting.length === 0) endPause = setTimeout(() => fs.rmSync(settings.pauseFile, { force: true }), 200);
}

function canTakeMail() {
  if (!foreground || sending || compacting || permission || questions.size > 0) return false;
  // The plugin's hook pauses each tool as it ends. Once all are paused, nothing runs and the model has not been asked.
  return phase === "idle" || (pausedHooks.size > 0 && pausedHooks.size >= [...tools.values()].filter((tool) => tool.own).length);
}

async function deliver(mail) {
  const wasIdle = phase === "idle";
  if (wasIdle) beginWork();
  sending = true;
  try {
    await session.send({ prompt: mail.text, mode: "immediate" }); // "enqueue" would wait for all work in the background to end
    mail.taken?.();
    release();
  } catch {
    await sleep(1000);
    if (wasIdle) phase = "idle";
  }
  sending = false;
  update();
}

// Activity

function report(event) {
  if (foreground) link.send(event);
}

// Copilot's input tokens include those that were read from the cache.
function describeUsage({ inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, maxPromptTokens }) {
  const context = inputTokens + outputTokens;
  return {
    counts: { turns: 1, tokens: Math.max(0, context - cacheReadTokens) },
    contextPercent: maxPromptTokens && context ? Math.min(100, Math.floor((100 * context) / maxPromptTokens)) : undefined,
  };
}

let lastFailure;
function describeError({ message, errorType, statusCode }) {
  // For a bad key, Copilot's advice takes the place of what the provider said.
  const said = errorType === "authentication" && lastFailure?.statusCode === statusCode && /"message":"([^"]+)"/.exec(lastFailure?.errorMessage)?.[1];
  if (said) return `${statusCode} ${said}\n${message}`;
  return message.replace(/^.*? Last error: /s, ""); // what comes before is an account of its own retries, which are over
}

// Events

// onAnyAgentsEvent follows what a subagent can show as well.
function onAnyAgentsEvent({ type, data, agentId }) {
  const [subject, step] = type.split(".");
  if (step === "requested" && questionTexts[subject]) {
    questions.set(data.requestId, { state: "blocked", kind: "question", text: questionTexts[subject](data) });
  } else if (step === "completed") {
    questions.delete(data.requestId);
  }
  if (type === "tool.execution_start") tools.set(data.toolCallId, { name: data.toolName, own: !agentId });
  else if (type === "tool.execution_complete") tools.delete(data.toolCallId);
  else if (type === "session.idle") tools.clear(), questions.clear();
  else if (type === "session.extensions_loaded") loaded = true;
  else if (type !== "permission.completed") return;
  watchPermissions();
}

const ownEvents = {
  "user.message": beginWork,
  "assistant.turn_start": beginWork,
  "assistant.idle": endTurn,
  // A prompt that a hook refuses ends with this alone.
  "session.idle": (data) => phase === "working" && !sending && checkIdle(data),
  "assistant.usage": (data) => /subagent|sampling|background|compaction/.test(data.interactionType) || report(describeUsage(data)),
  "assistant.message": (data) => data.content && report({ response: data.content }),
  "tool.execution_start": (data) => report({ toolStarted: data.toolName, counts: { toolUses: 1 } }),
  "tool.execution_complete": (data) => report({ toolEnded: tools.get(data.toolCallId)?.name }),
  "hook.start"(data) {
    if (data.hookType.startsWith("postToolUse") && data.input?.sessionId === session.sessionId) pausedHooks.add(data.hookInvocationId);
  },
  "hook.end": (data) => pausedHooks.delete(data.hookInvocationId),
  "model.call_failure": (data) => (lastFailure = data),
  "session.error"(data) {
    if (phase !== "working") return;
    turnEnd = { state: "error", text: describeError(data) };
    report({ error: turnEnd.text });
  },
  "session.compaction_start": (data) => (compacting = data.trigger === "manual"), // the others run in the background
  "session.compaction_complete"(data) {
    if (compacting && phase === "idle") turnEnd = { state: "idle" };
    compacting = false;
    if (data.success) report({ counts: { compactions: 1 } });
  },
};

function onEvent(event) {
  if (!event.agentId) ownEvents[event.type]?.(event.data);
  onAnyAgentsEvent(event);
  update();
}

// checkIdle leaves alone the late word of a turn before the one that mail has begun.
async function checkIdle(data) {
  const checked = epoch;
  await sleep(3000);
  if (epoch === checked && !(await isProcessing()) && epoch === checked && phase === "working") endTurn(data);
}

async function isProcessing() {
  return (await session.rpc.metadata.isProcessing().catch(() => {}))?.processing;
}

function setForeground(now) {
  if (now === foreground) return;
  foreground = now;
  shown = undefined;
  if (!foreground) return;
  const transcript = session.workspacePath && `${session.workspacePath}/events.jsonl`;
  report({ conversation: session.sessionId, transcript, counts: {}, toolsEnded: true });
}

// Start

process.on("uncaughtException", (error) => console.error(error)); // to Copilot's log; a dead extension would leave its last state standing

const early = [];
let handle = (event) => early.push(event);
session = await joinSession({ systemMessage: settings.systemMessage, onEvent: (event) => handle(event) });

// The SDK gives an extension no call for this, but its connection has one.
session.connection?.onNotification("session.lifecycle", ({ type, sessionId }) => {
  if (type === "session.foreground") setForeground(sessionId === session.sessionId);
  else if (type === "session.background" && sessionId === session.sessionId) setForeground(false);
  update();
});
const [front, busy] = await Promise.all([session.connection?.sendRequest("session.getForeground", {}).catch(() => {}), isProcessing()]);
setForeground((front?.sessionId ?? session.sessionId) === session.sessionId);

// Mail must not overtake the first prompt. Only the launch's first conversation has one.
const awaitsPrompt = fs.existsSync(settings.promptFile);
fs.rmSync(settings.promptFile, { force: true });
if (awaitsPrompt && settings.secondPrompt) keep({ text: settings.secondPrompt });
if (busy) beginWork();
handle = onEvent;
early.forEach(onEvent);
watchPermissions();
(awaitsPrompt ? sleep(promptPatience) : Promise.race([link.sent, sleep(reportPatience)])).then(() => {
  if (phase === "starting") phase = "idle";
  update();
});
