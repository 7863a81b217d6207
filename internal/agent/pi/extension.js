// sessgit-hook
// Written by `sessgit enable`, which replaces any changes; `sessgit disable` removes it.
// It tells sessgit of pi's events. A handler's result could steer pi, so none has one.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";

const program = "{{program}}";
const warning = "{{warning}}";
const limitMs = Number("{{limit}}");
const events = [
  "session_start", "before_agent_start", "tool_execution_start", "tool_execution_end",
  "agent_settled", "session_compact", "session_tree", "session_shutdown",
];
const readers = "{{readers}}".split(" ");

/**
 * @typedef {{toolName?: string, toolCallId?: string, args?: {path?: string}, isError?: boolean}} PiToolEvent
 * @typedef {PiToolEvent & {reason?: string, prompt?: string, aborted?: boolean}} PiEvent
 * @typedef {object} PiContext
 * @property {string} cwd
 * @property {boolean} hasUI
 * @property {{notify(text: string, level: string): void}} ui
 * @property {{getSessionId(): string, getSessionFile(): string | undefined}} sessionManager
 */

/**
 * @param {string} payload
 * @param {string} cwd
 * @returns {Promise<boolean>} whether the hook succeeded
 */
function runHook(payload, cwd) {
  return new Promise((resolve) => {
    const child = spawn(existsSync(program) ? program : "sessgit", ["hook", "pi"], {
      cwd, stdio: ["pipe", "ignore", "ignore"],
    });
    // spawn's own timeout would keep pi alive when the program is missing.
    const timer = setTimeout(() => child.kill("SIGKILL"), limitMs);
    const finish = (/** @type {boolean} */ ok) => { clearTimeout(timer); resolve(ok); };
    child.on("error", () => finish(false)).on("exit", (code) => finish(code === 0));
    child.stdin.on("error", () => {}).end(payload);
  });
}

/**
 * @param {string} name
 * @param {PiEvent} event
 * @param {PiContext} ctx
 * @returns {Promise<void>}
 */
async function report(name, event, ctx) {
  if (readers.includes(event.toolName ?? "")) return;
  const payload = JSON.stringify({
    hook_event_name: name,
    session_id: ctx.sessionManager.getSessionId(),
    transcript_path: ctx.sessionManager.getSessionFile(),
    cwd: ctx.cwd,
    reason: event.reason,
    prompt: event.prompt,
    tool_name: event.toolName,
    tool_use_id: event.toolCallId,
    path: event.args?.path,
    failed: event.isError,
    aborted: event.aborted,
  });
  if (await runHook(payload, ctx.cwd).catch(() => false)) return;
  if (ctx.hasUI) ctx.ui.notify(warning, "warning");
  else console.error(warning);
}

/** @param {{on(name: string, handler: (event: PiEvent, ctx: PiContext) => Promise<void>): void}} pi */
export default function (pi) {
  for (const name of events) pi.on(name, (event, ctx) => report(name, event, ctx));
}
