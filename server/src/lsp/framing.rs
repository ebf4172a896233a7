//! Whatever the editor sends in; only well-formed messages out. tower-lsp stops reading at the first that is not.

use std::io::{BufRead, Read};

use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::runtime::Handle;
use tower_lsp::jsonrpc::{Request, Response};

/// Stands in for a message that could not be read, so that `guard` answers it in its turn.
pub const MALFORMED: &str = "matile/malformed";
const LENGTH: &str = "content-length:";

/// Standard input, as a stream that ends when it does, and what waits for that and for the grace after it.
pub fn checked_input() -> (DuplexStream, impl Future<Output = ()>) {
    let (reading, has_ended) = tokio::sync::oneshot::channel::<()>();
    let ((mut writer, reader), runtime) = (tokio::io::duplex(crate::budgets::PIPE_BYTES), Handle::current());
    std::thread::spawn(move || {
        let mut input = std::io::stdin().lock();
        while let Some(body) = next_body(&mut input) {
            let body = well_formed(&body)
                .unwrap_or_else(|| format!(r#"{{"jsonrpc":"2.0","id":null,"method":"{MALFORMED}"}}"#));
            let message = format!("Content-Length: {}\r\n\r\n{body}", body.len());
            if runtime.block_on(writer.write_all(message.as_bytes())).is_err() {
                break;
            }
        }
        drop(reading);
    });
    let abandoned = async {
        has_ended.await.ok();
        tokio::time::sleep(crate::budgets::TIME_TO_FINISH).await;
    };
    (reader, abandoned)
}

/// Skips whatever comes before a header that gives a length. `None` at the end of the input.
fn next_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let (mut line, mut length) = (Vec::new(), None);
    loop {
        line.clear();
        input.read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
        let header = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        match (header.rsplit_once(LENGTH), length) {
            (Some((_, number)), _) => length = number.trim().parse::<u64>().ok(),
            (None, Some(length)) if header.is_empty() => {
                let mut body = Vec::new();
                return input
                    .take(length)
                    .read_to_end(&mut body)
                    .is_ok_and(|read| read as u64 == length)
                    .then_some(body);
            }
            _ => {}
        }
    }
}

fn well_formed(body: &[u8]) -> Option<String> {
    let is_message =
        |text: &String| serde_json::from_str::<Request>(text).is_ok() || serde_json::from_str::<Response>(text).is_ok();
    let text = String::from_utf8_lossy(body);
    text.trim_start().starts_with('{').then_some(())?;
    Some(text.to_string()).filter(is_message).or_else(|| Some(without_lone_surrogates(&text)).filter(is_message))
}

/// An editor's buffer may hold half of a UTF-16 pair, which JSON can escape but a Rust string cannot hold.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::new(), json);
    while let Some(start) = rest.find('\\') {
        let (before, escape) = rest.split_at(start);
        let (length, is_lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, false),
            (Some(0xd800..0xe000), _) => (6, true),
            _ => (1 + usize::from(escape[1..].starts_with('\\')), false),
        };
        mended.extend([before, if is_lone { "\u{fffd}" } else { &escape[..length] }]);
        rest = &escape[length..];
    }
    mended + rest
}
