//! The forms of the call around the cursor, and the argument that is being typed.

use base::{Db, SourceFile};
use names::{Finder, Kind, Receiver, Symbol};
use syntax::ast::{self, AstNode, Expr};
use syntax::{SyntaxKind, SyntaxNode, TextSize};

pub use super::help::Form;
use super::help::help;

pub struct SignatureHelp {
    /// Each form, with the input that the cursor's argument is for.
    pub forms: Vec<(Form, Option<usize>)>,
    /// The first form that takes as many arguments as are written.
    pub active: usize,
    pub text: String,
}

pub fn signature_help(db: &dyn Db, file: SourceFile, offset: TextSize) -> Option<SignatureHelp> {
    let finder = Finder::new(db, file);
    let root = finder.here.tree.syntax();
    let before = root.token_at_offset(offset.min(root.text_range().end())).left_biased()?;
    let code = std::iter::successors(Some(before), |token| token.prev_token()).find(|it| !it.kind().is_trivia())?;
    let is_open = |list: &SyntaxNode| {
        let closer = list.children_with_tokens().find(|child| child.kind() == SyntaxKind::RParen);
        ast::ArgList::cast(list.clone()).is_some_and(|list| !list.has_braces())
            && closer.is_none_or(|closer| offset <= closer.text_range().start())
    };
    code.parent_ancestors().filter(is_open).find_map(|list| {
        let (callee, implied) = callee(&finder, &ast::IndexExpr::cast(list.parent()?)?.base()?)?;
        let help = help(&finder, &callee).filter(|help| !help.forms.is_empty())?;
        let commas = || list.children_with_tokens().filter(|child| child.kind() == SyntaxKind::Comma);
        let position = implied + commas().filter(|comma| comma.text_range().end() <= offset).count();
        let last = implied + commas().count();
        let active = help.forms.iter().position(|form| input_for(form, last).is_some()).unwrap_or(0);
        let forms = help.forms.into_iter().map(|form| (input_for(&form, position), form));
        Some(SignatureHelp { forms: forms.map(|(input, form)| (form, input)).collect(), active, text: help.text })
    })
}

/// What is called, and how many inputs it gets from before the parenthesis.
fn callee(finder: &Finder, base: &Expr) -> Option<(Symbol, usize)> {
    let named = match base {
        Expr::Super(call) => {
            let method = call.callee().and_then(|method| callee(finder, &method));
            if let Some(method) = method.filter(|(symbol, _)| symbol.kind == Kind::Method) {
                return Some(method);
            }
            finder.symbol(&finder.here, &finder.here.word_at(call.range().end())?)
        }
        _ => finder.named_by(&finder.here, base),
    };
    let symbol = named.filter(|symbol| symbol.kind.is_callable() || symbol.kind == Kind::Builtin)?;
    let receiver = if let Expr::Field(field) = base { field.base() } else { None };
    let has_object = receiver.is_some_and(|it| matches!(finder.meaning(&finder.here, &it).1, Receiver::Object(_)));
    let implied = usize::from(has_object && !finder.is_static(&symbol));
    Some((symbol, implied))
}

fn input_for(form: &Form, position: usize) -> Option<usize> {
    let open = form.inputs.last().filter(|last| *last == "..." || *last == "varargin").map(|_| form.inputs.len() - 1);
    if position < form.inputs.len() { Some(position) } else { open }
}
