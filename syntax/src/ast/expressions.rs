//! Expressions and their parts.

use super::{Name, ParamList, alternatives, child, children, first_token, nodes, nth, token};
use crate::{SyntaxKind, SyntaxToken};

alternatives! { Expr:
    Name(NameRef) Literal(Literal) Paren(ParenExpr) Matrix(MatrixExpr) Cell(CellExpr) Prefix(PrefixExpr)
    Binary(BinaryExpr) Postfix(PostfixExpr) Range(RangeExpr) Index(IndexExpr) Field(FieldExpr) Lambda(LambdaExpr)
    Handle(HandleExpr) Colon(ColonExpr) End(EndExpr) Ignore(IgnoreExpr) NameValue(NameValueExpr)
    Metaclass(MetaclassExpr) Super(SuperExpr) Assign(AssignExpr) Missing(Error)
}
nodes!(Row ArgList);

impl Expr {
    /// The targets that this left side of an assignment lists, or else itself.
    pub fn into_targets(self) -> Vec<Self> {
        match self {
            Self::Matrix(list) => list.rows().flat_map(|row| row.elements()).collect(),
            single => vec![single],
        }
    }

    /// Splits `a.b(c){d}` into `a` and the expressions `a.b`, `a.b(c)` and `a.b(c){d}`.
    pub fn split_chain(mut self) -> (Self, Vec<Self>) {
        let mut links = Vec::new();
        loop {
            let base = match &self {
                Self::Index(index) => index.base(),
                Self::Field(field) => field.base(),
                _ => None,
            };
            let Some(base) = base else {
                links.reverse();
                return (self, links);
            };
            links.push(std::mem::replace(&mut self, base));
        }
    }

    pub fn without_parens(self) -> Self {
        match &self {
            Self::Paren(paren) => paren.inner().map_or(self, Self::without_parens),
            _ => self,
        }
    }
}

impl NameRef {
    pub fn text(&self) -> &str {
        first_token(&self.0).1
    }
}

impl Literal {
    /// `Number`, `CharText` or `StringText`, and the source text, which `literal` turns into a value.
    pub fn token(&self) -> (SyntaxKind, &str) {
        first_token(&self.0)
    }
}

impl ParenExpr {
    pub fn inner(&self) -> Option<Expr> {
        child(&self.0)
    }
}

impl MatrixExpr {
    pub fn rows(&self) -> impl Iterator<Item = Row> + use<> {
        children(&self.0)
    }
}

impl CellExpr {
    pub fn rows(&self) -> impl Iterator<Item = Row> + use<> {
        children(&self.0)
    }
}

impl Row {
    pub fn elements(&self) -> impl Iterator<Item = Expr> + use<> {
        children(&self.0)
    }
}

impl PrefixExpr {
    pub fn operator(&self) -> SyntaxKind {
        first_token(&self.0).0
    }

    pub fn operand(&self) -> Option<Expr> {
        child(&self.0)
    }
}

impl PostfixExpr {
    pub fn operator(&self) -> SyntaxKind {
        first_token(&self.0).0
    }

    pub fn operand(&self) -> Option<Expr> {
        child(&self.0)
    }
}

impl BinaryExpr {
    pub fn operator(&self) -> SyntaxKind {
        first_token(&self.0).0
    }

    pub fn left(&self) -> Option<Expr> {
        nth(&self.0, 0)
    }

    pub fn right(&self) -> Option<Expr> {
        nth(&self.0, 1)
    }
}

impl RangeExpr {
    /// The start and the limit, with the step between them if there is one.
    pub fn parts(&self) -> impl Iterator<Item = Expr> + use<> {
        children(&self.0)
    }
}

impl IndexExpr {
    pub fn base(&self) -> Option<Expr> {
        nth(&self.0, 0)
    }

    pub fn arg_list(&self) -> Option<ArgList> {
        self.0.last_child().and_then(super::AstNode::cast)
    }
}

impl ArgList {
    pub fn has_braces(&self) -> bool {
        first_token(&self.0).0 == SyntaxKind::LBrace
    }

    pub fn arguments(&self) -> impl Iterator<Item = Expr> + use<> {
        children(&self.0)
    }
}

impl FieldExpr {
    pub fn base(&self) -> Option<Expr> {
        nth(&self.0, 0)
    }

    pub fn field(&self) -> Option<SyntaxToken> {
        token(&self.0, SyntaxKind::Ident)
    }

    /// The `(name)` of `s.(name)`.
    pub fn dynamic_field(&self) -> Option<Expr> {
        nth(&self.0, 1)
    }
}

impl LambdaExpr {
    pub fn params(&self) -> impl Iterator<Item = Name> + use<> {
        child::<ParamList>(&self.0).into_iter().flat_map(|list| children(&list.0))
    }

    pub fn body(&self) -> Option<Expr> {
        child(&self.0)
    }
}

impl HandleExpr {
    pub fn name(&self) -> Option<Name> {
        child(&self.0)
    }
}

impl NameValueExpr {
    pub fn name(&self) -> Option<Name> {
        child(&self.0)
    }

    pub fn value(&self) -> Option<Expr> {
        child(&self.0)
    }
}

impl SuperExpr {
    /// What stands before `@`: a method's name, `object.method`, or a constructor's output.
    pub fn callee(&self) -> Option<Expr> {
        child(&self.0)
    }

    pub fn class(&self) -> Option<Name> {
        child(&self.0)
    }
}
