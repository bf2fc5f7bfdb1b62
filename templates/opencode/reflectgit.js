// Passes OpenCode's events to `git-reflect hook opencode`. `git reflect init` rewrites this file.
// OpenCode stops a call when a plugin throws, so nothing here throws but a rule's refusal.
import { spawn } from "node:child_process";

const TIMEOUT_MS = 10_000;
const OUTPUT_CHARS = 40_000;

// Gives what the work gives, or nothing if it fails or takes too long.
async function attempt(work) {
  let timer;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, TIMEOUT_MS)));
  try {
    return await Promise.race([work(), late]);
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

// Our shell script spares most tool calls the start of Python. Windows cannot run it.
function runHook(payload) {
  const direct = () => run("git-reflect", ["hook", "opencode"], payload);
  if (process.platform === "win32" || !payload.tool_name) return direct();
  return run("reflectgit-hook", ["opencode"], payload).catch(direct);
}

function run(program, args, payload) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: TIMEOUT_MS,
      killSignal: "SIGKILL",
      windowsHide: true,
    });
    let printed = "";
    child.on("error", reject);
    child.on("close", (status) => resolve(status === 0 ? printed : ""));
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      if (printed.length < OUTPUT_CHARS) printed += chunk;
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}

export const Reflectgit = async ({ client, directory }) => {
  const roots = new Map(); // each session's own id, or for a subagent that of the person's session
  const started = new Set();
  const expanding = new Set(); // sessions whose next message is a command's template
  const running = new Map(); // the calls that we let start, by id
  let servers = []; // the names of its MCP servers, longest first
  let unawaited = Promise.resolve();

  // OpenCode joins a server and its tool with `_`, which its own tools' names have too.
  function nameOf(tool) {
    const server = servers.find((name) => tool.startsWith(`${name.replace(/[^\w-]/g, "_")}_`));
    return server ? `${server}/${tool.slice(server.length + 1)}` : tool;
  }

  async function rootOf(id) {
    if (!roots.has(id)) {
      const parent = (await attempt(() => client.session.get({ path: { id } })))?.data?.parentID;
      roots.set(id, parent ? await rootOf(parent) : id);
    }
    return roots.get(id);
  }

  // Gives the texts of the answer: `context`, `refusal` and `notice`.
  async function send(event, id, fields) {
    const root = await rootOf(id);
    const session = { session_id: root, agent_id: root === id ? "" : id, cwd: directory };
    const payload = { hook_event_name: event, ...session, ...fields };
    const answer = await attempt(async () => JSON.parse(await runHook(payload)));
    const texts = Object.entries(answer ?? {}).filter(([, text]) => typeof text === "string");
    return Object.fromEntries(texts);
  }

  async function onPrompt({ sessionID }, { message, parts }) {
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    const prompt = expanding.delete(sessionID) ? "" : typed.map((part) => part.text).join("\n");
    const opening = started.has(sessionID) ? {} : await send("SessionStart", sessionID);
    started.add(sessionID);
    const answer = await send("UserPromptSubmit", sessionID, { prompt, prompt_id: message.id });
    const text = [opening.context, answer.context].filter(Boolean).join("\n");
    if (text && parts.length) {
      const id = `${parts.at(-1).id}r`; // parts are kept in the order of their ids
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }
    if (answer.notice) {
      await attempt(() => client.tui.showToast({ body: { message: answer.notice, variant: "info" } }));
    }
  }

  async function refusalOf({ tool, sessionID, callID }, { args }) {
    const call = { tool_name: nameOf(tool), tool_input: args, tool_use_id: callID };
    const { refusal } = await send("PreToolUse", sessionID, call);
    if (!refusal) running.set(callID, call);
    return refusal;
  }

  async function afterTool({ sessionID, callID }, result) {
    const call = running.get(callID);
    if (!running.delete(callID)) return;
    const isText = typeof result.output === "string"; // an MCP tool's result is a list of parts
    const output = isText ? result.output.slice(-OUTPUT_CHARS) : "";
    const outcome = { output, exit: result.metadata?.exit };
    const { context } = await send("PostToolUse", sessionID, { ...call, ...outcome });
    if (context && isText) result.output += `\n\n${context}`;
    else if (context) result.content?.push({ type: "text", text: context });
  }

  async function onEvent({ type, properties: { sessionID, part } }) {
    if (type === "session.idle" && (await rootOf(sessionID)) === sessionID) {
      await send("Stop", sessionID);
    } else if (type === "session.compacted") {
      await send("PreCompact", sessionID);
    } else if (part?.state?.status === "error" && running.has(part.callID)) {
      const call = running.get(part.callID); // a tool that throws has no hook after it
      running.delete(part.callID);
      await send("PostToolUseFailure", part.sessionID, { ...call, error: part.state.error });
    }
  }

  const ignore = () => {};
  return {
    config: async (config) => {
      servers = Object.keys(config?.mcp ?? {}).sort((a, b) => b.length - a.length);
    },
    "command.execute.before": async (input) => void expanding.add(input?.sessionID),
    "chat.message": (input, output) => onPrompt(input, output).catch(ignore),
    "tool.execute.before": async (input, output) => {
      const refusal = await refusalOf(input, output).catch(ignore);
      if (refusal) throw new Error(refusal);
    },
    "tool.execute.after": (input, output) => afterTool(input, output).catch(ignore),
    event: async (input) => {
      unawaited = unawaited.then(() => onEvent(input.event)).catch(ignore);
    },
    dispose: () => attempt(() => unawaited),
  };
};
