// An editor made of the official SDK. It runs the agent command in its arguments,
// reads one {method, params} for each line of input, and answers each with one
// line: the result or the error, and the updates that came before it.
// @ts-check
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk/unstable";

const child = spawn(process.argv[2], process.argv.slice(3), { stdio: ["pipe", "pipe", "inherit"] });

/** @type {acp.SessionUpdate[]} */
const updates = [];

/**
 * @param {acp.RequestPermissionRequest} request
 * @returns {acp.RequestPermissionResponse}
 */
function allow(request) {
  const option = request.options.find((o) => o.kind === "allow_once");
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}

await acp
  .client({ name: "test-editor" })
  .onRequest("session/request_permission", ({ params }) => allow(params))
  .onNotification("session/update", ({ params }) => void updates.push(params.update))
  .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (agent) => {
    for await (const line of createInterface({ input: process.stdin })) {
      /** @type {{method: string, params: object}} */
      const { method, params } = JSON.parse(line);
      const answer = await agent.request(method, params).then(
        (result) => ({ result }),
        (/** @type {acp.RequestError} */ { code, message }) => ({ error: { code, message } }),
      );
      await new Promise(setImmediate); // The SDK runs notification handlers a few ticks late.
      console.log(JSON.stringify({ ...answer, updates: updates.splice(0) }));
    }
  });
child.stdin.end();
