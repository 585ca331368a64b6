// claude-term's mod. It decides nothing: it tells `ct-mirror bridge` what happens in the session,
// a JSON line at a time, and does as it is told. Without that process it refuses routed calls, which
// the user's hooks would misread, and leaves all others alone.

/** @import { Engine, Json, Order, Register } from './api' */

/** One write to a child takes 4 MiB at most. */
const LONGEST_SEND = 1 << 20
const STAND_IN = 'claude-term-prompt '
const NO_PROMPT = 'claude-term did not get the prompt that this line stands for.'
const FAILED = 'Nothing was run: claude-term could not check this call. Make it again.'
const NO_BRIDGE = `${FAILED} If that fails too, leave out \`ct-use NAME &&\`, and tell the user to run \`claude-term doctor\`.`
const ROUTED = /^(?:\s|\\\n|#[^\n]*\n)*ct-use\s/
const MAY_BE_ROUTED = /ct-use/
const INTERRUPTED = 'The user interrupted this command.'
const WITHDRAWN = 'claude-term withdrew this call, to make it again with a verdict.'
/** Hooking a web tool would keep it from moving to the background. */
const SUBAGENTS = { agentId: /./, tool: /^(?!WebFetch$|WebSearch$)/ }

/** @type {Set<() => Promise<unknown>>} A way to stop each of the main agent's running commands. */
const running = new Set()
/** @type {Map<string, () => void>} A way to withdraw each subagent's call that has not started. */
const unstarted = new Map()
/** @type {Set<string>} */
const withdrawn = new Set()
/** @type {Map<string, { isGated: boolean }>} The calls whose PreToolUse hooks are running. */
const inHooks = new Map()
/** @type {Promise<unknown> | undefined} No request goes to the model while a turn is being aborted. */
let aborting
/** Set once the bridge has been asked for another model. */
let mayChangeModel = false
let isStreaming = false
/** The turn and model of the last request that the running bridge has heard of. */
let toldStep = ''

/** @type {Register} */
export const register = (on) => {
  /** @type {ReturnType<typeof connect> | undefined} */
  let bridge

  on('session.start', async ($, e, next) => {
    bridge = connect($, e.isInteractive)
    const { ask, tell, restart } = bridge
    if ((await $.env.get('CLAUDE_CODE_SHELL_PREFIX')) === undefined) {
      const prefix = await ask('no_prefix')
      if (prefix) await $.env.set('CLAUDE_CODE_SHELL_PREFIX', prefix)
    }
    if (!e.isInteractive) return next(e)

    if (await ask('start')) {
      // A matcher lets any very long text through, so each hook looks again.
      on('prompt.submit', { text: /^claude-term-prompt / }, async (_, e, next) => {
        if (!e.text.startsWith(STAND_IN)) return next(e)
        const prompt = await ask('stand_in', e.text)
        if (!prompt) return { drop: NO_PROMPT }
        const value = await next({ ...e, text: prompt.text })
        tell('done', { id: prompt.id, value })
        return value
      }).catch((_, e, next) => (next.called || !e.text.startsWith(STAND_IN) ? next(e) : { drop: NO_PROMPT }))

      on('command.run', { args: /^claude-term-prompt / }, async (_, e, next) => {
        if (!e.args.startsWith(STAND_IN)) return next(e)
        const prompt = await ask('stand_in', e.args)
        if (!prompt) return { text: NO_PROMPT }
        const value = await next({ ...e, args: prompt.text })
        tell('done', { id: prompt.id, value })
        return value
      }).catch((_, e, next) => (next.called || !e.args.startsWith(STAND_IN) ? next(e) : { text: NO_PROMPT }))
    }

    on('turn.start', (_, e, next) => {
      tell('turn_start', e)
      return next(e)
    })
    on('turn.step', async function* ($, e, next) {
      await aborting
      // Most requests need not wait for the bridge, and those after a turn's first tell it nothing.
      const step = `${e.turnId} ${e.model}`
      if (!mayChangeModel && (isStreaming || step !== toldStep)) tell('step', { step: e })
      toldStep = step
      const model = mayChangeModel && (await ask('step', { step: e, chosen: await $.session.model() }))
      const response = next(model ? { ...e, model } : e)
      // Reading each chunk has a cost, so it is done only for someone who listens.
      if (!isStreaming) return yield* response
      for await (const chunk of response) {
        if (chunk.kind !== 'engine') tell('chunk', { turnId: e.turnId, chunk })
        yield chunk
      }
    }).catch(async function* (_, e, next) {
      if (next.error.kind === 'timeout') restart()
      return yield* next(e)
    })
    on('turn.complete', async ($, e, next) => {
      tell('turn_end', { end: e, usage: await $.session.usage() })
      return next(e)
    })
    on('session.measure', (_, e, next) => {
      tell('usage', e)
      return next(e)
    })
    on('session.end', (_, e, next) => {
      tell('conversation_end')
      return next(e)
    })

    // An aborted turn would leave its command running in the background, so `abort` ends it first.
    on('tool.run', { tool: 'Bash' }, (_, e, next) => {
      if (e.agentId) return next(e)
      const run = next(e)
      return new Promise((resolve, reject) => {
        const stop = () => {
          resolve({ deny: INTERRUPTED })
          return run
        }
        running.add(stop)
        run.then(resolve, reject).finally(() => running.delete(stop))
      })
    })

    // For `retry`: the inner hook withdraws a call by answering it, and the outer makes it again.
    on('tool.call', SUBAGENTS, async (_, e, next) => {
      const { tool, tool_use_id, agentId } = e
      tell('subagent_call', { tool, tool_use_id, agentId })
      try {
        for (;;) {
          const result = await next(e).finally(() => withdrawn.delete(tool_use_id))
          if (result.deny !== WITHDRAWN) return result
        }
      } finally {
        unstarted.delete(tool_use_id)
        tell('call_decided', tool_use_id)
      }
    })
    on('tool.call', SUBAGENTS, (_, e, next) => new Promise((resolve, reject) => {
      unstarted.set(e.tool_use_id, () => {
        withdrawn.add(e.tool_use_id)
        resolve({ deny: WITHDRAWN })
      })
      next(e).then(resolve, reject)
    }))
    on('tool.run', SUBAGENTS, (_, e, next) => {
      if (withdrawn.has(e.tool_use_id)) return { deny: WITHDRAWN }
      unstarted.delete(e.tool_use_id)
      tell('call_decided', e.tool_use_id)
      return next(e)
    })
    return next(e)
  })

  // `next` runs the user's own hooks.
  on('classic.PreToolUse', { tool: /^(Bash|Monitor)$/ }, async (_, e, next) => {
    const call = { isGated: false }
    inHooks.set(e.tool_use_id, call)
    try {
      // A question takes a millisecond or two, and a plain call that nobody changes needs none.
      const isRouted = ROUTED.test(e.command ?? '')
      const mustAsk = MAY_BE_ROUTED.test(e.command ?? '') || !bridge?.hasAnswered()
      const shown = mustAsk ? await bridge?.ask('before_hooks', e) : e
      if (!shown) return isRouted ? { deny: NO_BRIDGE } : await next(e)
      const hooks = await next(shown)
      if (!mustAsk && !call.isGated && !hooks.updatedInput) return hooks
      return (await bridge?.ask('after_hooks', { call: e, hooks })) ?? { deny: FAILED }
    } finally {
      inHooks.delete(e.tool_use_id)
    }
  }).catch((_, e, next) => {
    if (next.error.kind === 'timeout') bridge?.restart()
    return next.called || ROUTED.test(e.command ?? '') ? { deny: FAILED } : next(e)
  })

  on('tool.check', { tool: /^(Bash|Monitor)$/, input: { command: MAY_BE_ROUTED } }, async ($, e, next) => {
    const line = await next(e)
    const input = await bridge?.ask('bare_input', e)
    if (!input) return line
    const bare = await $.tool.check({ tool: e.tool, input })
    return (await bridge?.ask('verdicts', { check: e, line, bare })) ?? line
  }).catch(() => ({ decision: 'deny', reason: FAILED }))
}

/**
 * @param {Engine} $
 * @param {Order} order
 */
async function obey($, order) {
  switch (order.do) {
    case 'submit': return $.prompt.submit({ text: order.text, asUser: true, wait: order.wait })
    case 'command': return $.command.run({ command: order.name, args: order.args })
    case 'commands': return $.command.list()
    case 'abort': {
      const stopped = Promise.allSettled([...running].map((stop) => stop()))
      const aborted = stopped.then(() => $.turn.abort({ turnId: order.turn_id }))
      aborting = Promise.allSettled([aborted])
      return aborted
    }
    case 'gated': {
      const call = inHooks.get(order.tool_use_id)
      if (!call) throw new Error('that call does not pass through the mod')
      call.isGated = true
      return
    }
    case 'retry': return unstarted.get(order.tool_use_id)?.()
    case 'model':
      mayChangeModel = true
      return $.session.model()
    case 'stream':
      isStreaming = order.on
      return
    case 'usage': return $.session.usage()
    case 'pin': return $.ui.status(order.text ?? undefined)
    case 'log': return $.ui.log(order.text)
    default: throw new Error('the mod is older than the bridge; run /reload-plugins')
  }
}

/**
 * Starts the bridge at the first message, and again after it has ended.
 * @param {Engine} $
 * @param {boolean} isInteractive
 */
function connect($, isInteractive) {
  /** @type {ReturnType<typeof start> | undefined} */
  let child
  const current = () => {
    if (!child?.isAlive()) child = start($, isInteractive)
    return child
  }

  // A call on `$` is cut short with the hook that made it, and Esc would so end the bridge. This
  // loop belongs to no turn, and makes them all.
  /** @type {(() => void)[]} */
  const jobs = []
  let wake = () => {}
  ;(async () => {
    for (;;) {
      for (const job of jobs.splice(0)) job()
      await new Promise((resolve) => { wake = () => resolve(undefined) })
    }
  })()
  /** @param {() => void} job */
  const later = (job) => { jobs.push(job); wake() }

  return {
    /** @type {(event: string, data?: unknown) => void} */
    tell: (event, data) => later(() => current().send({ event, data })),
    /** @type {(event: string, data?: unknown) => Promise<Json>} */
    ask: (event, data) => new Promise((answer) => later(() => answer(current().ask({ event, data })))),
    hasAnswered: () => child?.hasAnswered() ?? false,
    restart: () => later(() => child?.stop()),
  }
}

/**
 * One bridge process. Once it has ended, every question is answered with `undefined`.
 * @param {Engine} $
 * @param {boolean} isInteractive
 */
function start($, isInteractive) {
  const argv = [`${$.plugin.root}/bin/ct-mirror`, 'bridge', ...(isInteractive ? ['--interactive'] : [])]
  const opened = (async () => (await $.process.open({ argv })).token)()
  /** @type {Map<number, (answer?: Json) => void>} */
  const questions = new Map()
  let [asked, unsent, isSending, isAlive, hasAnswered] = [0, '', false, true, false]

  function stop() {
    isAlive = false
    toldStep = ''
    for (const answer of questions.values()) answer()
    opened.then((token) => $.process.close({ token })).catch(() => {})
  }

  async function write() {
    isSending = true
    for (const token = await opened; unsent; ) {
      const text = unsent.slice(0, LONGEST_SEND)
      unsent = unsent.slice(LONGEST_SEND)
      await $.process.send({ token, text })
    }
    isSending = false
  }

  /** @param {object} message */
  function send(message) {
    // Surrogates are escaped, so that no slice cuts a character in two.
    const escaped = (/** @type {string} */ unit) => `\\u${unit.charCodeAt(0).toString(16)}`
    unsent += `${JSON.stringify(message).replace(/[\ud800-\udfff]/g, escaped)}\n`
    if (!isSending) write().catch(stop)
  }

  /** @param {{ id: number, order?: Order, answer?: Json }} message */
  function receive({ id, order, answer }) {
    if (order) {
      obey($, order).then(
        (value) => send({ event: 'done', data: { id, value } }),
        (error) => send({ event: 'done', data: { id, error: String(error?.message ?? error) } }),
      )
    } else {
      hasAnswered = true
      questions.get(id)?.(answer)
      questions.delete(id)
    }
  }

  async function read() {
    for (let token = await opened, rest = ''; ; ) {
      const piece = await $.process.read({ token })
      if ('exit' in piece) return
      if (piece.stream !== 'stdout') continue
      const lines = (rest + piece.text).split('\n')
      rest = lines.pop() ?? ''
      for (const line of lines) receive(JSON.parse(line))
    }
  }

  read().then(stop, stop)
  return {
    send,
    stop,
    isAlive: () => isAlive,
    /** It has its socket by then. */
    hasAnswered: () => isAlive && hasAnswered,
    /** @type {(message: object) => Promise<Json>} */
    ask: (message) =>
      new Promise((answer) => {
        questions.set(++asked, answer)
        send({ id: asked, ...message })
      }),
  }
}
