//! Cell arrays and struct arrays whose elements are followed one by one.

use std::rc::Rc;

use facts::Class;

use super::number::known_positions;
use super::{List, Value};

/// Elements of a list, and the size that they make.
pub struct Selection {
    /// The row and column of each.
    pub places: Vec<[usize; 2]>,
    pub sizes: [usize; 2],
}

pub fn as_list(value: &Value) -> Option<Rc<List>> {
    match value {
        Value::List(list) => Some(list.clone()),
        Value::Struct(_) => {
            Some(List { class: Class::Struct, sizes: [1, 1], elements: vec![value.clone()], fields: Vec::new() }.into())
        }
        _ => None,
    }
}

impl List {
    /// Another array of the same class and fields.
    pub fn with_elements(&self, sizes: [usize; 2], elements: Vec<Value>) -> Value {
        let fields = if elements.is_empty() { self.field_names() } else { Vec::new() };
        List { class: self.class, sizes, elements, fields }.into()
    }

    pub fn field_names(&self) -> Vec<smol_str::SmolStr> {
        self.elements
            .first()
            .filter(|_| self.class == Class::Struct)
            .map_or_else(|| self.fields.clone(), Value::field_names)
    }

    pub fn get(&self, [row, column]: [usize; 2]) -> Option<&Value> {
        (row < self.sizes[0] && column < self.sizes[1]).then(|| &self.elements[row + column * self.sizes[0]])
    }

    /// `None` unless every index is known.
    pub fn selection(&self, subscripts: &[Value]) -> Option<Selection> {
        let listed = |subscript: &Value, size: usize| match subscript.as_number() {
            _ if subscript.is_colon() => Some((0..size).collect()),
            list => known_positions(list?),
        };
        let [height, width] = self.sizes;
        match subscripts {
            [only] => {
                let picked: Vec<usize> = listed(only, height * width)?;
                let is_column = *only == Value::Colon || width == 1 && height > 1;
                let place = |&at: &usize| {
                    if height <= 1 {
                        [0, at]
                    } else if width == 1 {
                        [at, 0]
                    } else {
                        [at % height, at / height]
                    }
                };
                let sizes = if is_column { [picked.len(), 1] } else { [1, picked.len()] };
                Some(Selection { places: picked.iter().map(place).collect(), sizes })
            }
            [down, across, rest @ ..] if rest.iter().all(|other| listed(other, 1) == Some(vec![0])) => {
                let (rows, columns) = (listed(down, height)?, listed(across, width)?);
                let places = columns.iter().flat_map(|&column| rows.iter().map(move |&row| [row, column])).collect();
                Some(Selection { places, sizes: [rows.len(), columns.len()] })
            }
            _ => None,
        }
    }
}

pub fn transposed(list: &List) -> List {
    let [height, width] = list.sizes;
    let elements = (0..height * width).map(|at| list.elements[at / width + at % width * height].clone()).collect();
    List { class: list.class, sizes: [width, height], elements, fields: list.fields.clone() }
}

/// Whether the subscripts are single numbers.
pub fn pick_one(subscripts: &[Value]) -> bool {
    subscripts.iter().all(|subscript| {
        subscript.as_number().is_some_and(|index| index.is_scalar() && index.class() != Class::Logical)
    })
}
