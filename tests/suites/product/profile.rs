//! The cycles of each line, their causes, and advice.

use serde_json::{Value, json};

use crate::support::Folder;
use crate::support::editor::Editor;

const MIXED: &str = "function s = mixed(x)\n%#matile args rand(1, 3000)\ny = smooth(x);\nz = zeros(1, 3000);\n\
    for k = 1:3000\n    z(k) = 2 * y(k);\nend\ns = z;\nend\n";
const SMOOTH: &str = "function y = smooth(y)\nfor k = 2:numel(y)\n    y(k) = sin(y(k - 1)) + y(k);\nend\nend\n";
const PRINTING: &str = "function printing\ny = zeros(1, 200);\nfor k = 1:200\n    r = k / 7;\n    for i = 1:20\n        \
    r = sin(r) + 0.3;\n    end\n    r = r * 2;\n    y(k) = r + 1;\n    if mod(k, 50) == 0\n        fprintf('%d %.6f %.6f\\n', k, r, y(k));\n    end\nend\n\
    fprintf('%.6f\\n', sum(y));\nend\n";

fn estimate(folder: &Folder, name: &str) -> Value {
    folder.matile(&["estimate", name, "--format", "json"]).json()
}

fn measured(folder: &Folder, name: &str) -> Value {
    assert_eq!(folder.matile(&["run", name, "--report", "report.json"]).status, 0);
    serde_json::from_str(&folder.read("report.json")).unwrap()
}

fn command(editor: &mut Editor, command: &str, name: &str) -> Value {
    editor.request("workspace/executeCommand", json!({"command": command, "arguments": [editor.uri(name)]}))
}

fn titles(editor: &mut Editor, name: &str) -> Vec<String> {
    let lenses = editor.request("textDocument/codeLens", json!({"textDocument": {"uri": editor.uri(name)}}));
    lenses.as_array().unwrap().iter().map(|lens| lens["command"]["title"].as_str().unwrap().to_owned()).collect()
}

/// The program prints what it did, and takes the cycles that were said.
fn check_applied(editor: &mut Editor, name: &str, advice: &Value) {
    let (edit, mut text) = (&advice["command"]["arguments"][2], editor.folder.read(name));
    let edits = edit["changes"][editor.uri(name)].as_array().or(edit["documentChanges"][0]["edits"].as_array());
    for edit in edits.unwrap().iter().rev() {
        let [start, end] = ["start", "end"].map(|side| {
            let [line, column] = ["line", "character"].map(|key| edit["range"][side][key].as_u64().unwrap() as usize);
            text.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column
        });
        text.replace_range(start..end, edit["newText"].as_str().unwrap());
    }
    let changed = Folder::new(&[(name, &text)]);
    assert_eq!(changed.matile(&["run", name]).stdout, editor.folder.matile(&["run", name]).stdout, "{text}");
    let [said, took] = [advice, &measured(&changed, name)].map(|it| it["cycles"].as_u64().unwrap());
    assert!(said.abs_diff(took) * 100 < 15 * took, "{said} and {took}:\n{text}");
}

#[test]
fn lines_add_up_and_charge_a_wait_to_the_serial_line_in_another_file() {
    let folder = Folder::new(&[("mixed.m", MIXED), ("smooth.m", SMOOTH)]);
    assert_eq!(folder.matile(&["compile", "mixed.m", "-o", "built"]).status, 0);
    for report in [estimate(&folder, "mixed.m"), measured(&folder, "mixed.m"), measured(&folder, "built")] {
        let (lines, cycles) = (report["lines"].as_array().unwrap(), report["cycles"].as_u64().unwrap());
        assert_eq!(lines.iter().map(|line| line["cycles"].as_u64().unwrap()).sum::<u64>(), cycles);
        let first = &lines[0];
        assert_eq!((&first["path"], &first["line"], &first["tiles"]), (&json!("smooth.m"), &json!(3), &json!(1.0)));
        assert!(10 * first["cycles"].as_u64().unwrap() > 8 * cycles, "{first}");
        let reason =
            "the loop over `k` on line 2 is not spread: `y(k - 1)` is written one iteration earlier, as `y(k)`";
        assert_eq!(first["serial"], reason);
    }
}

#[test]
fn a_line_names_the_array_that_misses_and_how_it_is_divided() {
    let text =
        "function sweep\nA = ones(300, 200) / 3;\nfor t = 1:5\n    A = A * 1.5 - 0.25;\nend\ndisp(A(7, 9));\nend\n";
    let line = measured(&Folder::new(&[("sweep.m", text)]), "sweep.m")["lines"][0].take();
    assert!(line["line"] == 4 && line["tiles"].as_f64().unwrap() > 14.0 && line["serial"].is_null(), "{line}");
    assert!(line["choices"][0].as_str().unwrap().starts_with("the array operation on line 4 is divided in blocks"));
    let alone =
        Folder::new(&[("sweep.m", text)]).matile(&["estimate", "sweep.m", "--format", "json", "--tiles", "1"]).json();
    assert_eq!(alone["lines"][0]["causes"], json!(["the cache misses on `A` (100%)"]));
}

#[test]
fn the_text_marks_a_guess_and_gives_idle_tiles_one_row() {
    let text = "function f(x)\n%#matile args rand(1, 9)\nv = x(1) * rand;\nwhile v < 9\n    v = v + exp(-v);\nend\ndisp(v);\nend\n";
    let printed = Folder::new(&[("f.m", text)]).matile(&["estimate", "f.m"]).stdout;
    let row = printed.lines().find(|line| line.ends_with("v = v + exp(-v);")).unwrap();
    assert!(row.contains("? ") && printed.lines().any(|line| line.starts_with(" 1-15 ")), "{printed}");
}

#[test]
fn the_first_advice_finds_what_holds_a_program_back() {
    let around = |head: &str, line: &str| {
        format!("function y = f(n)\n%#matile args 2000\n{head}\nfor k = 1:n\n    {line}\nend\nend\n")
    };
    for (text, line, start) in [
        (around("y = [];", "y(end + 1) = sin(k);"), 5, "preallocate `y`"),
        (around("y = zeros(1, n);\n%#matile serial k", "y(k) = sin(k);"), 5, "remove `%#matile serial k`"),
        (around("y = 0;", "y = y + sin(rand) * cos(rand());"), 5, "draw the random numbers before the loop"),
        (around("y = 0; x = sin(1:40);", "m = median(x);\n    y = sin(y + m);"), 5, "compute `median(x)` once"),
        (around("y = zeros(1, n);", "y(k) = sin(k);\n    z = cos(k)"), 6, "the loop over `k` on line 4 takes"),
        (around("y = 0;", "y = sin(y + k);"), 4, "the loop over `k` on line 4 takes"),
        (around("y = zeros(1, n);", "y(k) = sin(k);"), 1, "use 64 tiles"),
    ] {
        let advice = estimate(&Folder::new(&[("f.m", &text)]), "f.m")["advice"][0].take();
        assert!(advice["line"] == line && advice["message"].as_str().unwrap().starts_with(start), "{advice}\n{text}");
    }
}

#[test]
fn a_print_that_is_moved_prints_the_same_and_gains_what_was_said() {
    let mut editor = Editor::start(&[("printing.m", PRINTING)]);
    editor.open("printing.m");
    let advice = command(&mut editor, "matile.advice", "printing.m")[0].take();
    assert_eq!(advice["line"], 10);
    // The server's first look at the disk drops what it has worked out.
    let is_offered = |editor: &mut Editor| {
        command(editor, "matile.advice", "printing.m");
        titles(editor, "printing.m").iter().any(|it| it.starts_with("advice: print after the loop"))
    };
    assert!((0..3).any(|_| is_offered(&mut editor)));
    let place = json!({"line": 4, "character": 0});
    let asked = json!({"textDocument": {"uri": editor.uri("printing.m")}, "range": {"start": place, "end": place},
        "context": {"diagnostics": [], "only": ["refactor"]}});
    let action = (0..3)
        .map(|_| is_offered(&mut editor).then(|| editor.request("textDocument/codeAction", asked.clone())[0].take()));
    let action = action.flatten().find(|action| !action.is_null()).unwrap();
    assert!(action["title"].as_str().unwrap().ends_with("% fewer"), "{action}");
    check_applied(&mut editor, "printing.m", &advice);
}

#[test]
fn work_that_is_moved_above_a_loop_gives_the_same_results_and_gains_what_was_said() {
    for (line, start) in [
        ("y(k + 1) = sin(x(k + 1)) / std(x);", "compute `std(x)` once"),
        ("y(k + 1) = exp(rand) * sin(rand(1, 1)) * cos(k);", "draw the random numbers"),
        ("u = A \\ (u + x(k + 1));", "factorise `A` once"),
    ] {
        let text = format!(
            "function f\nx = cos(1:300); y = x; A = eye(16) * 4 + sin((1:16)' * (1:16)); u = ones(16, 1);\n\
             for k = 0:299\n    {line}\nend\nfprintf('%.8f %.8f', y * x', sum(u));\nend\n"
        );
        let running = text.replace(line, "y(k) = sum(x(1:k)) + 1;").replace("0:299", "1:300");
        for (text, start) in
            [(text, start)].into_iter().chain(line.starts_with('u').then_some((running, "use `cumsum`")))
        {
            let mut editor = Editor::start(&[("f.m", &text)]);
            editor.open("f.m");
            let advice = command(&mut editor, "matile.advice", "f.m")[0].take();
            assert!(advice["message"].as_str().is_some_and(|it| it.starts_with(start)), "{advice}\n{text}");
            check_applied(&mut editor, "f.m", &advice);
        }
    }
}

#[test]
fn no_work_is_moved_where_that_would_change_a_result() {
    for (start, range, line) in [
        ("x = x + 1i * (x > 0);", "1:300", "y(k) = max(x(1:k));"),
        ("ans = 2;", "1:300", "y(k) = std(x * ans); sin(k);"),
        ("", "0:uint8(255)", "y(double(k) + 1) = exp(rand) * sin(rand);"),
        ("", "1:300", "y(k) = std(x); x(k) = 0;"),
    ] {
        let text = format!(
            "function f\nx = cos(1:300); y = x; {start}\nfor k = {range}\n    {line}\nend\ndisp(sum(y));\nend\n"
        );
        let advice = estimate(&Folder::new(&[("f.m", &text)]), "f.m")["advice"].take();
        let is_move =
            |each: &Value| !each["cycles"].is_null() && each["message"].to_string().contains("before the loop");
        assert!(!advice.as_array().unwrap().iter().any(is_move), "{advice}\n{text}");
    }
}

#[test]
fn a_print_stays_where_a_later_iteration_or_a_callee_could_tell() {
    for (old, new) in [
        ("r, y(k))", "r, y(200))"),
        ("r, y(k))", "r, rand)"),
        ("    r = r * 2;", "    r = r * 2;\n    disp(r); r = r + 1;"),
        ("    r = r * 2;", "    r = twice(r);"),
    ] {
        let text = PRINTING.replace(old, new) + "function r = twice(r)\nfprintf('.');\nr = 2 * r;\nend\n";
        let advice = estimate(&Folder::new(&[("printing.m", &text)]), "printing.m")["advice"].take();
        assert!(!advice.to_string().contains("print after the loop"), "{new}: {advice}");
    }
}

#[test]
fn a_lens_shows_the_change_since_the_file_was_saved() {
    let mut editor = Editor::start(&[("printing.m", PRINTING)]);
    editor.open("printing.m");
    assert!(titles(&mut editor, "printing.m")[0].ends_with("% on line 6"));
    editor.replace("printing.m", 4, (14, 16), "40");
    assert!(titles(&mut editor, "printing.m")[0].ends_with("% more than when saved"));
    editor.notify("textDocument/didSave", json!({"textDocument": {"uri": editor.uri("printing.m")}}));
    assert!(titles(&mut editor, "printing.m")[0].ends_with("% on line 6"));
}

#[test]
fn the_editor_gets_estimated_lines_and_after_a_run_measured_ones() {
    let mut editor = Editor::start(&[("mixed.m", MIXED), ("smooth.m", SMOOTH)]);
    editor.open("mixed.m");
    let before = command(&mut editor, "matile.lineCycles", "mixed.m");
    assert!(before["isMeasured"] == false && before["lines"][0]["path"].as_str().unwrap().ends_with("smooth.m"));
    let run = command(&mut editor, "matile.runOnTiles", "mixed.m");
    let after = command(&mut editor, "matile.lineCycles", "mixed.m");
    assert!(
        after["isMeasured"] == true && after["lines"] == run["lines"] && after["cycles"] == run["report"]["cycles"]
    );
    let scaling = command(&mut editor, "matile.scaling", "mixed.m");
    assert_eq!(
        (scaling.as_array().unwrap().len(), &scaling[4]),
        (7, &json!({"tiles": 16, "cycles": before["cycles"]}))
    );
}

#[test]
fn the_manual_explains_each_stall_in_the_words_of_the_view() {
    let folder = Folder::new(&[("f.m", "disp(1);\n")]);
    folder.matile(&["estimate", "f.m", "--report", "f.html", "--no-advice"]);
    let page = folder.read("f.html");
    let view: Value =
        serde_json::from_str(page.split("id=\"data\">").nth(1).unwrap().split("</script>").next().unwrap()).unwrap();
    let manual = std::fs::read_to_string(crate::support::repository().join("docs/profile.md")).unwrap();
    for each in view["stallKinds"].as_array().unwrap() {
        let [kind, meaning, remedy] = ["kind", "meaning", "remedy"].map(|key| each[key].as_str().unwrap());
        assert!(manual.contains(&format!("| `{kind}` | {meaning} | {remedy} |")), "{kind}");
    }
}
