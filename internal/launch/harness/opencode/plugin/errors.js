// Puts OpenCode's errors in the words by which Shepherd tells whether they pass.

export const isInterrupt = (error) => error?.name === "MessageAbortedError";

export function errorText({ name, data }) {
  return [data?.statusCode, data?.message || name].filter(Boolean).join(" ");
}

// resetOf is when the provider said that a limit ends, if it did.
export function resetOf({ data }) {
  const headers = data?.responseHeaders ?? {};
  const usageLimit = headers["anthropic-ratelimit-unified-status"] === "rejected" && headers["anthropic-ratelimit-unified-reset"];
  const reset = new Date(usageLimit ? usageLimit * 1000 : Date.now() + headers["retry-after"] * 1000);
  return reset > Date.now() ? reset.toISOString() : undefined;
}

// retryText is for a wait before OpenCode's own retry. It has no status code, but OpenCode retries only what may pass.
export function retryText({ message, next }) {
  return `Temporarily unavailable: ${message} (retrying in ${Math.ceil((next - Date.now()) / 1000)}s)`;
}
