// The few parts of Claude Code's mod API that register.js uses.

/** What the bridge answers. The mod hands it on unread. */
export type Json = any

/** The `Order` of crates/claude/src/mods/messages.rs. */
export type Order =
  | { do: 'submit'; text: string; wait: boolean }
  | { do: 'command'; name: string; args: string }
  | { do: 'commands' }
  | { do: 'abort'; turn_id: string }
  | { do: 'gated'; tool_use_id: string }
  | { do: 'retry'; tool_use_id: string }
  | { do: 'model' }
  | { do: 'stream'; on: boolean }
  | { do: 'usage' }
  | { do: 'pin'; text: string | null }
  | { do: 'log'; text: string }

type Child = { readonly child: unique symbol }
type Verdict = { decision: 'allow' | 'ask' | 'deny'; reason?: string }
type Check = { tool: string; input: unknown }
type ToolCall = { tool: string; tool_use_id: string; agentId?: string }
type Step = { turnId: string; model: string }
type Chunk = { kind: string }

/** `$.tool.call` is left out on purpose: it runs a tool past every permission rule. */
export interface Engine {
  plugin: { root: string }
  env: { get(name: string): Promise<string | undefined>; set(name: string, value: string): Promise<void> }
  process: {
    open(request: { argv: string[] }): Promise<{ token: Child }>
    send(request: { token: Child; text: string }): Promise<void>
    read(request: { token: Child }): Promise<{ stream: 'stdout' | 'stderr'; text: string } | { exit: object }>
    close(request: { token: Child }): Promise<void>
  }
  prompt: { submit(prompt: { text: string; asUser: true; wait: boolean }): Promise<object> }
  command: { run(command: { command: string; args: string }): Promise<object>; list(): Promise<object[]> }
  turn: { abort(turn: { turnId: string }): Promise<void> }
  session: { usage(): Promise<object>; model(): Promise<string> }
  tool: { check(check: Check): Promise<Verdict> }
  ui: { status(text: string | undefined): void; log(text: string): void }
}

/** What each event's hook is given, and what it gives back. */
interface Events {
  'session.start': [{ isInteractive: boolean }, Promise<object>]
  'session.measure': [object, Promise<object>]
  'session.end': [object, Promise<object>]
  'prompt.submit': [{ text: string }, Promise<object>]
  'command.run': [{ args: string }, Promise<object>]
  'turn.start': [object, Promise<object>]
  'turn.step': [Step, AsyncGenerator<Chunk, unknown>]
  'turn.complete': [object, Promise<object>]
  'classic.PreToolUse': [{ tool_use_id: string; command?: string }, Promise<{ deny?: string; updatedInput?: object }>]
  'tool.call': [ToolCall, Promise<{ deny?: string }>]
  'tool.run': [ToolCall, Promise<{ deny?: string }>]
  'tool.check': [Check, Promise<Verdict>]
}

type Hook<N extends keyof Events, More = unknown> = (
  $: Engine,
  e: Events[N][0],
  next: ((e: Events[N][0]) => Events[N][1]) & More,
) => Events[N][1] | Awaited<Events[N][1]>

type Caught = { called: boolean; error: { kind: 'throw' | 'timeout' } }
type Registered<N extends keyof Events> = { catch(hook: Hook<N, Caught>): void }

interface On {
  <N extends keyof Events>(event: N, hook: Hook<N>): Registered<N>
  <N extends keyof Events>(event: N, matcher: object, hook: Hook<N>): Registered<N>
}

export type Register = (on: On) => void
