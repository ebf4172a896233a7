//! Symbols, folds, selections and semantic tokens.

use expect_test::expect;
use serde_json::{Value, json};

use crate::support::shapes::{offset, span, start, start_with};

const SCRIPT: &str = "%% Données\n% one\n% two\nA = [1 2\n     3 4\n];\n%% Loop\nif A\n    b = 1;\nelse\n    %{\n    old\n    %}\n    b = 2;\nend\n";

fn outline(symbols: &Value) -> String {
    let describe = |symbol: &Value| {
        let children = outline(&symbol["children"]);
        let children = if children.is_empty() { children } else { format!("({children})") };
        format!("{}:{}{children}", symbol["name"].as_str().unwrap(), symbol["kind"])
    };
    symbols.as_array().into_iter().flatten().map(describe).collect::<Vec<_>>().join(" ")
}

#[test]
fn document_symbols_nest_where_the_editor_lets_them() {
    let mut editor = start(&[("script.m", SCRIPT)]);
    let mut of = |name| outline(&editor.request("textDocument/documentSymbol", editor.document(name)));
    assert_eq!(of("+geo/Circle.m"), "Circle:5(Radius:7 Circle:9 area:6 set.Radius:6 unit:6)");
    assert_eq!(of("survey.m"), "survey:12(accumulate:12) helper:12");
    assert_eq!(of("script.m"), "Données:3(A:13) Loop:3(b:13)");
    let mut plain = start_with(&[], json!({}));
    let flat = plain.request("textDocument/documentSymbol", plain.document("Colour.m"));
    assert_eq!((outline(&flat).as_str(), &flat[1]["containerName"]), ("Colour:5 Red:14 Green:14", &json!("Colour")));
}

#[test]
fn workspace_symbols_need_no_open_file() {
    let mut editor = start(&[("script.m", SCRIPT)]);
    let mut search = |query: &str| {
        let found = editor.request("workspace/symbol", json!({"query": query}));
        editor.described(&found.as_array().unwrap().iter().map(|symbol| symbol["location"].clone()).collect())
    };
    assert_eq!(search("area"), "+geo/Circle.m:12 area, +geo/Shape.m:10 area");
    assert_eq!(search("Shape.area"), "+geo/Shape.m:10 area");
    assert_eq!(search("CLMP"), "+geo/+util/clamp.m:1 clamp");
    assert_eq!(search("script"), "script.m:1 ");
}

#[test]
fn blocks_sections_and_comments_fold() {
    let mut editor = start(&[("script.m", SCRIPT)]);
    let folds = editor.request("textDocument/foldingRange", editor.document("script.m"));
    let describe = |it: &Value| format!("{}-{}{}", it["startLine"], it["endLine"], it["kind"].as_str().unwrap_or(""));
    let folds: Vec<_> = folds.as_array().unwrap().iter().map(describe).collect();
    assert_eq!(folds, ["0-5region", "1-2comment", "3-4", "6-14region", "7-8", "9-13", "10-12comment"]);
}

#[test]
fn a_selection_grows_through_the_tree() {
    let mut editor = start(&[]);
    let (text, mut params) = (editor.text("survey.m"), editor.marked("survey.m", "Circle(|n)"));
    params["positions"] = json!([params["position"]]);
    let found = editor.request("textDocument/selectionRange", params);
    let chain = std::iter::successors(found.get(0), |range| range.get("parent"));
    let texts: Vec<&str> = chain.map(|it| &text[span(&text, &it["range"])]).collect();
    assert_eq!(texts[..4], ["n", "(n)", "geo.Circle(n)", "c = geo.Circle(n);"]);
    assert_eq!(texts.last(), Some(&text.as_str()));
}

#[test]
fn semantic_tokens_tell_calls_from_subscripts() {
    let mut editor = start(&[]);
    let (text, mut params) = (editor.text("survey.m"), editor.document("survey.m"));
    let whole = editor.request("textDocument/semanticTokens/full", params.clone());
    params["range"] = json!({"start": {"line": 4, "character": 0}, "end": {"line": 8, "character": 19}});
    let part = editor.request("textDocument/semanticTokens/range", params);
    let decode = |tokens: Value| {
        const TYPES: [&str; 8] =
            ["variable", "parameter", "property", "function", "method", "class", "namespace", "enumMember"];
        let (mut line, mut column, mut described) = (0, 0, String::new());
        for token in serde_json::from_value::<Vec<usize>>(tokens["data"].clone()).unwrap().chunks(5) {
            (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
            let start = offset(&text, &json!({"line": line, "character": column}));
            let gap = if token[0] == 0 { ' ' } else { '\n' };
            described += &format!("{gap}{}:{}/{}", &text[start..start + token[2]], TYPES[token[3]], token[4]);
        }
        described
    };
    let words = whole["data"].as_array().unwrap().len() / 5;
    let part = decode(part);
    assert!(words > part.split_whitespace().count());
    expect![[r#"

        disp:function/8 c:variable/3 geo:namespace/0 Circle:class/0 n:parameter/0 c:variable/0 describe:method/0
        u:variable/3 geo:namespace/0 Circle:class/0 unit:method/4
        total:variable/2 scale:function/0 area:method/0 c:variable/0 u:variable/0 Radius:property/0
        t:variable/3 bump:method/0 Tally:class/0
        colour:variable/3 Colour:class/0 Red:enumMember/4"#]]
    .assert_eq(&part);
}
