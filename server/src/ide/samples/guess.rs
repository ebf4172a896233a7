//! A list of samples, as text with parts that can be changed one at a time.

/// For a scalar, and for a size, that the code leaves open.
pub const SCALAR: &str = "8";
pub const SIZE: &str = "64";
pub const ROW: &str = "rand(1, 64)";
pub const COLUMN: &str = "rand(64, 1)";
pub const SQUARE: &str = "rand(64, 64)";
pub const TEXT: &str = "'text'";
pub const CELLS: &str = "{rand(1, 64), rand(1, 64), rand(1, 64)}";

#[derive(Clone, Default)]
pub struct Guess {
    pub parts: Vec<Part>,
    /// The punctuation after the last part.
    rest: String,
}

/// An input, or a field of one.
#[derive(Clone)]
pub struct Part {
    before: String,
    pub text: String,
    /// It comes from a call, a declaration or the code's own words, so it is changed only if it fails.
    pub is_known: bool,
    is_field: bool,
}

impl Guess {
    pub fn punctuate(&mut self, text: &str) {
        self.rest += text;
    }

    pub fn add(&mut self, text: String, is_known: bool, is_field: bool) {
        self.parts.push(Part { before: std::mem::take(&mut self.rest), text, is_known, is_field });
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.rest.is_empty()
    }

    pub fn with(&self, position: usize, text: &str) -> Guess {
        let mut changed = self.clone();
        changed.parts[position].text = text.to_owned();
        changed
    }

    /// With `change` made to each part that is only guessed.
    pub fn map(&self, change: impl Fn(&str) -> String) -> Guess {
        let mut changed = self.clone();
        changed.parts.iter_mut().filter(|part| !part.is_known).for_each(|part| part.text = change(&part.text));
        changed
    }

    pub fn text(&self) -> String {
        let part = |part: &Part| match part.is_field {
            true => part.before.clone() + &as_field(&part.text),
            false => part.before.clone() + &part.text,
        };
        self.parts.iter().map(part).collect::<String>() + &self.rest
    }
}

/// `struct` would make an array of a bare cell.
pub fn as_field(sample: &str) -> String {
    if sample.starts_with('{') { format!("{{{sample}}}") } else { sample.to_owned() }
}

pub fn array(class: &str, sizes: Vec<String>) -> Option<String> {
    let is_scalar = sizes.iter().all(|size| size == "1");
    let random = format!("rand({})", sizes.join(", "));
    Some(match class {
        "double" if is_scalar => SCALAR.to_owned(),
        "double" => random,
        "char" => TEXT.to_owned(),
        "string" => TEXT.replace('\'', "\""),
        "logical" if is_scalar => "true".to_owned(),
        "logical" => format!("{random} > 0.5"),
        _ if class != "single" && !class.trim_start_matches('u').starts_with("int") => return None,
        _ if is_scalar => format!("{class}({SCALAR})"),
        _ => format!("{class}(100 * {random})"),
    })
}
