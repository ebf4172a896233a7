use library::catalogue;

use super::*;

#[test]
fn each_rule_is_for_a_built_in_that_the_catalogue_has() {
    let unlisted: Vec<_> = TABLE.keys().filter(|name| catalogue::find(name).is_none()).collect();
    assert_eq!(unlisted, Vec::<&&str>::new());
}

#[test]
fn no_rule_panics_on_arguments_that_make_no_sense() {
    let samples = [
        Fact::unknown(),
        Fact::empty(),
        Fact::number(-1.0),
        Fact::number(1e300),
        Fact::number(2.0),
        Fact::chars("all"),
        Fact::cell_row(vec![]),
        Fact::of(Class::Double, Shape::new([2, 3, 4].map(Dim::of))),
    ];
    for builtin in catalogue::all().filter(|builtin| TABLE.contains_key(builtin.name)) {
        for seed in 0..400usize {
            let args: Vec<Fact> = (0..seed % 5)
                .map(|place| samples[(seed / 5 * (place * 2 + 1) / (place * 3 + 1) + place) % samples.len()].clone())
                .collect();
            let env = Env { is_compiling: seed % 2 == 0, ..Env::compiled() };
            assert_eq!(call(&env, builtin, Some(&args), seed % 4).len(), (seed % 4).max(1));
        }
    }
}
