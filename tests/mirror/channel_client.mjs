// @ts-check
// Plays Claude Code's side of a channel with the MCP project's own client. It prints each
// notification that it gets, writes what a session would, and ends after a verdict.
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(`${process.argv[2]}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const config = process.env.CLAUDE_CONFIG_DIR;
/** @param {object} value */
const print = (value) => console.log(JSON.stringify(value));
/** @param {string} status */
const setStatus = (status) =>
  writeFileSync(
    `${config}/sessions/${process.pid}.json`,
    JSON.stringify({ sessionId: "client", cwd: "/p", status }),
  );
/** @param {object} row */
const record = (row) => appendFileSync(`${config}/projects/-p/client.jsonl`, `${JSON.stringify(row)}\n`);

mkdirSync(`${config}/sessions`, { recursive: true });
mkdirSync(`${config}/projects/-p`, { recursive: true });
setStatus("idle");

const client = new Client({ name: "test", version: "1" });
/** @param {{method: string, params: Record<string, string>}} notification */
client.fallbackNotificationHandler = async ({ method, params }) => {
  print({ method, params });
  if (method === "notifications/claude/channel") {
    const content = `<channel source="mirror">\n${params.content}\n</channel>`;
    record({ type: "user", isMeta: true, origin: { kind: "channel" }, message: { content } });
    const call = { type: "tool_use", id: "call", name: "Bash", input: { command: "make all" } };
    record({ type: "assistant", message: { content: [call] } });
    setStatus("waiting");
    await client.notification({
      method: "notifications/claude/channel/permission_request",
      params: { request_id: "abcde", tool_name: "Bash", description: "Build", input_preview: '{"comm…' },
    });
  } else {
    const result = { type: "tool_result", tool_use_id: "call", content: "no" };
    record({ type: "user", toolDenialKind: "user-rejected", message: { content: [result] } });
    await client.close();
  }
};
await client.connect(new StdioClientTransport({ command: "ct-mirror", args: ["channel"], env: process.env }));
await client.ping();
print(client.getServerCapabilities());
