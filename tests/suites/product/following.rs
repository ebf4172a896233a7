//! What a project's files and settings decide, and that the server follows each change to them.

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::support::Folder;
use crate::support::editor::Editor;

const CALLER: (&str, &str) = ("main.m", "disp([1 2] * column());");
const FITS: &str = "function c = column()\nc = [1; 2];\nend\n";
const CLASHES: &str = "function c = column()\nc = [1; 2; 3];\nend\n";

fn opened(files: &[(&str, &str)], capabilities: Value, codes: &[&str]) -> Editor {
    let mut editor = Editor::start_with(files, capabilities);
    editor.open(files[0].0);
    editor.expect_codes(files[0].0, codes);
    editor
}

fn watching() -> Value {
    json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}})
}

fn report_change(editor: &mut Editor, name: &str) {
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": editor.uri(name), "type": 2}]}));
}

#[test]
fn excluded_files_are_neither_checked_nor_searched() {
    let broken = "x = (;";
    for pattern in ["compat/**", "./compat", "compat/", "**/old"] {
        let settings = format!("exclude = ['{pattern}']");
        let files = [CALLER, ("compat/old/column.m", CLASHES), ("compat/old/b.m", broken), ("matile.toml", &settings)];
        let checked = Folder::new(&files).matile(&["check", ".", "compat/old/b.m", "--format", "json"]);
        assert_eq!(checked.json()[0]["code"], "undefined-name", "{pattern}");
        assert!(checked.stderr.starts_with("1 file: 0 errors"), "{pattern}: {}", checked.stderr);
    }
    let wrong = Folder::new(&[CALLER, ("matile.toml", "\nexclude = ['a[']")]).matile(&["check", "."]);
    assert!(wrong.status == 2 && wrong.stderr.contains("matile.toml:2:12: error parsing glob"), "{}", wrong.stderr);

    let mut editor = opened(&[("old/b.m", broken), ("matile.toml", "exclude = ['old']")], json!({}), &[]);
    editor.folder.write("matile.toml", "");
    editor.expect_codes("old/b.m", &["syntax"]);
}

#[test]
fn the_path_follows_a_startup_script_and_a_project_file() {
    let files = [CALLER, ("a/column.m", CLASHES), ("b/column.m", FITS), ("startup.m", "addpath a b")];
    let mut editor = opened(&files, json!({}), &["size-mismatch"]);
    editor.open_with("startup.m", "addpath b a");
    editor.expect_codes("main.m", &[]);
    let project = r#"<project><ProjectPath><Reference><Info Ref="a"/></Reference></ProjectPath></project>"#;
    editor.folder.write("resources/project/Project.xml", project);
    editor.expect_codes("main.m", &["size-mismatch"]);
}

#[test]
fn a_change_in_another_file_has_hints_lenses_and_tokens_refreshed() {
    let can = json!({"refreshSupport": true});
    let capabilities = json!({"workspace": {"inlayHint": can, "codeLens": can, "semanticTokens": can}});
    let mut editor = opened(&[CALLER, ("column.m", FITS)], capabilities, &[]);
    let refreshed = |editor: &mut Editor| {
        for what in ["inlayHint", "codeLens", "semanticTokens"] {
            editor.wait(|message| message["method"] == format!("workspace/{what}/refresh"));
        }
    };
    editor.folder.write("column.m", CLASHES);
    editor.expect_codes("main.m", &["size-mismatch"]);
    refreshed(&mut editor);
    editor.forget_notifications();
    editor.open_with("column.m", FITS);
    refreshed(&mut editor);
}

#[test]
fn a_sample_file_is_followed_whoever_watches() {
    let files =
        [("f.m", "function f(A)\n%#matile args readmatrix('a.csv')\ndisp(A * [1; 2]);\nend\n"), ("a.csv", "1,2\n")];
    for capabilities in [json!({}), watching()] {
        let mut editor = opened(&files, capabilities.clone(), &[]);
        editor.folder.write("a.csv", "1,2,3\n");
        if capabilities == watching() {
            report_change(&mut editor, "a.csv");
        }
        editor.expect_codes("f.m", &["size-mismatch"]);
    }
}

#[test]
fn a_mistake_is_reported_again_once_it_has_been_mended() {
    let settings = "[rules]\nsize-mismatch = 'off'\n[build]\nhardware = 'chip.xml'\n";
    let chip = raw::Hardware::chip().to_xml();
    let files = [CALLER, ("column.m", CLASHES), ("matile.toml", settings), ("chip.xml", &chip)];
    let mut editor = opened(&files, watching(), &[]);
    for (name, sound) in [("matile.toml", settings), ("chip.xml", &chip)].repeat(2) {
        editor.folder.write(name, "<");
        report_change(&mut editor, name);
        editor.wait(|message| message["params"]["message"].as_str().is_some_and(|text| text.contains(name)));
        editor.expect_codes("main.m", &["size-mismatch"]);
        editor.folder.write(name, sound);
        report_change(&mut editor, name);
        editor.expect_codes("main.m", &[]);
    }
}

#[test]
fn the_source_of_a_mex_function_is_seen_to_come() {
    let mut editor = opened(&[CALLER, ("column.m", CLASHES)], json!({}), &["size-mismatch"]);
    editor.folder.write("src/column.c", "");
    editor.expect_codes("main.m", &[]);
}

#[test]
fn a_folder_with_a_dot_in_its_name_is_seen_to_go() {
    let mut editor = opened(&[CALLER, ("lib-1.2/column.m", CLASHES)], watching(), &["size-mismatch"]);
    std::fs::remove_dir_all(editor.folder.path("lib-1.2")).unwrap();
    report_change(&mut editor, "lib-1.2");
    editor.expect_codes("main.m", &["undefined-name"]);
}

#[test]
fn a_listed_folder_outside_the_workspace_is_followed_when_it_is_made_again() {
    for capabilities in [json!({}), watching()] {
        let outside = Folder::new(&[("lib/column.m", FITS)]);
        let settings = format!("paths = ['{}']", outside.path("lib").display());
        let mut editor = opened(&[CALLER, ("matile.toml", &settings)], capabilities, &[]);
        for _ in 0..2 {
            std::fs::remove_dir_all(outside.path("lib")).unwrap();
            editor.expect_codes("main.m", &["undefined-name"]);
            outside.write("lib/column.m", CLASHES);
            editor.expect_codes("main.m", &["size-mismatch"]);
            outside.write("lib/column.m", FITS);
            editor.expect_codes("main.m", &[]);
        }
    }
}

#[test]
#[cfg(unix)]
fn a_linked_file_follows_its_target() {
    let outside = Folder::new(&[("real.txt", FITS)]);
    let mut editor = opened(&[CALLER], json!({}), &["undefined-name"]);
    std::os::unix::fs::symlink(outside.path("real.txt"), editor.folder.path("column.m")).unwrap();
    editor.expect_codes("main.m", &[]);
    outside.write("real.txt", CLASHES);
    editor.expect_codes("main.m", &["size-mismatch"]);
    std::fs::remove_file(outside.path("real.txt")).unwrap();
    editor.expect_codes("main.m", &["undefined-name"]);
    outside.write("real.txt", FITS);
    editor.expect_codes("main.m", &[]);
}

#[test]
fn uris_come_back_as_the_editor_spelt_them() {
    let mut editor = Editor::start(&[CALLER, ("column.m", FITS)]);
    let own = editor.uri("main.m").replace("%C3%A9", "é").replace("file://", "file:");
    let other = editor.uri("column.m").replace("%C3%A9", "%c3%a9");
    assert_ne!(Url::parse(&own).unwrap().as_str(), own);
    editor.open_with(&other, FITS);
    editor.open_with(&own, CALLER.1);
    editor.expect_codes(&own, &[]);
    assert_eq!(editor.request("textDocument/definition", editor.place(&own, 0, 14))[0]["uri"], other);
}
