//! Which MathWorks product supplies a name, for the many functions and classes of which we know nothing else.
//!
//! Each file in the folder `products` is a line `# Product`, then its names. A name that several products have is listed
//! once, under the commonest. Methods that are written as calls, such as `keys(map)`, count too.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// The product that needs no toolbox.
pub const MATLAB: &str = "MATLAB";

macro_rules! lists {
    ($($product:literal)*) => { &[$(include_str!(concat!("../products/", $product, ".txt"))),*] };
}

const LISTS: &[&str] = lists!(
    "matlab" "signal_processing" "dsp_system" "statistics" "image_processing" "computer_vision" "optimization"
    "global_optimization" "control_system" "system_identification" "symbolic_math" "curve_fitting"
    "parallel_computing" "deep_learning" "communications" "wavelet" "mapping" "audio" "simulink"
    "simulink_control_design" "robust_control" "model_predictive_control" "aerospace" "robotics_system" "ros"
    "phased_array" "fixed_point" "fuzzy_logic" "econometrics" "bioinformatics" "partial_differential_equation"
    "text_analytics" "instrument_control" "data_acquisition" "image_acquisition" "database" "coder" "compiler"
    "financial"
);

static PRODUCTS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| all().collect());

/// `MATLAB`, or the name of a toolbox.
pub fn product_of(name: &str) -> Option<&'static str> {
    PRODUCTS.get(name).copied()
}

/// Each name, with its product.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    LISTS
        .iter()
        .filter_map(|list| list.strip_prefix("# ")?.split_once('\n'))
        .flat_map(|(product, names)| names.split_ascii_whitespace().map(move |name| (name, product.trim_end())))
}
