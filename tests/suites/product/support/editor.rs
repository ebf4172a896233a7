//! A small LSP client.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use super::{BINARY, Folder};

pub struct Editor {
    pub folder: Folder,
    pub server: Child,
    input: Option<ChildStdin>,
    inbox: Receiver<Value>,
    /// Notifications that came while something else was awaited.
    backlog: Vec<Value>,
    last_id: i64,
    version: i64,
}

impl Editor {
    pub fn start(files: &[(&str, &str)]) -> Self {
        let actions = json!({"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}});
        Self::start_with(files, json!({"textDocument": {"codeAction": actions}, "workspace": {"applyEdit": true}}))
    }

    pub fn start_with(files: &[(&str, &str)], capabilities: Value) -> Self {
        let mut editor = Self::launch(files, &["--stdio"]);
        let root = Url::from_file_path(editor.folder.root()).unwrap();
        editor.request("initialize", json!({"capabilities": capabilities, "rootUri": root}));
        editor.notify("initialized", json!({}));
        editor
    }

    /// The server is not yet initialised.
    pub fn launch(files: &[(&str, &str)], options: &[&str]) -> Self {
        let mut server =
            Command::new(BINARY).arg("lsp").args(options).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut output) = (server.stdin.take(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, inbox) = channel();
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).is_ok_and(|length| length > 0) {
                if header.ends_with("\r\n\r\n") {
                    let mut body = vec![0; header.split_whitespace().nth(1).unwrap().parse().unwrap()];
                    if output.read_exact(&mut body).is_err() {
                        break;
                    }
                    sender.send(serde_json::from_slice(&body).unwrap()).ok();
                    header.clear();
                }
            }
        });
        Self { folder: Folder::new(files), server, input, inbox, backlog: Vec::new(), last_id: 0, version: 0 }
    }

    /// A name with a colon in it is a URI already.
    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') { name.to_owned() } else { Url::from_file_path(self.folder.path(name)).unwrap().into() }
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Waits for the server to end.
    pub fn exit_status(&mut self) -> Option<i32> {
        let last = std::iter::repeat_with(|| self.inbox.recv_timeout(Duration::from_secs(60))).find_map(Result::err);
        assert_eq!(last, Some(std::sync::mpsc::RecvTimeoutError::Disconnected));
        self.server.wait().unwrap().code()
    }

    /// Makes an edit that changes nothing, and gives the diagnostics for it.
    pub fn diagnostics_after_touch(&mut self, name: &str) -> Value {
        self.replace(name, 0, (0, 0), "");
        let (uri, version) = (self.uri(name), self.version);
        self.wait(|it| it["params"]["uri"] == uri && it["params"]["version"] == version)["params"]["diagnostics"].take()
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    /// The whole reply, which may hold an error.
    pub fn reply(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.answer(id)
    }

    /// Sends a request, and gives its id.
    pub fn begin(&mut self, method: &str, params: Value) -> i64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn answer(&mut self, id: i64) -> Value {
        self.wait(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.reply(method, params);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    pub fn wait(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(position) = self.backlog.iter().position(&is_wanted) {
                return self.backlog.remove(position);
            }
            let message = self
                .inbox
                .recv_timeout(Duration::from_secs(60))
                .unwrap_or_else(|_| panic!("got only {:#?}", self.backlog));
            if message["method"].is_string() && !message["id"].is_null() {
                self.send(json!({"id": message["id"], "result": null}));
            }
            self.backlog.push(message);
        }
    }

    pub fn forget_notifications(&mut self) {
        self.backlog.clear();
    }

    pub fn open(&mut self, name: &str) {
        self.open_with(name, &std::fs::read_to_string(self.folder.path(name)).unwrap());
    }

    pub fn open_with(&mut self, name: &str, text: &str) {
        self.version += 1;
        let document = json!({"uri": self.uri(name), "languageId": "matlab", "version": self.version, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    /// Replaces the columns from `start` to `end` of one line. All count from 0.
    pub fn replace(&mut self, name: &str, line: u32, (start, end): (u32, u32), text: &str) {
        self.version += 1;
        let range = json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}});
        let document = json!({"uri": self.uri(name), "version": self.version});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": [{"range": range, "text": text}]}),
        );
    }

    pub fn place(&self, name: &str, line: u32, character: u32) -> Value {
        json!({"textDocument": {"uri": self.uri(name)}, "position": {"line": line, "character": character}})
    }

    pub fn hover(&mut self, name: &str, line: u32, character: u32) -> String {
        self.request("textDocument/hover", self.place(name, line, character))["contents"]["value"]
            .as_str()
            .unwrap_or("")
            .to_owned()
    }

    /// Waits until the file is published with exactly these codes, and returns the notification's parameters.
    pub fn expect_codes(&mut self, name: &str, codes: &[&str]) -> Value {
        let uri = self.uri(name);
        let has_codes = |found: &Vec<Value>| {
            found.iter().map(|diagnostic| diagnostic["code"].as_str().unwrap()).eq(codes.iter().copied())
        };
        let mut message = self.wait(|message| {
            message["params"]["uri"] == uri && message["params"]["diagnostics"].as_array().is_some_and(has_codes)
        });
        self.backlog.retain(|older| older["params"]["uri"] != uri);
        message["params"].take()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}
