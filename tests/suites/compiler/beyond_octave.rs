//! What Octave 7 lacks or does otherwise. The expected values follow MathWorks' reference pages.

use crate::chain;
use crate::faults::run;

#[track_caller]
fn check(setup: &str, numbers: &str, expected: &str) {
    let printed = run(&format!("{setup}\nfprintf('%g ', {numbers});"));
    assert_eq!(printed.as_deref().map(str::trim_end), Ok(expected), "{numbers}");
}

#[test]
fn a_string_is_one_element() {
    let asked = "length(s), numel(s), size(s), isempty(\"\"), ischar(s), isstring(s), strlength(s), double(\"12\")";
    check("s = \"abc\";", asked, "1 1 1 1 0 0 1 3 12");
    check("", "intmax(\"int8\"), sum([1 2; 3 4], \"all\"), \"a\" == 'a', \"a\" ~= \"ab\"", "127 10 1 1");
    let joined = run("s = \"\"; for k = 1:n, s = s + k / 4 + \",\"; end; disp('<' + s + true)");
    assert_eq!(joined.as_deref(), Ok("<0.25,0.5,0.75,true\n"));
    assert!(run("disp(repmat(\"-\", 1, 3))").is_err_and(|refusal| refusal.contains("a string")));
}

#[test]
fn a_wide_system_gets_the_basic_solution() {
    check("", "[1 2 0; 0 4 3] \\ [8; 18]", "0 4 0.666667");
}

#[test]
fn several_dimensions_are_reduced_at_once() {
    check("A = reshape(1:12, 2, n, 2);", "sum(A, [1 2]), mean(A, [2 3]), max(A, [], [1 2])", "21 57 6 7 6 12");
}

#[test]
fn missing_values_are_passed_over() {
    let setup = "x = [2 NaN n 1]; [top, where] = maxk(x, 2);";
    check(setup, "top, where, mink(x, 2), cumsum(x, 'omitnan')", "3 2 3 1 1 2 2 2 5 6");
    check(setup, "rmmissing(x), normalize(x), anynan(x), allfinite(x)", "2 3 1 0 NaN 1 -1 1 0");
    check(
        setup,
        "discretize(x, [1 2 3]), clip(x, 1.5, 2.5), normalize(x, 'range')",
        "2 NaN 2 1 2 NaN 2.5 1.5 0.5 NaN 1 0",
    );
}

#[test]
fn pages_are_multiplied_one_by_one() {
    check("", "pagemtimes(cat(3, [1 2], [n 4]), [1; 10])", "21 43");
}

#[test]
fn edge_cases_of_elementwise_functions() {
    check("", "size(kaiser(0)), isreal(complex(n, NaN)), mag2db([-1 10])", "0 1 0 NaN 20");
}

#[test]
fn an_overload_for_a_built_in_class_is_refused_only_where_it_would_run() {
    let lowered = |main| {
        let files = [("main.m", main), ("@char/plus.m", "function c = plus(a, b)\nc = [a, b];\nend\n")];
        chain::lowered(&files, &chain::double()).map(drop).map_err(|refusal| refusal.message)
    };
    assert!(lowered("disp('a' + 'b');").unwrap_err().contains("overloads `plus`"));
    assert_eq!(lowered("disp(1 + 2);"), Ok(()));
}
