// Shepherd's plugin for OpenCode's server. It offers Shepherd's tools and applies the role.
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import settings from "./settings.json";
import { permittedTools, permitsServer } from "./tools.js";

const thinkingLevels = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

// What the agent starts gets the variables as the user had them.
const usersVariables = Object.fromEntries(settings.variables.map((name) => [name, process.env[settings.keptPrefix + name] ?? ""]));

async function server({ worktree }) {
  let permits = () => false;
  const subagents = new Set();
  const instructions = `Instructions from: ${settings.instructions}\n${readFileSync(settings.instructions, "utf8")}`;
  return {
    async config(config) {
      addServer(config);
      permits = permittedTools(Object.keys(config.mcp));
      config.instructions = [...(config.instructions ?? []), settings.instructions];
      if (settings.model) config.model = settings.model;
      if (settings.systemPrompt) replacePrompt(config);
      config.permission = withRules(config.permission ?? {}, worktree, true);
      // An agent's own rules come after those for all.
      for (const agent of Object.values(config.agent ?? {})) {
        agent.permission = withRules(agent.permission ?? {}, worktree, "*" in (agent.permission ?? {}));
      }
    },
    async event({ event }) {
      if (event.type === "session.created" && event.properties.info.parentID) subagents.add(event.properties.info.id);
    },
    // A subagent must not take the task for its own to settle.
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (subagents.has(sessionID)) system[0] = system[0].replace(instructions, "");
    },
    async "chat.params"({ agent, model, message }, { options }) {
      // This only hides tools from the model. A permission rule would have to allow the others, even where the user's rules ask.
      const chosen = message.tools;
      message.tools = new Proxy({}, { get: (_, name) => (typeof name === "string" && !permits(name) ? false : chosen?.[name]) });
      // Set as the message's variant, the level would be remembered as the user's own choice.
      if (settings.thinking && agent !== "title") {
        for (const name of Object.keys(model.variants?.[message.model.variant] ?? {})) delete options[name];
        Object.assign(options, thinkingOptions(model.variants ?? {}));
      }
    },
    async "tool.execute.before"({ tool }) {
      if (!permits(tool)) throw new Error(`This role may not use ${tool}.`);
    },
    async "shell.env"(_, { env }) {
      Object.assign(env, usersVariables);
    },
  };
}

function addServer(config) {
  config.mcp ??= {};
  for (const [name, server] of Object.entries(config.mcp)) {
    if (!permitsServer(name)) server.enabled = false;
  }
  const { command, args, env } = settings.server;
  config.mcp.shepherd = { type: "local", command: [command, ...args], environment: { ...env, ...usersVariables } };
}

function replacePrompt(config) {
  config.agent = { build: {}, plan: {}, ...config.agent };
  for (const [name, agent] of Object.entries(config.agent)) {
    const isHelper = agent.mode === "subagent" || ["general", "explore", "title", "summary", "compaction"].includes(name);
    if (!isHelper) agent.prompt = settings.systemPrompt;
  }
}

// withRules puts rules after the user's, since the last that matches decides. A key
// that ends in " *" matches the bare name too, so the user's own key stays as it is.
function withRules(users, worktree, coversAllTools) {
  const rules = { ...users };
  const add = (name, pattern, action) => ((rules[`${name} *`] ??= {})[pattern] = action);
  // A lead's tools run commands, which the user's rules for the shell would not reach.
  const decided = users["*"] === "deny" || Object.keys(users).some((name) => name.startsWith("shepherd"));
  if (coversAllTools && !decided) add("shepherd_*", "*", "ask");
  for (const verb of settings.verbs) add(`shepherd_${verb}`, "*", "allow");
  for (const [folders, editing] of [[settings.writable, "allow"], [settings.readable, "deny"]]) {
    for (const folder of folders ?? []) {
      add("external_directory", `${folder}/*`, "allow");
      add("edit", `${relative(worktree, folder)}/*`, editing);
    }
  }
  if (settings.isolated) add("skill", "*", "deny");
  return rules;
}

// thinkingOptions are those of the model's level that is nearest to the role's.
function thinkingOptions(variants) {
  if (settings.thinking === "off") return variants.none;
  const distance = (level) => Math.abs(thinkingLevels.indexOf(level) - thinkingLevels.indexOf(settings.thinking));
  const offered = thinkingLevels.filter((level) => level !== "none" && level in variants);
  return variants[offered.sort((a, b) => distance(a) - distance(b))[0]];
}

export default { id: "shepherd", server };
