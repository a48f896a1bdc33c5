// Reports what the agent does and spends, and keeps its transcript up to date.
import { rmSync } from "node:fs";
import { errorText, isInterrupt, resetOf } from "./errors.js";
import settings from "./settings.json";
import { link } from "./shepherd.js";
import { transcriptPath, writeEnd, writePart } from "./transcript.js";

export class Activity {
  #api;
  #session;
  #conversation = {};
  #writes = Promise.resolve(); // what is new follows the history in the transcript
  // Only a response that was seen to begin counts: a fork copies whole ones.
  #responses = new Map();
  #tools = new Set();
  #messages = new Map();

  constructor(api) {
    this.#api = api;
    api.event.on("message.updated", ({ properties }) => this.#noteMessage(properties.info));
    api.event.on("message.part.updated", ({ properties }) => this.#notePart(properties.part));
    api.event.on("session.compacted", ({ properties }) => {
      if (properties.sessionID === this.#session) this.report({ counts: { compactions: 1 } });
    });
  }

  get hasToolRunning() {
    return this.#tools.size > 0;
  }

  // Each event names the conversation, as one can be lost while the daemon is away.
  report(event) {
    return link.send({ ...this.#conversation, ...event });
  }

  // follow takes up a session. Without one, as after /new, it names a transcript that is never written, so that a resume starts afresh.
  follow(session) {
    this.#session = session;
    this.#tools.clear();
    this.#messages.clear();
    this.#write(async () => {
      const history = session ? (await this.#api.client.session.messages({ sessionID: session })).data : [];
      for (const { info, parts } of history ?? []) {
        for (const part of parts) writePart(info, part);
        writeEnd(info);
      }
      const conversation = session ?? "none";
      this.#conversation = { conversation, transcript: transcriptPath(conversation) };
      await this.report({ counts: {}, toolsEnded: true });
      // The new file has all of it, and lasts as long as this child's folder.
      if (history?.length && session === settings.resume && settings.oldTranscript) rmSync(settings.oldTranscript, { force: true });
    });
  }

  // written is kept once the transcript has all that has happened so far.
  written() {
    return this.#writes;
  }

  #write(step) {
    this.#writes = this.#writes.then(step).catch(() => {});
  }

  #noteMessage(message) {
    const own = message.sessionID === this.#session;
    if (own) this.#write(() => writeEnd(message));
    if (own) this.#messages.set(message.id, message);
    if (message.role !== "assistant") return;
    if (!message.time.completed) {
      if (!this.#responses.has(message.id)) this.#responses.set(message.id, new Map());
    } else if (this.#responses.has(message.id)) {
      this.report(own ? this.#describe(message) : spending(message));
      this.#responses.delete(message.id);
    }
  }

  #describe(message) {
    const { error, finish, summary, tokens } = message;
    const event = { ...spending(message), recovered: !error || isInterrupt(error) };
    if (!event.recovered) return { ...event, error: errorText(error), resetsAt: resetOf(error) };
    if (!finish || summary) return event;
    event.counts.turns = 1;
    event.response = [...this.#responses.get(message.id).values()].join("\n");
    const window = this.#api.state.provider.find(({ id }) => id === message.providerID)?.models[message.modelID]?.limit.context;
    if (window) event.contextPercent = Math.min(100, Math.floor(((event.counts.tokens + tokens.cache.read) * 100) / window));
    return event;
  }

  #notePart(part) {
    if (part.type === "text") this.#responses.get(part.messageID)?.set(part.id, part.text);
    if (part.sessionID !== this.#session) return;
    const message = this.#messages.get(part.messageID) ?? this.#api.state.session.messages(part.sessionID).find(({ id }) => id === part.messageID);
    if (message) this.#write(() => writePart(message, part));
    if (part.type !== "tool" || part.state.status === "pending") return;
    if (part.state.status !== "running") {
      if (this.#tools.delete(part.id)) this.report({ toolEnded: part.tool });
    } else if (!this.#tools.has(part.id)) {
      this.#tools.add(part.id);
      this.report({ toolStarted: part.tool, counts: { toolUses: 1 } });
    }
  }
}

function spending({ cost, tokens }) {
  return { costUsd: cost, counts: { tokens: tokens.input + tokens.output + tokens.reasoning + tokens.cache.write } };
}
