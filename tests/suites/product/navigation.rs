//! Definitions, references, highlights and the call hierarchy.

use serde_json::{Value, json};

use crate::support::editor::Editor;
use crate::support::shapes::{span, start};

fn definition(editor: &mut Editor, name: &str, piece: &str) -> String {
    let found = editor.ask("definition", name, piece);
    editor.described(&found)
}

fn references(editor: &mut Editor, name: &str, piece: &str, with_declarations: bool) -> String {
    let mut params = editor.marked(name, piece);
    params["context"] = json!({"includeDeclaration": with_declarations});
    let found = editor.request("textDocument/references", params);
    editor.described(&found)
}

#[test]
fn definitions_lead_into_packages_classes_and_private_folders() {
    let mut editor = start(&[]);
    for (name, piece, expected) in [
        ("survey.m", "geo.|Circle(n)", "+geo/Circle.m:1 Circle"),
        ("survey.m", "c.describe|", "+geo/Shape.m:13 describe"),
        ("survey.m", "; |c.describe", "survey.m:5 c"),
        ("survey.m", "Circle.|unit", "+geo/Circle.m:20 unit"),
        ("survey.m", "|area(c)", "+geo/Circle.m:12 area"),
        ("survey.m", "u.|Radius", "+geo/Circle.m:4 Radius"),
        ("survey.m", "= |scale", "private/scale.m:1 scale"),
        ("survey.m", "@|scale", "private/scale.m:1 scale"),
        ("survey.m", "'|scale'", "private/scale.m:1 scale"),
        ("survey.m", "|bump", "@Tally/bump.m:1 bump"),
        ("survey.m", "t.|Count", "@Tally/Tally.m:3 Count"),
        ("survey.m", "Colour.|Red", "Colour.m:3 Red"),
        ("survey.m", "* options.inner.|depth", "survey.m:11 depth"),
        ("survey.m", "@(n) |n", "survey.m:12 n"),
        ("survey.m", "twice(|n)", "survey.m:1 n"),
        ("survey.m", "|total + n", "survey.m:1 total"),
        ("survey.m", "total + |n", "survey.m:15 n"),
        ("survey.m", "|accumulate(1)", "survey.m:15 accumulate"),
        ("survey.m", "+ |helper", "survey.m:20 helper"),
        ("survey.m", "|clamp(total", "+geo/+util/clamp.m:1 clamp"),
        ("survey.m", "clamp(|total", "survey.m:22 total"),
        ("survey.m", "|zeros", ""),
        ("+geo/Circle.m", "< geo.|Shape", "+geo/Shape.m:1 Shape"),
        ("+geo/Circle.m", "obj@geo.|Shape", "+geo/Shape.m:1 Shape"),
        ("+geo/Circle.m", "set.|Radius", "+geo/Circle.m:4 Radius"),
        ("+geo/Shape.m", "'|Moved'", "+geo/Shape.m:7 Moved"),
        ("@Tally/Tally.m", "|bump", "@Tally/bump.m:1 bump"),
    ] {
        assert_eq!(definition(&mut editor, name, piece), expected, "{piece}");
    }
}

#[test]
fn names_keep_to_matlabs_precedence() {
    let script = "scale(1);\nclamp(1);\nsurvey = survey(2);\ndisp(survey);\n";
    let mut editor = start(&[("other/script.m", script)]);
    assert_eq!(definition(&mut editor, "other/script.m", "|scale"), "");
    assert_eq!(definition(&mut editor, "other/script.m", "|clamp"), "");
    assert_eq!(definition(&mut editor, "other/script.m", "|survey(2)"), "survey.m:1 survey");
    assert_eq!(definition(&mut editor, "other/script.m", "disp(|survey"), "other/script.m:3 survey");
}

#[test]
fn an_object_of_unknown_class_leads_to_each_member_that_it_may_have() {
    let mut editor = start(&[
        ("any.m", "function any(s)\ns.area();\nend\n"),
        ("one.m", "function one(s)\narguments\ns geo.Circle\nend\ns.area();\nend\n"),
    ]);
    assert_eq!(definition(&mut editor, "any.m", "|area"), "+geo/Circle.m:12 area, +geo/Shape.m:10 area");
    assert_eq!(definition(&mut editor, "one.m", "|area"), "+geo/Circle.m:12 area");
}

#[test]
fn an_object_is_followed_through_fields_and_results() {
    let text = "s.a.b = made();\ns.a.b.describe(1);\nfunction c = made()\nc = geo.Circle.unit();\nend\n";
    let mut editor = start(&[("s.m", text), ("Other.m", "classdef Other\nproperties\ndescribe\nend\nend\n")]);
    assert_eq!(definition(&mut editor, "s.m", "|describe"), "+geo/Shape.m:13 describe");
}

#[test]
fn an_object_keeps_its_class_wherever_inference_can_follow_it() {
    let rig = "classdef Rig\nproperties\nDefault = geo.Circle(1)\nStored\nParts\nend\nmethods\nfunction r = Rig()\n\
        r.Stored = geo.Circle(2);\nr.Parts.wheel = geo.Circle(3);\nend\nfunction c = stored(r)\nc = r.Stored;\nend\nend\nend\n";
    let square = "classdef Square < geo.Shape\nmethods\nfunction a = area(s)\nend\nend\nend\n";
    let mut editor = start(&[("Rig.m", rig), ("Square.m", square), ("draft.m", "")]);
    let (circle, shape) = ("+geo/Circle.m:12 area", "+geo/Shape.m:10 area");
    for (text, expected) in [
        ("r = Rig(); x = r.Default; x.|area", circle),
        ("r = Rig(); r.Stored.|area", circle),
        ("r = Rig(); r.Parts.wheel.|area", circle),
        ("x = stored(Rig()); |area(x)", circle),
        ("list = {geo.Circle(1)}; x = list{1}; x.|area", circle),
        ("make = @() geo.Circle(1); make().|area", circle),
        ("list(2) = geo.Circle(1); for x = [list list], x.|area; end", circle),
        ("function f(s)\ns.part = geo.Circle(1); x = s.part; x.|area\nend", circle),
        ("function f(x)\nif nargin < 1, x = geo.Circle(1); end\nx.|area\nend", circle),
        ("c = geo.Circle(1); load data; 1 +* 2\nx = c; x.|area", circle),
        ("if false, x = geo.Circle(1); x.|area; end", circle),
        ("function f\nc = geo.Circle(1);\nfunction g\nx = c; x.|area\nend\nend", circle),
        ("x = Square(); if rand, x = geo.Circle(1); end, x.|area", shape),
        ("x = struct('a', Square()); x.|area", ""),
    ] {
        let found = editor.ask_in("definition", text);
        assert_eq!(editor.described(&found), expected, "{text}");
    }
}

#[test]
fn a_method_of_a_superclass_is_found_after_its_object() {
    let class =
        |header: &str, body: &str| format!("classdef {header}\nmethods\nfunction run(obj)\n{body}\nend\nend\nend\n");
    let mut editor = start(&[("Top.m", &class("Top", "")), ("Low.m", &class("Low < Top", "obj.run@Top();"))]);
    assert_eq!(definition(&mut editor, "Low.m", "obj.|run@"), "Top.m:3 run");
    assert_eq!(definition(&mut editor, "Low.m", "@|Top"), "Top.m:1 Top");
    assert_eq!(definition(&mut editor, "Low.m", "|obj.run@"), "Low.m:3 obj");
}

#[test]
fn a_header_with_another_name_than_its_file_hides_nothing() {
    let mut editor = start(&[("old.m", "function survey(n)\nsurvey(1, 2);\nend\n")]);
    assert_eq!(definition(&mut editor, "old.m", "|survey(1"), "survey.m:1 survey");
}

#[test]
fn classes_that_inherit_from_each_other_do_not_hang() {
    let mut editor =
        start(&[("A.m", "classdef A < B\nend\n"), ("B.m", "classdef B < A\nend\n"), ("s.m", "a = A();\na = a.x;")]);
    assert_eq!(definition(&mut editor, "s.m", "a.|x"), "");
}

#[test]
fn references_cross_files_and_follow_overrides() {
    let mut editor = start(&[]);
    assert_eq!(
        references(&mut editor, "survey.m", "|area(c)", true),
        "+geo/Circle.m:12 area, +geo/Shape.m:10 area, +geo/Shape.m:15 area, survey.m:7 area"
    );
    assert_eq!(
        references(&mut editor, "private/scale.m", "|scale", false),
        "survey.m:7 scale, survey.m:13 scale, survey.m:13 scale"
    );
    assert_eq!(
        references(&mut editor, "survey.m", "|factor = 2", true),
        "survey.m:3 factor, survey.m:4 factor, private/scale.m:2 factor, private/scale.m:3 factor"
    );
    assert_eq!(references(&mut editor, "survey.m", "(|n)", true), "survey.m:1 n, survey.m:5 n, survey.m:13 n");
}

#[test]
fn references_see_text_that_is_not_saved() {
    let mut editor = start(&[]);
    editor.open_with("private/scale.m", "function y = scale(x)\ny = x;\nend\n");
    assert_eq!(references(&mut editor, "survey.m", "|factor = 2", true), "survey.m:3 factor, survey.m:4 factor");
}

#[test]
fn highlights_tell_writes_from_reads_and_pair_keywords() {
    let mut editor = start(&[]);
    let places = |found: Value| -> Vec<(u64, u64)> {
        let place = |it: &Value| (it["range"]["start"]["line"].as_u64().unwrap() + 1, it["kind"].as_u64().unwrap());
        found.as_array().unwrap().iter().map(place).collect()
    };
    assert_eq!(places(editor.ask("documentHighlight", "survey.m", "|total")), [(1, 2), (7, 3), (16, 3), (16, 2)]);
    let block = "if a\n  for i = 1:2\n  end\nel|se\nend\n";
    assert_eq!(places(editor.ask_in("documentHighlight", block)), [(1, 1), (4, 1), (5, 1)]);
}

#[test]
fn the_call_hierarchy_goes_both_ways() {
    let mut editor = start(&[("run_all.m", "disp('é'); survey(1);\n")]);
    let mut calls = |name: &str, piece: &str, direction: &str, end: &str| {
        let item = editor.ask("prepareCallHierarchy", name, piece)[0].take();
        let found = editor.request(&format!("callHierarchy/{direction}Calls"), json!({"item": item}));
        let describe = |call: &Value| {
            let text = editor.text(&editor.name_of(if end == "from" { &call["from"]["uri"] } else { &item["uri"] }));
            let sites: Vec<_> =
                call["fromRanges"].as_array().unwrap().iter().map(|it| &text[span(&text, it)]).collect();
            format!("{} ({})", call[end]["name"].as_str().unwrap(), sites.join(" "))
        };
        found.as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(calls("survey.m", "|survey", "incoming", "from"), "run_all (survey)");
    assert_eq!(calls("survey.m", "|clamp(", "incoming", "from"), "set.Radius (clamp), helper (clamp)");
    assert_eq!(calls("survey.m", "|Circle(n)", "incoming", "from"), "unit (Circle), survey (Circle)");
    assert_eq!(calls("survey.m", "|accumulate", "outgoing", "to"), "helper (helper)");
    assert_eq!(
        calls("survey.m", "|survey", "outgoing", "to"),
        "Circle (Circle), describe (describe), unit (unit), scale (scale scale), area (area), bump (bump), \
         Tally (Tally), accumulate (accumulate)"
    );
}
