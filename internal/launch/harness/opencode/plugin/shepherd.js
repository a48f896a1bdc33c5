import { Link } from "./link.mjs";
import settings from "./settings.json";

export const link = new Link(settings.server.command, "opencode");
