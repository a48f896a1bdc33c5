// Decides which tools and MCP servers the role may use.
import settings from "./settings.json";

const { onlyAllowed, allowed = [], denied = [] } = settings.tools;

// An isolated role has these alone, and so none that a plugin brings.
const builtIn = "apply_patch bash edit glob grep lsp plan_enter plan_exit question read task todowrite webfetch websearch write".split(" ");

// OpenCode spells an MCP tool SERVER_TOOL, in these characters.
const spell = (name) => name.replace(/[^\w*-]/g, "_");

const matches = (pattern, name) => new RegExp(`^${spell(pattern).replaceAll("*", ".*")}$`, "i").test(spell(name));

export function permitsServer(name) {
  const names = (tool) => tool.server && matches(tool.server, name);
  return !settings.isolated && (!onlyAllowed || allowed.some(names)) && !denied.some((tool) => names(tool) && tool.name === "*");
}

// permittedTools returns the test for a tool's name, given those of the MCP servers.
export function permittedTools(servers) {
  const among = (tools, name) =>
    tools.some((tool) =>
      tool.server
        ? servers.some((server) => matches(tool.server, server) && matches(`${server}_${tool.name}`, name))
        : matches(tool.name, name),
    );
  return (name) => {
    // "invalid" is how OpenCode tells the model of a call that it cannot make.
    if (name === "invalid" || settings.verbs.some((verb) => name === `shepherd_${verb}`)) return true;
    if (among(denied, name)) return false;
    if (name.startsWith("shepherd_")) return true;
    return (!onlyAllowed || among(allowed, name)) && (!settings.isolated || builtIn.includes(name));
  };
}
