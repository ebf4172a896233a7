//! A matrix that is a table of data becomes one value, as a value for each element would take 40 times the memory.

use rustc_hash::FxHashMap;
use syntax::ast::{self, AstNode, Expr};
use syntax::{SyntaxKind, literal};

use super::builder::Builder;
use super::{Number, Table};

/// More than anyone types, so a smaller matrix keeps a hover and a label for each element.
const LEAST_ELEMENTS: usize = 4096;

impl Builder {
    /// `None`, with nothing emitted, unless it is large, its rows are equally long, and it has only numbers and names.
    pub(super) fn table(&mut self, matrix: &ast::MatrixExpr) -> Option<Table> {
        // Each element takes a character and a separator.
        (usize::from(matrix.range().len()) > 2 * LEAST_ELEMENTS).then_some(())?;
        let (mut numbers, mut columns) = (Vec::new(), None);
        let (mut names, mut named, mut known) = (Vec::new(), Vec::new(), FxHashMap::default());
        for row in matrix.rows() {
            let before = numbers.len();
            for element in row.elements() {
                let (sign, unsigned) = match &element {
                    Expr::Prefix(signed) if signed.operator() == SyntaxKind::Minus => (-1.0, signed.operand()?),
                    _ => (1.0, element.clone()),
                };
                if let Expr::Name(name) = &unsigned {
                    // Each call of a built-in stays, since `rand` gives another number every time.
                    let is_builtin = library::catalogue::find(name.text()).is_some();
                    let key = (sign < 0.0, smol_str::SmolStr::new(name.text()));
                    let first = if is_builtin { names.len() } else { *known.entry(key).or_insert(names.len()) };
                    names.extend((first == names.len()).then_some(element));
                    named.push((numbers.len() as u32, first as u32));
                    numbers.push(0.0);
                } else {
                    numbers.push(sign * real(&unsigned)?);
                }
            }
            (*columns.get_or_insert(numbers.len() - before) == numbers.len() - before).then_some(())?;
        }
        (numbers.len() >= LEAST_ELEMENTS).then_some(())?;
        let names = names.iter().map(|name| self.expression(name)).collect();
        Some(Table { columns: columns?, numbers: numbers.into(), named: named.into(), names })
    }
}

fn real(expression: &Expr) -> Option<f64> {
    let Expr::Literal(constant) = expression else { return None };
    let (SyntaxKind::Number, digits) = constant.token() else { return None };
    if let Number::Real(value) = literal::number(digits)? { Some(value) } else { None }
}
