//! The routines that the library's files call as `__name`.

use std::sync::LazyLock;

pub use runtime::Math;
use smol_str::SmolStr;

static NATIVES: LazyLock<Vec<Native>> = LazyLock::new(|| {
    let document = roxmltree::Document::parse(include_str!("../native.xml"));
    let listed = |node: roxmltree::Node| {
        let (inputs, has_effect) = (node.attribute("inputs")?.parse().ok(), node.attribute("effect") == Some("true"));
        let gives_integer = node.attribute("gives") == Some("integer");
        Some(Native { name: node.attribute("name")?.into(), inputs, has_effect, gives_integer })
    };
    let of_c = |math: &Math| Native {
        name: math.name().into(),
        inputs: Some(math.arity()),
        has_effect: false,
        gives_integer: false,
    };
    let listed = document.iter().flat_map(roxmltree::Document::descendants).filter_map(listed);
    listed.chain(Math::ALL.iter().map(of_c)).collect()
});

pub struct Native {
    pub name: SmolStr,
    /// `None` for any number.
    pub inputs: Option<usize>,
    pub has_effect: bool,
    pub gives_integer: bool,
}

pub fn find(name: &str) -> Option<&'static Native> {
    NATIVES.iter().find(|native| native.name == name)
}
