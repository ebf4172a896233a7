//! What is known of the rest of a function while one line is half typed.

use serde_json::json;

use crate::support::Folder;
use crate::support::editor::Editor;

const FIT: &str = "function fit\nn = 50;\nA = ones(n, 2);\ny = ones(n, 1);\n\nc = A \\ y;\nshow(c);\nend\n\
                   function show(v)\ndisp(v);\nend\n";

#[test]
fn hovers_and_hints_outlast_a_half_typed_line() {
    let mut editor = Editor::start(&[("fit.m", FIT)]);
    editor.open("fit.m");
    let mut length = 0;
    for line in ["z", "zer", "z =", "z = A * ", "z = A(", "z = 'abc", "plot(y,)", "A.", "if n >", "for k = 1:"] {
        editor.replace("fit.m", 4, (0, length), line);
        length = line.len() as u32;
        assert_eq!(editor.hover("fit.m", 5, 0).lines().next(), Some("c: double 2×1"), "after `{line}`");
        assert_eq!(editor.hover("fit.m", 9, 5).lines().next(), Some("v: double 2×1"), "after `{line}`");
        let range = json!({"start": {"line": 5, "character": 0}, "end": {"line": 6, "character": 0}});
        let document = json!({"uri": editor.uri("fit.m")});
        let hints = editor.request("textDocument/inlayHint", json!({"textDocument": document, "range": range}));
        assert_eq!(hints[0]["label"], ": 2×1", "after `{line}`");
    }
}

#[test]
fn facts_below_a_name_that_may_be_a_script_are_only_likely() {
    let text = "A = ones(3, 2);\nset_up\nB = A';\nC = A * A;\n";
    let mut editor = Editor::start(&[("main.m", text)]);
    editor.open("main.m");
    let hover = editor.hover("main.m", 2, 0);
    assert!(hover.starts_with("B: double 2×3") && hover.contains("line 2 assigns no other variable"), "{hover}");

    let project = Folder::new(&[("main.m", text)]);
    assert!(project.matile(&["types", "main.m", "--format", "json"]).json()[1]["class"].is_null());
    let found = project.matile(&["check", "main.m", "--format", "json"]).json();
    assert!(found.as_array().unwrap().iter().all(|diagnostic| diagnostic["severity"] != "error"), "{found}");
}
