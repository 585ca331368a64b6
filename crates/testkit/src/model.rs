//! A scripted model on loopback that speaks the Messages API and remembers what it was asked.

use crate::eventually;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use tiny_http::{Header, Method, Response, Server};

pub struct Model {
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// The body of one request.
#[derive(Clone, Debug)]
pub struct Request(pub Value);

#[derive(Clone, Debug)]
pub enum Reply {
    Text(String),
    /// Tool calls, each a name and an input. Several run side by side.
    Tools(Vec<(String, Value)>),
    Error {
        status: u16,
        message: String,
    },
}

impl Reply {
    pub fn text(text: &str) -> Reply {
        Reply::Text(text.to_owned())
    }

    pub fn tool(name: &str, input: Value) -> Reply {
        Reply::Tools(vec![(name.to_owned(), input)])
    }

    pub fn bash(command: &str) -> Reply {
        Reply::tool("Bash", json!({"command": command}))
    }
}

impl Model {
    /// Gives the replies in order, one for each assistant turn of a conversation, then "done".
    pub fn scripted(replies: Vec<Reply>) -> Model {
        Model::answering(move |request| {
            replies.get(request.turn()).cloned().unwrap_or(Reply::text("done"))
        })
    }

    /// Answers each request on a thread of its own, so `answer` may block. Side requests, which
    /// offer no tools, are answered without it.
    pub fn answering(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Model {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let model = Model { server: server.clone(), requests: Arc::default() };
        let requests = model.requests.clone();
        let answer = Arc::new(move |request: &Request| {
            requests.lock().unwrap().push(request.clone());
            if request.offers_tools() { answer(request) } else { Reply::text("Title") }
        });
        thread::spawn(move || {
            for call in server.incoming_requests() {
                let answer = answer.clone();
                thread::spawn(move || serve(call, &*answer));
            }
        });
        model
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Every request so far, side requests too.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// Waits for a request that carries at least `count` tool results, and gives them.
    #[track_caller]
    pub fn wait_for_results(&self, count: usize) -> Vec<String> {
        eventually(|| {
            let all = self.requests().into_iter().map(|request| request.tool_results());
            let most = all.max_by_key(Vec::len).unwrap_or_default();
            if most.len() >= count { Ok(most) } else { Err(format!("only got {most:#?}")) }
        })
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Request {
    pub fn offers_tools(&self) -> bool {
        !list(&self.0["tools"]).is_empty()
    }

    fn messages<'a>(&'a self, role: &'a str) -> impl Iterator<Item = &'a Value> {
        list(&self.0["messages"]).iter().filter(move |message| message["role"] == role)
    }

    /// How many times the model has spoken in this conversation.
    pub fn turn(&self) -> usize {
        self.messages("assistant").count()
    }

    /// The text of each user message that has any, with Claude Code's reminders.
    pub fn prompts(&self) -> Vec<String> {
        let texts = self.messages("user").map(|message| text_of(&message["content"]));
        texts.filter(|text| !text.is_empty()).collect()
    }

    /// All that the model is told in messages, but for its tools' results.
    pub fn context(&self) -> String {
        let told = self.messages("user").chain(self.messages("system"));
        told.map(|message| text_of(&message["content"])).collect()
    }

    pub fn tool_results(&self) -> Vec<String> {
        let blocks = self.messages("user").flat_map(|message| list(&message["content"]));
        let results = blocks.filter(|block| block["type"] == "tool_result");
        results.map(|block| text_of(&block["content"])).collect()
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text_of(content: &Value) -> String {
    let blocks = || list(content).iter().filter_map(|block| block["text"].as_str()).collect();
    content.as_str().map_or_else(blocks, str::to_owned)
}

fn serve(mut call: tiny_http::Request, answer: &dyn Fn(&Request) -> Reply) {
    let request = Request(serde_json::from_reader(call.as_reader()).unwrap_or_default());
    let (status, body) = match call.method() {
        Method::Head => (200, String::new()),
        Method::Post if call.url().contains("count_tokens") => {
            (200, json!({"input_tokens": 100}).to_string())
        }
        Method::Post if call.url().starts_with("/v1/messages") => {
            respond(&request, answer(&request))
        }
        _ => (404, String::new()),
    };
    let kind = if body.starts_with("event:") { "text/event-stream" } else { "application/json" };
    let header = Header::from_bytes("content-type", kind).unwrap();
    // The client may have been interrupted.
    let _ = call.respond(Response::from_string(body).with_status_code(status).with_header(header));
}

fn respond(request: &Request, reply: Reply) -> (u16, String) {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let id = |kind: &str| format!("{kind}_{:08}", COUNT.fetch_add(1, Ordering::Relaxed));
    let (blocks, stop_reason) = match reply {
        Reply::Text(text) => (vec![json!({"type": "text", "text": text})], "end_turn"),
        Reply::Tools(calls) => {
            let block = |(name, input): (String, Value)| json!({"type": "tool_use", "id": id("toolu"), "name": name, "input": input});
            (calls.into_iter().map(block).collect(), "tool_use")
        }
        Reply::Error { status, message } => {
            let error = json!({"type": "invalid_request_error", "message": message});
            return (status, json!({"type": "error", "error": error}).to_string());
        }
    };
    let message = json!({
        "id": id("msg"), "type": "message", "role": "assistant", "model": request.0["model"],
        "content": blocks, "stop_reason": stop_reason,
        "usage": {"input_tokens": 100, "output_tokens": 10},
    });
    (200, if request.0["stream"] == true { as_stream(message) } else { message.to_string() })
}

fn as_stream(mut message: Value) -> String {
    let blocks = std::mem::replace(&mut message["content"], json!([]));
    let stop_reason = message["stop_reason"].take();
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, block) in list(&blocks).iter().enumerate() {
        let mut start = block.clone();
        let delta = if block["type"] == "text" {
            start["text"] = json!("");
            json!({"type": "text_delta", "text": block["text"]})
        } else {
            start["input"] = json!({});
            json!({"type": "input_json_delta", "partial_json": block["input"].to_string()})
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let delta = json!({"stop_reason": stop_reason});
    events.push(json!({"type": "message_delta", "delta": delta, "usage": message["usage"]}));
    events.push(json!({"type": "message_stop"}));
    let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", text_of(&event["type"]));
    events.iter().map(frame).collect()
}
