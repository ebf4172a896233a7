//! The lists of each product's names agree with one another, and with the catalogue.

use library::catalogue;
use library::products::{self, MATLAB, product_of};

#[test]
fn a_name_leads_to_its_product() {
    assert_eq!(product_of("uifigure"), Some(MATLAB));
    assert_eq!(product_of("pdist"), Some("Statistics and Machine Learning Toolbox"));
    assert_eq!(product_of("puts"), None);
}

#[test]
fn each_name_is_listed_once() {
    for (name, product) in products::all() {
        assert!(name.split('.').all(syntax::is_identifier), "{name}");
        assert_eq!(product_of(name), Some(product), "{name}");
    }
}

#[test]
fn each_built_in_of_matlab_has_a_product() {
    for builtin in catalogue::all().filter(|it| it.topic != "octave" && !it.name.starts_with("matile.")) {
        assert!(product_of(builtin.name).is_some(), "{}", builtin.name);
    }
}
