//! The lens that adds sample arguments, and the samples that it finds.

use serde_json::{Value, json};

use crate::support::editor::Editor;

/// The reply to adding samples to the first file, and the editor.
fn add(files: &[(&str, &str)]) -> (Value, Editor) {
    let mut editor = Editor::start(files);
    editor.open(files[0].0);
    let command = json!({"command": "matile.addArguments", "arguments": [editor.uri(files[0].0)]});
    (editor.reply("workspace/executeCommand", command), editor)
}

fn samples(files: &[(&str, &str)]) -> String {
    let (reply, mut editor) = add(files);
    assert!(reply["error"].is_null(), "{reply}");
    let asked = editor.wait(|it| it["method"] == "workspace/applyEdit");
    let text = asked["params"]["edit"]["changes"][editor.uri(files[0].0)][0]["newText"].as_str().unwrap();
    text.trim().strip_prefix("%#matile args ").unwrap().to_owned()
}

fn guessed(inputs: &str, body: &str) -> String {
    samples(&[("f.m", &format!("function y = f({inputs})\n{body}\nend\n"))])
}

#[test]
fn numeric_functions_get_the_lens_with_or_without_a_loop() {
    let cases = [
        ("a.m", "function x = a(x)\nwhile x > 1\n  x = x / 2;\nend\nend\n", 1),
        ("b.m", "function y = b(A, x)\ny = A * x;\nend\n", 1),
        ("c.m", "function c(name)\ndisp(name);\nend\n", 0),
        ("d.m", "function y = d(source, event)\ny = source + event;\nend\n", 0),
        ("e.m", "function y = e(x)\ny = eval(x) + 1;\nend\n", 0),
        ("@g/h.m", "function y = h(x)\ny = x + 1;\nend\n", 0),
    ];
    let mut editor = Editor::start(&cases.map(|(name, text, _)| (name, text)));
    for (name, _, count) in cases {
        editor.open(name);
        let lenses = editor.request("textDocument/codeLens", editor.document(name));
        assert_eq!(lenses.as_array().unwrap().len(), count, "{name}");
    }
}

#[test]
fn samples_come_from_a_call_in_another_file() {
    let callee = ("f.m", "function y = f(A, w, n, how)\ny = A * w' * n + numel(how);\nend\n");
    let caller = ("demo.m", "n = 5;\nA = zeros(n, 3);\ndisp(f(A, [1 2 3] / 4, n, 'fast'));\n");
    assert_eq!(samples(&[callee, caller]), "rand(5, 3), [1 2 3] / 4, 5, 'fast'");
}

#[test]
fn a_guess_that_would_fail_is_changed() {
    assert_eq!(guessed("A, x", "y = A * x + x(1);"), "rand(64, 64), rand(64, 1)");
    assert_eq!(guessed("p", "y = [1 2 3; 4 5 6] * p + p(2);"), "rand(3, 1)");
    assert_eq!(guessed("x, n", "y = zeros(1, n) + x + x(1);"), "rand(1, 64), 64");
}

#[test]
fn texts_and_structs_follow_their_uses() {
    let body = "switch how\n  case 'sum'\n    y = sum(s.v) * s.by.gain;\n  otherwise\n    error('no');\nend";
    assert_eq!(guessed("s, how", body), "struct('v', rand(1, 64), 'by', struct('gain', 8)), 'sum'");
}

#[test]
fn nothing_is_written_if_every_guess_fails() {
    let (reply, _) = add(&[("f.m", "function y = f(x)\ny = ones(17, 19) * x * ones(23, 2) + x(400);\nend\n")]);
    assert!(reply["error"]["message"].as_str().unwrap().starts_with("no guessed samples suit"), "{reply}");
}

#[test]
fn the_samples_are_selected() {
    let (reply, _) = add(&[("f.m", "function y = f(x)\n% Help.\n  y = sum(x);\nend\n")]);
    let selection = json!({"start": {"line": 2, "character": 16}, "end": {"line": 2, "character": 27}});
    assert_eq!(reply["result"]["selection"], selection);
}
