//! Completion inside `%#matile` and `%#ok` comments.

use base::Code;
use names::Kind;
use syntax::ast::{self, AstNode};
use syntax::directive::PREFIX;
use syntax::{SyntaxNode, SyntaxToken};

use super::List;

impl List<'_> {
    /// `before` is the comment up to the word that is being typed.
    pub(super) fn add_directives(&mut self, comment: &SyntaxToken, before: &str) {
        if before == "%#" {
            self.add("matile", None, PREFIX.to_owned(), "Checks that the function compiles, or steers a loop nest.");
            self.add("ok", None, "%#ok<code>".to_owned(), "Silences a diagnostic on this line.");
        } else if let Some((_, codes)) = before.split_once("%#ok<").filter(|(_, codes)| !codes.contains('>')) {
            // A code has hyphens in it, so more of it may be typed than its last word.
            let typed = codes.rsplit([',', ' ', '*']).next().unwrap_or("");
            self.found.range = self.found.range.cover_offset(self.found.range.start() - syntax::TextSize::of(typed));
            let start = format!("{typed}{}", self.typed);
            for code in Code::ALL.iter().filter(|code| code.name().starts_with(&start)) {
                self.push(code.name(), None, String::new(), "");
            }
        } else if let Some(steps) =
            before.strip_prefix(PREFIX).filter(|it| it.starts_with([' ', '\t']) && !it.contains('%'))
        {
            self.add_steps(comment, steps);
        }
    }

    fn add_steps(&mut self, comment: &SyntaxToken, steps: &str) {
        if steps.trim().is_empty() {
            let example = "args rand(64, 64), 3".to_owned();
            self.add("args", None, example, "Gives the class and size of each input, as sample values.");
        }
        match steps.rsplit(';').next().and_then(|step| step.split_whitespace().next()) {
            _ if steps.trim_start().starts_with("args ") => self.add_from_path(""),
            None => {
                for (name, example, help) in checks::nests::step_forms() {
                    self.add(name, None, example.to_owned(), help);
                }
            }
            Some(step) => {
                let mut after = std::iter::successors(comment.next_sibling_or_token(), |it| it.next_sibling_or_token());
                let nest = after.find_map(|element| element.into_node());
                let loops = nest.iter().flat_map(SyntaxNode::descendants).filter_map(ast::ForStmt::cast);
                for variable in loops.filter_map(|each| each.variable()) {
                    self.add(&variable.text(), Some(Kind::Variable), "loop".to_owned(), "");
                }
                // Earlier steps may have made loops of their own.
                for split in steps.split(';').filter(|step| step.trim_start().starts_with("split ")) {
                    for name in split.split(',').skip(1).map(str::trim).filter(|name| syntax::is_identifier(name)) {
                        self.add(name, Some(Kind::Variable), "loop".to_owned(), "");
                    }
                }
                if matches!(step, "split" | "tile" | "skew" | "unroll") {
                    self.add_keywords("by");
                } else if step == "spread" {
                    self.add_keywords("cyclic on");
                }
            }
        }
    }
}
