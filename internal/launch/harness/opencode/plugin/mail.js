// Gives mail to the agent as a prompt, without touching what a person has typed.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sleep } from "./link.mjs";
import settings from "./settings.json";

const eventDelay = 50; // the interface hands on events in batches
const runLimit = 2; // a model that cannot be found ends a turn with no response

export class Mail {
  #api;
  #waiting = (settings.prompts ?? []).map((text) => ({ text }));
  #unanswered = []; // the messages that were added, until a response follows them
  #editing = false; // messages are being added to the conversation, or taken out
  #first = true;

  constructor(api) {
    this.#api = api;
    api.event.on("message.updated", ({ properties: { info } }) => {
      if (info.role !== "assistant") return;
      const followed = this.#unanswered.filter(({ sessionID, id }) => sessionID === info.sessionID && id <= info.parentID);
      if (info.summary) for (const message of followed) message.summarised = true;
      else this.#forget(followed);
    });
  }

  get isUnderWay() {
    return this.#waiting.length > 0 || this.#editing || this.#unanswered.length > 0;
  }

  receive(mail) {
    this.#waiting.push(mail);
  }

  // advance takes the next step, if one is due, and returns its promise. In a turn
  // a message is safe only during a tool call: at other times it can upset a compaction.
  advance({ openSession, running, inToolCall }) {
    if (this.#editing) return;
    if (this.#waiting.at(-1)?.abandoned?.aborted) this.#waiting.pop().released();
    const idle = !running && !this.#unanswered.some((message) => message.starting);
    if (idle && this.#unanswered.some((message) => message.summarised)) return this.#takeBack();
    if (this.#waiting.length > 0 && (idle || (running && inToolCall))) return this.#add(openSession);
    if (this.#unanswered.length > 0 && idle) return this.#run();
  }

  async #add(openSession) {
    this.#editing = true;
    try {
      const sessionID = await openSession();
      while (this.#waiting.length > 0) {
        const prompt = { sessionID, ...this.#choice(sessionID), noReply: true, parts: [{ type: "text", text: this.#waiting[0].text }] };
        const { data } = await this.#api.client.session.prompt(prompt, { throwOnError: true });
        const { text, taken, released } = this.#waiting.shift();
        this.#unanswered.push({ ...data.info, text, runs: 0 });
        taken?.();
        released?.();
        this.#first = false;
      }
    } finally {
      this.#editing = false;
    }
  }

  // #run starts a turn on a message that is in the conversation already, so one that outlasts Esc or an error is never there twice.
  async #run() {
    const messages = [...this.#unanswered];
    const { sessionID, id, agent, model } = messages.at(-1);
    for (const message of messages) message.starting = true;
    try {
      await this.#api.client.session.prompt({ sessionID, messageID: id, agent, model, variant: model.variant, parts: [] });
    } finally {
      // The call may have joined a turn that was under way, whose events have yet to say how it went.
      await sleep(eventDelay);
      for (const message of messages) message.starting = false;
      this.#forget(messages.filter((message) => !message.summarised && ++message.runs >= runLimit));
    }
  }

  // #takeBack is for mail that met a person's /compact. OpenCode takes the summary for its answer.
  async #takeBack() {
    const messages = this.#unanswered.splice(0);
    this.#waiting.unshift(...messages.map(({ text }) => ({ text })));
    this.#editing = true;
    await Promise.allSettled(messages.map(({ sessionID, id }) => this.#api.client.session.deleteMessage({ sessionID, messageID: id })));
    this.#editing = false;
  }

  #forget(messages) {
    this.#unanswered = this.#unanswered.filter((message) => !messages.includes(message));
  }

  // #choice keeps the agent and model of the session's last prompt. OpenCode would go back to its default agent, which may do more.
  #choice(sessionID) {
    const session = this.#api.state.session.get(sessionID);
    const last = { agent: session?.agent, model: session?.model && { providerID: session.model.providerID, modelID: session.model.id } };
    const [, providerID, modelID] = settings.model?.match(/^([^/]+)\/(.+)$/) ?? [];
    const launch = { agent: settings.agent, model: modelID && { providerID, modelID } };
    const [preferred, other] = this.#first ? [launch, last] : [last, launch];
    const model = preferred.model ?? other.model;
    const variant = model && model === last.model ? session.model.variant : this.#usersVariant(model);
    return { agent: preferred.agent ?? other.agent, model, variant: variant === "default" ? undefined : variant };
  }

  // #usersVariant is the thinking level that the interface remembers for a model, and would replace with that of our prompt.
  #usersVariant(model) {
    try {
      const { recent, variant } = JSON.parse(readFileSync(join(this.#api.state.path.state, "model.json"), "utf8"));
      const name = ({ providerID, modelID }) => `${providerID}/${modelID}`;
      return variant[model ? name(model) : (this.#api.state.config.model ?? name(recent[0]))];
    } catch {
      return undefined; // it remembers none
    }
  }
}
