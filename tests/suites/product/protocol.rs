//! The server keeps to what the editor can take, and to the protocol's rules for requests and processes.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::BINARY;
use crate::support::editor::Editor;
use crate::support::shapes::start_with;

#[test]
fn related_information_and_tags_go_only_to_an_editor_that_takes_them() {
    let text = "function f\nunused = 1;\nx = 1:3;\ndisp(x * x);\nend\n";
    let able =
        json!({"textDocument": {"publishDiagnostics": {"relatedInformation": true, "tagSupport": {"valueSet": [1]}}}});
    for (capabilities, expected) in [(able, true), (json!({}), false)] {
        let mut editor = Editor::start_with(&[("f.m", text)], capabilities);
        editor.open("f.m");
        let found = editor.expect_codes("f.m", &["unused-variable", "size-mismatch"])["diagnostics"].take();
        assert_eq!([found[0]["tags"].is_array(), found[1]["relatedInformation"].is_array()], [expected; 2]);
    }
}

#[test]
fn later_kinds_go_only_to_an_editor_that_lists_them() {
    let all = json!({"valueSet": Vec::from_iter(1..=25)});
    let able = json!({
        "textDocument": {"completion": {"completionItemKind": all}, "documentSymbol": {"symbolKind": all}},
        "workspace": {"symbol": {"symbolKind": all}},
    });
    for (capabilities, expected) in [(able, [20, 22, 22]), (json!({}), [13, 14, 14])] {
        let mut editor = start_with(&[], capabilities);
        let kinds = [
            editor.ask_in("completion", "Colour.|")["items"][0]["kind"].take(),
            editor.request("textDocument/documentSymbol", editor.document("Colour.m"))[1]["kind"].take(),
            editor.request("workspace/symbol", json!({"query": "Green"}))[0]["kind"].take(),
        ];
        assert_eq!(kinds, expected);
    }
}

#[test]
fn an_editor_without_action_literals_gets_commands() {
    let mut editor =
        Editor::start_with(&[("f.m", "x = 1:3;\ndisp(x * x);")], json!({"workspace": {"applyEdit": true}}));
    editor.open("f.m");
    let mut params = editor.document("f.m");
    params["range"] = editor.expect_codes("f.m", &["size-mismatch"])["diagnostics"][0]["range"].take();
    params["context"] = json!({"diagnostics": []});
    let command = editor.request("textDocument/codeAction", params)[0].take();
    editor.request("workspace/executeCommand", command);
    let asked = editor.wait(|message| message["method"] == "workspace/applyEdit");
    assert_eq!(asked["params"]["edit"]["changes"][editor.uri("f.m")][0]["newText"], "x .* x");
}

#[test]
fn a_rename_has_no_document_changes_for_an_editor_that_lacks_them() {
    let files = [("f.m", "total = 1;\nsave out total\ndisp(total)")];
    let edits = json!({"documentChanges": false, "resourceOperations": ["rename"], "changeAnnotationSupport": {}});
    let mut editor = Editor::start_with(&files, json!({"workspace": {"workspaceEdit": edits}}));
    let mut params = editor.place("f.m", 0, 0);
    params["newName"] = "amount".into();
    let reply = editor.reply("textDocument/rename", params);
    assert!(reply["error"]["message"].as_str().unwrap_or("").contains("cannot ask"), "{reply}");
}

#[test]
fn a_request_that_starts_with_a_dollar_is_answered() {
    assert_eq!(Editor::start(&[]).reply("$/unheard", json!({}))["error"]["code"], -32601);
}

#[test]
fn the_server_ends_with_the_editor_though_its_input_stays_open() {
    for is_option in [true, false] {
        let mut editor = Command::new(BINARY).arg("lsp").stdin(Stdio::piped()).spawn().unwrap();
        let option = format!("--clientProcessId={}", editor.id());
        let mut client = Editor::launch(&[], &Vec::from_iter(is_option.then_some(option.as_str())));
        let process = if is_option { Value::Null } else { editor.id().into() };
        client.request("initialize", json!({"capabilities": {}, "processId": process}));
        editor.kill().unwrap();
        editor.wait().unwrap();
        assert_eq!(client.exit_status(), Some(1));
    }
}
