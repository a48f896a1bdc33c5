// Shepherd's plugin for OpenCode's terminal interface. Only the interface knows which
// session is on the screen, and it alone can write a status report between two frames.
import { Activity } from "./activity.js";
import { Dialogs, rootOf } from "./dialogs.js";
import { sleep } from "./link.mjs";
import { Mail } from "./mail.js";
import settings from "./settings.json";
import { link } from "./shepherd.js";
import { Turns } from "./turns.js";

const pollInterval = 200; // no event says that a person has gone to another session
const openingLimit = 20_000; // how long mail waits for the session that the user's arguments choose
const reportPatience = 1000; // how long the end of a turn waits for its activity to arrive
const retryPause = 5000;
const textLimit = 500;

class Supervision {
  #api;
  #activity;
  #dialogs;
  #mail;
  #turns;
  #session;
  #ready = false;
  #due = false;
  #failure; // why mail cannot be given
  #shown;
  #reports = Promise.resolve();

  constructor(api) {
    this.#api = api;
    this.#activity = new Activity(api);
    this.#dialogs = new Dialogs(api, this.#changed);
    this.#mail = new Mail(api);
    this.#turns = new Turns(api, this.#changed);
    api.event.on("message.part.updated", ({ properties }) => properties.part.type === "tool" && this.#changed());
  }

  async run(signal) {
    while (!this.#api.state.ready) await sleep(20);
    if (!this.#api.state.config.instructions?.includes(settings.instructions)) {
      return this.#show({ state: "blocked", text: "OpenCode did not load Shepherd's server plugin, so the role is not in force" });
    }
    await this.#awaitOpening();
    this.#ready = true;
    signal.addEventListener("abort", link.follow((mail) => new Promise((released) => this.#changed(this.#mail.receive({ ...mail, released })))));
    for (; !signal.aborted; await sleep(pollInterval)) this.#changed();
  }

  async #awaitOpening() {
    const { client, route, ui } = this.#api;
    if (settings.resume) {
      const { data } = await client.session.get({ sessionID: settings.resume });
      if (data) return route.navigate("session", { sessionID: data.id });
      this.#activity.follow(undefined);
      return ui.toast({ variant: "warning", message: "The conversation to resume is gone, so a new one begins." });
    }
    const deadline = Date.now() + openingLimit;
    while (settings.opens && !this.#onScreen() && Date.now() < deadline) await sleep(20);
  }

  #onScreen() {
    const { name, params } = this.#api.route.current;
    if (name !== "home" && name !== "session") return this.#session; // a plugin's page
    // --continue starts on a placeholder.
    return params?.sessionID?.startsWith("ses") ? rootOf(this.#api, params.sessionID) : undefined;
  }

  // Events come in batches, and the interface's lists are right only after the whole of one.
  #changed = () => {
    if (this.#due || !this.#ready) return;
    this.#due = true;
    setTimeout(() => {
      this.#due = false;
      this.#update();
    });
  };

  #update() {
    this.#follow(this.#onScreen());
    const turn = this.#turns.of(this.#session);
    const dialog = this.#dialogs.open(this.#session);
    if (!dialog && !this.#failure) {
      const moment = { openSession: () => this.#openSession(), running: turn.running, inToolCall: this.#activity.hasToolRunning };
      this.#mail.advance(moment)?.then(this.#changed, (error) => this.#retryLater(error));
    }
    const working = turn.running || this.#mail.isUnderWay;
    this.#show(dialog ?? this.#failure ?? turn.limit ?? (working ? { state: "working" } : turn.end));
  }

  #follow(session) {
    if (session !== this.#session) this.#activity.follow((this.#session = session));
  }

  // There is no session until the first prompt.
  async #openSession() {
    if (this.#session) return this.#session;
    const { data } = await this.#api.client.session.create({}, { throwOnError: true });
    this.#api.route.navigate("session", { sessionID: data.id });
    this.#follow(data.id);
    return data.id;
  }

  async #retryLater(error) {
    this.#failure = { state: "blocked", text: `OpenCode refused a message: ${error?.data?.message ?? error?.message}` };
    await sleep(retryPause);
    this.#failure = undefined;
  }

  #show(report) {
    const key = JSON.stringify(report);
    if (key === this.#shown) return;
    this.#shown = key;
    const { state, kind, text } = report;
    const message = text && Buffer.from(text.slice(0, textLimit)).toString("base64");
    const fields = [`state=${state}`, kind && `kind=${kind}`, "app=opencode", message && `msg=${message}`].filter(Boolean);
    this.#reports = this.#reports.then(async () => {
      if (state !== "working") await Promise.race([this.#activity.written().then(() => link.sent), sleep(reportPatience)]);
      this.#api.renderer.writeOut(`\x1b]7501;${fields.join(":")}\x1b\\`);
    });
  }
}

async function tui(api) {
  new Supervision(api).run(api.lifecycle.signal); // not awaited: OpenCode draws nothing until this returns
}

export default { id: "shepherd", tui };
