//! The page around a view. The user's text enters it only as JSON, which the script shows as text.

use base64::prelude::*;
use sha2::{Digest, Sha256};

use super::View;

const STYLE: &str = include_str!("../../../editors/vscode/view/style.css");
const SCRIPT: &str = concat!(
    include_str!("../../../editors/vscode/view/elements.js"),
    include_str!("../../../editors/vscode/view/cycles.js"),
    include_str!("../../../editors/vscode/view/lines.js"),
    include_str!("../../../editors/vscode/view/advice.js"),
    include_str!("../../../editors/vscode/view/mesh.js"),
    include_str!("../../../editors/vscode/view/schedule.js"),
    include_str!("../../../editors/vscode/view/search.js"),
    include_str!("../../../editors/vscode/view/main.js"),
);

/// With no view, it waits for one from the editor. Its policy admits its own script and style, by their hashes, and nothing else.
pub fn page(view: Option<&View>) -> serde_json::Result<String> {
    // A browser hashes the text with LF line ends, whatever the checkout has.
    let [style, script] = [STYLE, SCRIPT].map(|text| text.replace('\r', ""));
    let [style_hash, script_hash] = [&style, &script].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let data = serde_json::to_string(&view)?.replace('<', "\\u003c");
    Ok(format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>matile</title>
<style>{style}</style>
</head>
<body>
<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</body>
</html>
"#
    ))
}
