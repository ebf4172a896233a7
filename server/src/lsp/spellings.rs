//! The editor's own spelling of each URI. A URI has many, `Url` keeps one, and some editors compare them as text.

use std::sync::Arc;

use dashmap::DashMap;
use futures::StreamExt;
use futures::stream::BoxStream;
use serde_json::Value;
use tower_lsp::jsonrpc::{Request, Response};
use tower_lsp::lsp_types::Url;
use tower_lsp::{ClientSocket, Loopback};

/// For each document and workspace folder, by the ways in which we may write it.
#[derive(Clone, Default)]
pub struct Spellings(Arc<DashMap<String, String>>);

impl Spellings {
    pub fn learn(&self, params: &Value) {
        let folders = [&params["workspaceFolders"], &params["event"]["added"]].into_iter().filter_map(Value::as_array);
        let folders = folders.flatten().map(|folder| &folder["uri"]);
        for written in folders.chain([&params["rootUri"], &params["textDocument"]["uri"]]).filter_map(Value::as_str) {
            let Ok(parsed) = Url::parse(written) else { continue };
            for ours in Url::from_file_path(super::convert::path(&parsed)).into_iter().chain([parsed]) {
                self.0.insert(ours.as_str().trim_end_matches('/').to_owned(), written.trim_end_matches('/').to_owned());
            }
        }
    }

    pub fn in_response(&self, response: Response) -> Response {
        let (id, mut outcome) = response.into_parts();
        outcome.iter_mut().for_each(|result| self.respell(result));
        Response::from_parts(id, outcome)
    }

    fn in_request(&self, request: Request) -> Request {
        let (method, id, params) = request.into_parts();
        let mut request = Request::build(method);
        if let Some(id) = id {
            request = request.id(id);
        }
        if let Some(mut params) = params {
            self.respell(&mut params);
            request = request.params(params);
        }
        request.finish()
    }

    fn respell(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.respell(item)),
            Value::Object(members) => {
                for (key, member) in members {
                    match (key.as_str(), member) {
                        ("uri" | "oldUri" | "newUri", Value::String(uri)) => *uri = self.of(uri),
                        ("changes", Value::Object(edits)) => {
                            *edits = std::mem::take(edits).into_iter().map(|(uri, it)| (self.of(&uri), it)).collect();
                        }
                        (_, member) => self.respell(member),
                    }
                }
            }
            _ => {}
        }
    }

    /// A file that the editor has not named starts as its workspace folder does.
    fn of(&self, uri: &str) -> String {
        let mut ends = std::iter::once(uri.len()).chain(uri.rmatch_indices('/').map(|(end, _)| end));
        ends.find_map(|end| Some(format!("{}{}", *self.0.get(&uri[..end])?, &uri[end..]))).unwrap_or(uri.to_owned())
    }
}

/// What the server sends of its own accord, respelt.
pub struct Socket(pub ClientSocket, pub Spellings);

impl Loopback for Socket {
    type RequestStream = BoxStream<'static, Request>;
    type ResponseSink = <ClientSocket as Loopback>::ResponseSink;

    fn split(self) -> (Self::RequestStream, Self::ResponseSink) {
        let (requests, responses) = Loopback::split(self.0);
        (requests.map(move |request| self.1.in_request(request)).boxed(), responses)
    }
}
