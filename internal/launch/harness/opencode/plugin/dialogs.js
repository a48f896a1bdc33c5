// Finds the dialog that waits for a person, and approves Shepherd's own commands.
import settings from "./settings.json";

const ownCommand = new RegExp(settings.ownCommand);

export class Dialogs {
  #api;
  #asking = new Set(); // sessions that have had a dialog, subagents' among them

  constructor(api, changed) {
    this.#api = api;
    for (const type of ["permission.asked", "permission.replied", "question.asked", "question.replied", "question.rejected"]) {
      api.event.on(type, ({ properties }) => {
        this.#asking.add(properties.sessionID);
        changed();
      });
    }
    // OpenCode asks only where the user's rules do, so what they deny stays denied.
    api.event.on("permission.asked", ({ properties }) => {
      if (isOwn(properties)) api.client.permission.reply({ requestID: properties.id, reply: "once" }).catch(() => {});
    });
  }

  // open reads the interface's own list, which lacks the requests that --auto approves.
  open(session) {
    const { state } = this.#api;
    if (state.ready && state.provider.length === 0) return { state: "blocked", kind: "auth", text: "Connect a provider" };
    for (const asker of this.#asking) {
      if (rootOf(this.#api, asker) !== session) continue;
      const request = state.session.permission(asker).find((request) => !isOwn(request));
      if (request) return { state: "blocked", kind: "permission", text: describe(request), id: request.id };
      const [asked] = state.session.question(asker);
      if (asked) return { state: "blocked", kind: "question", text: asked.questions[0]?.question, id: asked.id };
    }
  }
}

export function rootOf(api, session) {
  const parent = api.state.session.get(session)?.parentID;
  return parent ? rootOf(api, parent) : session;
}

const isOwn = ({ permission, metadata }) => permission === "bash" && ownCommand.test(metadata.command ?? "");

function describe({ permission, patterns, metadata }) {
  const what = permission === "bash" ? metadata.command : patterns.filter((pattern) => pattern !== "*").join(", ");
  return what ? `Allow ${permission}: ${what}` : `Allow ${permission}`;
}
