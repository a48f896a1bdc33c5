// Copies a conversation from OpenCode's database to a file that entries.go reads, even once the agent has ended.
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { errorText, isInterrupt } from "./errors.js";
import settings from "./settings.json";

const argumentLimit = 400; // more than a tool's line shows

const written = new Set();

export const transcriptPath = (sessionID) => join(settings.transcripts, `${sessionID}.jsonl`);

// writePart adds a part of a message once it is whole.
export function writePart(message, part) {
  if (message.summary === true || part.synthetic || part.ignored) return;
  if (part.type === "text" && (message.role === "user" || part.time?.end || message.time.completed)) {
    write(message, part.id, { kind: message.role, text: part.text });
  } else if (part.type === "file" && part.mime.startsWith("image/")) {
    write(message, part.id, { kind: message.role, text: "[image]" });
  } else if (part.type === "tool" && part.state.status !== "pending") {
    const { filePath, ...input } = part.state.input ?? {};
    write(message, part.id, { kind: "tool", text: part.tool, input: { file_path: filePath, ...input } });
  }
}

// writeEnd adds how a response ended, if that is worth a line.
export function writeEnd(message) {
  if (isInterrupt(message.error)) write(message, message.id, { kind: "interrupted" });
  else if (message.error) write(message, message.id, { kind: "error", text: errorText(message.error) });
  else if (message.summary === true && message.finish) write(message, message.id, { kind: "compacted" });
}

function write(message, id, entry) {
  if (written.has(id)) return;
  written.add(id);
  const clip = (_, value) => (entry.input && typeof value === "string" ? value.slice(0, argumentLimit) : value);
  try {
    mkdirSync(settings.transcripts, { recursive: true, mode: 0o700 });
    appendFileSync(transcriptPath(message.sessionID), JSON.stringify({ at: new Date(message.time.created), ...entry }, clip) + "\n", { mode: 0o600 });
  } catch {
    // The agent goes on without a transcript.
  }
}
