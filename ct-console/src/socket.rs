//! One page's WebSocket: its first message says who it is, and the rest are requests.

use crate::protocol::{Admission, Envelope, Greeting, Request, reply};
use crate::server::Console;
use crate::views::{self, Keyboard, Outlet, Watching};
use crate::{actions, assets, limits, lock};
use anyhow::{Context, Result, anyhow, ensure};
use axum::extract::ws::{Message, WebSocket};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Instant, SystemTime};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

/// How many messages may wait for a slow page before its views are held back.
const BACKLOG: usize = 8;

pub async fn serve(mut websocket: WebSocket, console: Arc<Console>) {
    let first = timeout(limits::GREETING_TIMEOUT, websocket.recv());
    let Some(Ok(Some(Ok(Message::Text(first))))) = console.strangers.tolerate(first).await else {
        return;
    };
    let Ok(_seat) = console.pages.try_acquire() else {
        let why = format!("{} pages are open already; close one", limits::PAGES);
        return drop(send(&mut websocket, Admission::Busy(why).encode()).await);
    };
    let mut devices = console.devices.subscribe();
    let farewell = match admit(&console, &first) {
        Err(why) => format!("{why:#}"),
        Ok((device, secret)) => {
            let welcome = Admission::Welcome { device: &device, secret, build: assets::BUILD };
            let revoked = devices.wait_for(|all| all.all().all(|paired| paired.id != device));
            tokio::select! {
                biased;
                _ = revoked => "this device was unpaired".to_owned(),
                // Whatever ends it, the page comes back by itself.
                _ = converse(&mut websocket, &console, welcome.encode()) => return,
            }
        }
    };
    drop(send(&mut websocket, Admission::Unpaired(farewell).encode()).await);
}

/// Gives the device's id, and its secret if it was paired just now.
fn admit(console: &Console, greeting: &str) -> Result<(String, Option<String>)> {
    let Greeting { secret, code, name } =
        serde_json::from_str(greeting).map_err(|_| anyhow!("this device is not paired"))?;
    let id_of = |secret: &str| Some(console.devices.borrow().with_secret(secret)?.id.clone());
    // A link is used up even by a browser that did not need it.
    let is_invited =
        code.as_ref().map(|code| lock(&console.pairing).redeem(code, SystemTime::now()));
    if let Some(id) = secret.as_deref().and_then(id_of) {
        return Ok((id, None));
    }
    ensure!(is_invited.context("this device is not paired")?, "this link is used up or too old");
    let secret = console.change_devices(|devices| devices.add(&name))?;
    Ok((id_of(&secret).context("this device was unpaired")?, Some(secret)))
}

async fn converse(
    websocket: &mut WebSocket,
    console: &Arc<Console>,
    welcome: String,
) -> Result<()> {
    send(websocket, welcome).await?;
    let (outgoing, mut queued) = mpsc::channel(BACKLOG);
    let mut page = Page {
        console: console.clone(),
        outgoing,
        watches: HashMap::new(),
        requests: Arc::new(Semaphore::new(limits::REQUESTS)),
    };
    let mut rate = limits::Rate::default();
    let (mut silence, mut is_pinged) = (std::pin::pin!(tokio::time::sleep(limits::SILENCE)), false);
    loop {
        let message = tokio::select! {
            received = websocket.recv() => received.context("the page has gone")??,
            Some(text) = queued.recv() => {
                send(websocket, text).await?;
                continue;
            }
            // A sleeping phone closes nothing. A browser that is there answers a ping by itself.
            () = &mut silence => {
                ensure!(!std::mem::replace(&mut is_pinged, true), "the page does not answer");
                timeout(limits::SILENCE, websocket.send(Message::Ping(Default::default()))).await??;
                silence.set(tokio::time::sleep(limits::SILENCE));
                continue;
            }
        };
        is_pinged = false;
        silence.set(tokio::time::sleep(limits::SILENCE));
        let delay = rate.delay(Instant::now());
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        let Message::Text(text) = message else { continue };
        let Envelope { id, request } = serde_json::from_str(&text)?;
        // serde's own words would quote the request, which may hold a password.
        let request = serde_json::from_str(request.get())
            .map_err(|_| anyhow!("the console does not know this request; reload the page"));
        if let Err(error) = request.and_then(|request| page.take(id, request)) {
            send(websocket, reply::<()>(id, Err(error))).await?;
        }
    }
}

async fn send(websocket: &mut WebSocket, text: String) -> Result<()> {
    Ok(timeout(limits::SEND_TIMEOUT, websocket.send(Message::text(text))).await??)
}

/// Dropping it ends its watches. An action that has begun still finishes.
struct Page {
    console: Arc<Console>,
    outgoing: mpsc::Sender<String>,
    watches: HashMap<u64, (Watching, Option<Keyboard>)>,
    requests: Arc<Semaphore>,
}

impl Page {
    fn take(&mut self, id: u64, request: Request) -> Result<()> {
        let (console, outlet) = (self.console.clone(), Outlet::new(id, self.outgoing.clone()));
        match request {
            Request::Watch(topic) => {
                ensure!(self.watches.len() < limits::WATCHES, "too much is open; reload the page");
                self.watches.insert(id, views::watch(console, topic, outlet)?);
            }
            Request::Unwatch(watch) => drop(self.watches.remove(&watch)),
            Request::Type { watch, keys } => {
                let keyboard = self.watches.get(&watch).and_then(|(_, keyboard)| keyboard.as_ref());
                keyboard.context("this terminal is not open")?.press(keys)?;
            }
            Request::Get(query) => self.run(move || views::answer(&console, query, &outlet))?,
            Request::Act { key, action } => self.run(move || {
                outlet.reply(console.ledger.once(&key, || actions::perform(&console, action)));
            })?,
        }
        Ok(())
    }

    fn run(&self, work: impl FnOnce() + Send + 'static) -> Result<()> {
        let turn = self.requests.clone().try_acquire_owned();
        let turn = turn.map_err(|_| anyhow!("too many requests are under way; try again"))?;
        spawn_blocking(move || {
            work();
            drop(turn);
        });
        Ok(())
    }
}
