//! A running console, a socket to it without a browser, and transcripts to show.

use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::TcpStream;
use testkit::{Browser, PATIENCE, Run, Running, World};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Message, WebSocket};

pub struct Console {
    pub process: Running,
    /// The first line of its stdout.
    pub link: String,
    pub port: u16,
}

impl Console {
    pub fn start(world: &World) -> Console {
        Console::start_with(world, &["--port", "0"])
    }

    pub fn start_with(world: &World, options: &[&str]) -> Console {
        let process = world.command("ct-console").arg("--no-open").args(options).start();
        let link = process.wait_for_stdout("\n").lines().next().unwrap().to_owned();
        let port = link.strip_prefix("http://127.0.0.1:").unwrap().split('/').next().unwrap();
        Console { port: port.parse().unwrap(), process, link }
    }

    /// With a phone that has just been paired.
    pub fn on_phone(world: &World) -> (Console, Browser) {
        let console = Console::start(world);
        let browser = Browser::phone(world, &console.link);
        (console, browser)
    }

    /// With a socket that has just been paired.
    pub fn with_socket(world: &World) -> (Console, Socket) {
        let console = Console::start(world);
        let (_, socket) = console.pair();
        (console, socket)
    }

    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// The whole response to a request line and headers, in which `HOST` stands for ours.
    pub fn http(&self, head: &str) -> String {
        let head = head.replace("HOST", &format!("127.0.0.1:{}", self.port)).replace('\n', "\r\n");
        let (mut stream, mut response) = (self.connect(), Vec::new());
        // A refusal may close the connection before all is written or read.
        let _ = stream.write_all(format!("{head}\r\nConnection: close\r\n\r\n").as_bytes());
        let _ = stream.read_to_end(&mut response);
        String::from_utf8_lossy(&response).into_owned()
    }

    /// `None` if the handshake is refused.
    pub fn socket(&self, origin: Option<&str>) -> Option<Socket> {
        let mut request =
            format!("ws://127.0.0.1:{}/socket", self.port).into_client_request().unwrap();
        request
            .headers_mut()
            .extend(origin.map(|origin| ("origin".parse().unwrap(), origin.parse().unwrap()))
                as Option<(tungstenite::http::HeaderName, _)>);
        tungstenite::client(request, self.connect()).ok().map(|(socket, _)| Socket(socket, 0, 0))
    }

    /// The answer to a first message, and the socket.
    pub fn greet(&self, greeting: Value) -> (Value, Socket) {
        let mut socket = self.socket(Some(&self.origin())).unwrap();
        socket.send(&greeting);
        (socket.receive().unwrap(), socket)
    }

    /// Uses up the first link. Gives the welcome.
    pub fn pair(&self) -> (Value, Socket) {
        let (mut answer, socket) = self.greet(json!({"code": code_of(&self.link), "name": "test"}));
        (answer["welcome"].take(), socket)
    }
}

pub fn code_of(link: &str) -> &str {
    link.split_once("#pair=").unwrap().1.trim()
}

/// With the last request's id, and how often the server has pinged it for its silence.
pub struct Socket(WebSocket<TcpStream>, u64, u32);

const MOST_PINGS: u32 = 5;

impl Socket {
    pub fn send(&mut self, message: &Value) {
        // The next `receive` tells whether the server has closed the socket.
        let _ = self.0.send(Message::text(message.to_string()));
    }

    /// `None` once the server has closed the socket.
    pub fn receive(&mut self) -> Option<Value> {
        match self.0.read() {
            Ok(Message::Text(text)) => Some(serde_json::from_str(&text).unwrap()),
            Ok(Message::Ping(_)) => {
                self.2 += 1;
                assert!(self.2 < MOST_PINGS, "the console said nothing");
                self.receive()
            }
            Err(tungstenite::Error::Io(error))
                if error.kind() == std::io::ErrorKind::Interrupted =>
            {
                self.receive()
            }
            Err(tungstenite::Error::Io(error))
                if error.kind() == std::io::ErrorKind::WouldBlock =>
            {
                panic!("the console said nothing")
            }
            _ => None,
        }
    }

    /// Sends a request, and gives its id.
    pub fn request(&mut self, request: Value) -> u64 {
        self.1 += 1;
        self.send(&json!({"id": self.1, "request": request}));
        self.1
    }

    /// The next reply to `id` that holds `wanted` somewhere.
    pub fn reply_with(&mut self, id: u64, wanted: &str) -> Value {
        loop {
            let reply = self.receive().expect("the socket was closed");
            if reply["id"] == id && reply.to_string().contains(wanted) {
                return reply;
            }
            eprintln!("passed over: {:.300}", reply.to_string());
        }
    }

    pub fn ask(&mut self, request: Value) -> Value {
        let id = self.request(request);
        self.reply_with(id, "")
    }
}

/// Writes the transcript of an ended session in `/work/PROJECT`.
pub fn write_transcript(world: &World, project: &str, id: &str, messages: &[Value]) {
    let row = |(index, message): (usize, &Value)| {
        let (uuid, cwd) = (format!("{id}-{index}"), format!("/work/{project}"));
        let row = json!({"type": message["role"], "message": message, "uuid": uuid, "sessionId": id, "cwd": cwd});
        format!("{row}\n")
    };
    let text: String = messages.iter().enumerate().map(row).collect();
    world.write(&format!("home/.claude/projects/-work-{project}/{id}.jsonl"), text);
}

pub fn prompt(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

pub fn reply(block: Value) -> Value {
    let usage = json!({"input_tokens": 41_000, "output_tokens": 300});
    json!({"role": "assistant", "model": "claude-opus-5-6", "content": [block], "usage": usage})
}

pub fn says(text: &str) -> Value {
    reply(json!({"type": "text", "text": text}))
}

pub fn call(id: &str, name: &str, input: Value, result: &str) -> [Value; 2] {
    let result = json!({"type": "tool_result", "tool_use_id": id, "content": result});
    [
        reply(json!({"type": "tool_use", "id": id, "name": name, "input": input})),
        json!({"role": "user", "content": [result]}),
    ]
}
