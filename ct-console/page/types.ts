// What the server sends. Its side of each type is in src/views and src/render.

export type Tree =
  | string
  | [tag: string, children: Tree[]]
  | { href: string; children: Tree[] }
  | { start: number; children: Tree[] };

export type TerminalId =
  { window: string } | { handoff: string } | { claude: string } | { launch: string };

export interface Card {
  id: string;
  kind: "permission" | "question" | "plan" | "handoff" | "prompt" | "failed" | "done";
  summary: string;
  since: string;
  project: string | null;
  session_id: string | null;
  window: string | null;
  is_urgent: boolean;
  session_title: string | null;
  tool: string | null;
  detail: Tree[];
  questions: Question[];
  always: string[];
  keys: { window: string; run: number; program: string } | null;
  form: "verdict" | "confirm" | "decline" | "dismiss" | "terminal";
  terminal: TerminalId | null;
}

export interface Question {
  text: string;
  several: boolean;
  choices: [label: string, meaning: string][];
}

export interface Session {
  id: string;
  title: string;
  folder: string;
  status: string;
  waiting_for: string | null;
  mode: string | null;
  model: string | null;
  context_tokens: number | null;
  context_window: number | null;
  cost_usd: number | null;
  changed: number | null;
  has_pane: boolean;
}

export interface SessionList {
  running: Session[];
  projects: { id: string; folder: string; count: number; sessions: Session[] }[];
  has_more: boolean;
}

export interface Control {
  /** Why the session does not have it. */
  lacks: string | null;
  /** How far it goes, if not all the way. */
  limit: string | null;
}

export interface About {
  card: Session;
  controls: Record<"prompt" | "interrupt" | "mode" | "model", Control>;
}

export interface CallRow {
  kind: "call";
  call: string;
  tool: { name: string; summary: string; changes: [number, number] | null; detail: Tree[] };
  description: string | null;
  is_cut: boolean;
}

export interface ResultRow {
  kind: "result";
  call: string;
  text: string;
  is_error: boolean;
  denied: boolean;
  is_cut: boolean;
}

export type Row = { key: string | null; time: string | null; parent: string | null } & (
  | CallRow
  | ResultRow
  | { kind: "prompt"; nodes: Tree[]; origin: string | null }
  | { kind: "text" | "thinking" | "compact"; nodes: Tree[] }
  | { kind: "queued" | "command"; text: string }
  | { kind: "notice"; text: string; is_error: boolean }
  | { kind: "turn_end"; interrupted: boolean; duration_ms: number | null }
);

export interface Page {
  rows: Row[];
  before: number | null;
}

export type ConversationUpdate =
  { about: About } | { page: Page } | { rows: Row[] } | { draft: Tree[] };

/** Which transcript a query is about. */
export interface Source {
  session: string;
  subagent?: { call: string; description: string };
}

export interface WindowCard {
  id: { window: string };
  name: string;
  project: string | null;
  state: "idle" | "running" | "waiting";
  command: string | null;
  exit_code: number | null;
  changed: number | null;
}

export type Colour = number | [number, number, number];

export interface Run {
  text: string;
  fg?: Colour;
  bg?: Colour;
  marks?: string[];
  href?: string;
}

export interface Frame {
  columns: number;
  height: number;
  alternate: boolean;
  application_keys: boolean;
  fresh: boolean;
  history: Run[][];
  rows: [number, Run[]][];
}

export interface JournalRecord {
  id: string;
  command: string;
  cwd: string;
  project: string;
  session_id: string | null;
  via: "plain" | "window" | "handoff";
  window: string | null;
  started: string;
  duration_ms: number | null;
  exit_code: number | null;
  stopped_by: "person" | "agent" | null;
}

export interface Folder {
  id: string;
  path: string;
}

export interface Device {
  id: string;
  name: string;
  paired: number;
}

export interface Done {
  /** Names what a start has launched. */
  launch: string | null;
  note: string | null;
}

export interface Prompt {
  session: string;
  text: string;
  images: string[];
}

/** A screen lives until `signal` aborts. `path` is the rest of the address. */
export type Screen = (path: string[], signal: AbortSignal) => HTMLElement;
