// Follows whether each session is in a turn, and how its last one ended.
import { errorText, isInterrupt, retryText } from "./errors.js";

// A wait for OpenCode's own retry counts as work, unless it is so long that the queue should know.
const longWait = 60_000;
// How long a response may stay open after its session has been called idle.
const windDown = 2000;

export class Turns {
  #sessions = new Map();

  constructor(api, changed) {
    const on = (type, note) =>
      api.event.on(type, ({ properties }) => {
        note(this.of(properties.sessionID ?? properties.info?.sessionID), properties);
        changed();
      });
    on("session.status", (turn, { status }) => noteStatus(turn, status, changed));
    on("session.error", (turn, { error }) => {
      if (error) turn.end = isInterrupt(error) ? { state: "idle" } : { state: "error", text: errorText(error) };
    });
    on("message.updated", (turn, { info }) => {
      if (info.role !== "assistant" || !turn.running) return;
      turn.responding = !info.time.completed;
      // A turn that stops on a tool call was stopped by a person, at a dialog.
      if (info.finish && !info.error) turn.end = { state: info.finish === "tool-calls" || info.summary ? "idle" : "done" };
    });
  }

  of(session) {
    if (!this.#sessions.has(session)) this.#sessions.set(session, { running: false, end: { state: "idle" } });
    return this.#sessions.get(session);
  }
}

function noteStatus(turn, status, changed) {
  clearTimeout(turn.timer);
  turn.limit = status.type === "retry" && status.next - Date.now() > longWait ? { state: "error", text: retryText(status) } : undefined;
  const stop = () => Object.assign(turn, { running: false, responding: false });
  if (status.type !== "idle") {
    if (!turn.running) Object.assign(turn, { running: true, end: { state: "idle" } });
  } else if (turn.responding) {
    // After an error or Esc it says idle twice. A prompt between the two starts no turn.
    turn.timer = setTimeout(() => changed(stop()), windDown);
  } else {
    stop();
  }
}
