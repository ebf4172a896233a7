//! Directives in compiled code: each step gives the order that it says, and no steps change what is printed.

use scode::{Binary, Expr, Operand, Stmt, StmtKind, Type};

use crate::chain::{agree, double, interpreted, lowered, scode, simulated};

/// The program as it stands once its nests are transformed, and whether that changed it.
fn after_nests(text: &str) -> (scode::Program, bool) {
    let source = lowered(&[("nest.m", text)], &double()).unwrap_or_else(|_| panic!("refused:\n{text}")).program;
    let mut stages = Vec::new();
    let options = scode::CompileOptions::new(scode::Precision::Double);
    let stopped = scode::compile(&source, options, &mut |pass, program| {
        stages.push(program.clone());
        pass != "nests"
    });
    assert!(stopped.is_err());
    let last = stages.pop().unwrap();
    let has_changed = stages.last() != Some(&last);
    (last, has_changed)
}

/// Sums a 3×3 matrix of the digits 1 to 9, by rows, but with each addition made to append its digit.
fn order(steps: &str) -> String {
    let (mut program, has_changed) = after_nests(&format!(
        "function nest\nV = [1 2 3; 4 5 6; 7 8 9.25];\ns = 0;\n%#matile {steps}\nfor i = 1:3\nfor j = 1:3\ns = s + V(i, j);\nend\nend\nfprintf('%.2f', s);\nend\n"
    ));
    assert!(has_changed, "{steps}");
    for function in &mut program.functions {
        let types: Vec<Type> = function.variables.iter().map(|variable| variable.ty).collect();
        scode::walk_mut(&mut function.body, &mut |stmt| {
            let StmtKind::For(counted) = &mut stmt.kind else { return };
            for inner in std::mem::take(&mut counted.body) {
                if let StmtKind::Assign(target, Expr::Binary(Binary::Add, left, right)) = inner.kind
                    && types[target.index()] == Type::Float
                {
                    let is_loaded =
                        |it: &Stmt| matches!(it.kind, StmtKind::Assign(var, Expr::Load(_)) if left == var.into());
                    let sum = if counted.body.iter().any(is_loaded) { right } else { left };
                    let shifted = Expr::Binary(Binary::Mul, sum, Operand::Float(10.0));
                    counted.body.push(Stmt { kind: StmtKind::Assign(sum.as_var().unwrap(), shifted), ..inner });
                }
                counted.body.push(inner);
            }
        });
    }
    interpreted(&program, false).unwrap()
}

#[test]
fn each_step_changes_the_order_of_iterations_as_it_says() {
    for (steps, digits) in [
        ("interchange i, j", "147258369"),
        ("reorder j, i", "147258369"),
        ("reverse j", "321654987"),
        ("split j by 2, jin, jout; reorder jout, i", "124578369"),
        ("tile i, j by 2, 2", "124536789"),
        ("skew j by i; interchange i, j", "124357689"),
        ("unroll j by 2", "123456789"),
    ] {
        // The quarter keeps the sum a float, and moves with the 9.
        let after_nine = digits.len() - digits.find('9').unwrap() - 1;
        let expected = digits.parse::<f64>().unwrap() + 0.25 * 10f64.powi(after_nine as i32);
        assert_eq!(order(steps), format!("{expected:.2}"), "{steps}");
    }
}

const NESTS: &[&str] = &[
    "for i = 2:n\nfor j = 2:m\nA(i, j) = A(i - 1, j) + A(i, j - 1) / 2;\nend\nend",
    "for i = 2:n\nfor j = 1:m\nA(i, j) = A(i - 1, j + 1) / 2 + j;\nend\nend",
    "for i = 1:n\nx(i) = i / 2;\nfor j = i:m\nx(i) = x(i) + A(i, j);\nend\nA(i, 9) = x(i);\nend",
    "for i = n:-2:1\nfor j = 1:3:m\nt = A(i, j) / 4;\nA(j, i + 1) = t + x(j);\nend\nend",
    "for i = 1:n\nt = 0;\nfor j = 1:i - 1\nt = t + A(i, j) / 4;\nend\nx(i) = t;\nend",
    "for i = 1:n\nfor j = 1:m\nif A(i, j) > 3\ncontinue\nend\nA(i, j) = i - j / 2;\nend\nend",
    "for i = 1:n\nfor j = 1:m\nfprintf('%d ', i * j);\nend\nend",
    "for i = 1:n\nfor j = 1:m\nt = A(i, j) / 2;\nA(i, j) = t + i;\nend\nend\nx(1) = t;",
    "for i = 1:n\nv = A(:, i) / 2;\nfor j = 1:m\nA(j, i) = v(10 - j);\nend\nend",
];
const STEPS: &[&str] = &[
    "interchange i, j",
    "reverse i; reverse j",
    "tile i, j by 3, 2",
    "skew j by i; interchange i, j; parallelize i",
    "split j by 4, jin, jout; vectorize jin; parallelize i",
    "reverse i; split i by 2, a, b; unroll j by 3; distribute a",
];

#[test]
fn no_directive_changes_what_is_printed_or_the_last_values_of_loop_variables() {
    let mut transformed = 0;
    for (case, (nest, steps)) in NESTS.iter().flat_map(|nest| STEPS.iter().map(move |steps| (nest, steps))).enumerate()
    {
        let (n, m) = [("7", "5"), ("x(8)", "x(7)"), ("x(5)", "x(1) - 1"), ("6", "8")][case % 4];
        let shows_last = if case % 4 == 2 || case % 3 == 0 { "0" } else { "i" };
        let text = format!(
            "function nest\nA = reshape(mod(7 * (1:81), 11), 9, 9) / 2;\nx = cumsum(ones(1, 9));\nn = {n};\nm = {m};\nt = 0;\n%#matile {steps}\n{nest}\nfprintf('%.10g ', A, x, {shows_last});\nend\n"
        );
        let source = lowered(&[("nest.m", &text)], &double()).unwrap_or_else(|_| panic!("refused:\n{text}")).program;
        let (plain, optimised) = (scode(&source, &double(), false), scode(&source, &double(), true));
        let expected = interpreted(&plain, false);
        assert!(expected.is_ok(), "{expected:?}\n{text}");
        assert_eq!(interpreted(&optimised, true), expected, "{text}");
        if case % 5 == 0 {
            assert_eq!(simulated(&optimised, 4, tiles::Options::default()), expected, "{text}");
        }
        transformed += usize::from(after_nests(&text).1);
    }
    // Many of the pairs are illegal, and those nests must keep their order.
    assert!(transformed >= 20, "only {transformed} were transformed");
}

#[test]
fn nests_too_large_for_the_cache_are_reordered_and_print_the_same() {
    for nest in [
        "C = A * A;",
        "C = A' + A;\nC(1) = 0;",
        "for i = 1:n\nfor j = 1:n\ns = 0.5;\nfor k = 1:n\ns = s + A(i, k) * A(k, j);\nend\nC(i, j) = s;\nend\nend",
        "for i = 2:n\nfor j = 2:n\nC(i, j) = C(i - 1, j) / 3 + C(i, j - 1) / 2 + A(i, j);\nend\nend",
    ] {
        let size = if nest.contains('*') { 70 } else { 256 };
        let text = format!(
            "function nest\nn = {size};\nA = reshape(mod(7 * (1:n * n), 11), n, n) / 3;\nC = zeros(n);\n{nest}\nfprintf('%.17g ', C(1:13:end));\nend\n"
        );
        let source = lowered(&[("nest.m", &text)], &double()).unwrap_or_else(|_| panic!("refused:\n{text}")).program;
        let [plain, optimised] =
            [false, true].map(|optimise| interpreted(&scode(&source, &double(), optimise), false).unwrap());
        assert_eq!(optimised, plain, "{text}");
        assert!(after_nests(&text).1, "{text}");
    }
}

/// Checks that optimising changes nothing that `body` prints, with parallel loops run backwards.
fn optimised(body: &str, options: scode::CompileOptions) -> scode::Program {
    let text = format!("function nest\n{body}\nend\n");
    let source = lowered(&[("nest.m", &text)], &double()).unwrap_or_else(|_| panic!("refused:\n{text}")).program;
    let program = scode::compile(&source, options, &mut |_, _| true).unwrap();
    let expected = interpreted(&scode(&source, &double(), false), false).unwrap();
    assert_eq!(interpreted(&program, true), Ok(expected), "{text}");
    program
}

fn for_a_tile() -> scode::CompileOptions {
    scode::CompileOptions::new(scode::Precision::Double)
}

fn count(program: &scode::Program, test: impl Fn(&StmtKind) -> bool) -> usize {
    let mut count = 0;
    for function in &program.functions {
        scode::walk(&function.body, &mut |stmt| count += usize::from(test(&stmt.kind)));
    }
    count
}

/// The warnings for a nest over matrices whose sizes no analysis knows.
fn warnings(steps: &str, nest: &str) -> Vec<String> {
    let start = "n = numel(sprintf('%d', 1234567));\nm = numel(sprintf('%d', 12345));\nA = reshape(mod(7 * (1:n * m), 11), n, m) / 2;\nB = zeros(n, m);\nT = ones(n, m, 2);";
    let body = format!("{start}\n%#matile {steps}\n{nest}\nfprintf('%.10g ', A, B, T);");
    optimised(&body, for_a_tile()).warnings.into_iter().map(|warning| warning.message).collect()
}

#[test]
fn steps_apply_when_sizes_are_known_only_at_run_time() {
    let nest = |body: &str| format!("for i = 2:n\nfor j = 2:m\n{body}\nend\nend");
    for (steps, nest) in [
        ("interchange i, j; parallelize j", nest("B(i, j) = A(i, j) + A(i - 1, j);")),
        ("tile i, j by 3, 2", nest("A(i, j) = A(i - 1, j) + A(i, j - 1) / 2;")),
        ("skew j by i; interchange i, j; parallelize i", nest("A(i, j) = A(i - 1, j) + A(i, j - 1) / 2;")),
        ("reverse i; reverse j", nest("A(i, j) = A(i, 1) + A(1, j) + A(i, j);")),
        ("interchange i, j; parallelize j", nest("T(i, j, :) = T(i - 1, j, 1) + A(i, j);")),
        // The first of these stays within its array and the second grows it, but only a test at run time can tell.
        ("interchange i, j; parallelize j", "for i = 1:m\nfor j = 1:m\nB(i + 1, j) = A(i, j);\nend\nend".into()),
        ("interchange i, j; parallelize j", nest("B(i + j, j) = A(i, j);")),
        ("reverse j; parallelize j", "for j = 1:m\nB(:, j) = A(:, j) * j;\nend".into()),
        ("interchange i, j", "for i = 1:1\nfor j = 1:m\nB(i, j) = j;\nend\nend".into()),
        ("interchange i, j", "for i = 1:n\nfor j = 1:m\nB(1, j) = B(1, j) / 2 + 1;\nend\nend".into()),
    ] {
        assert_eq!(warnings(steps, &nest), [""; 0], "{steps}\n{nest}");
    }
}

#[test]
fn a_directive_that_is_not_followed_gets_a_warning() {
    for (steps, body, cause) in [
        ("interchange i, j", "A(i, j) = A(i - 1, j + 1) / 2;", "not applied: `interchange i, j` is not proved safe"),
        ("interchange i, j", "A(i, j) = A(i + j * n - 1) / 2;", "not applied: `interchange i, j` is not proved safe"),
        ("parallelize i", "A(i, j) = A(i - 1, j) / 2;", "left out: `parallelize i`"),
        ("interchange i, j", "B(i * j, j) = 1;", "may grow its array"),
    ] {
        let found = warnings(steps, &format!("for i = 2:n\nfor j = 1:m - 1\n{body}\nend\nend"));
        assert!(found.len() == 1 && found[0].contains(cause), "{body}: {found:?}");
    }
}

#[test]
fn a_producer_is_fused_with_its_consumer_if_the_array_is_too_large_for_the_cache() {
    let loops = |read: &str, bytes: i64| {
        let body = format!(
            "n = 100;\nA = rand(n);\nB = zeros(n);\nC = zeros(n);\nfor j = 1:n - 1\nfor i = 1:n\nB(i, j) = A(i, j) / 3;\nend\nend\nfor j = 1:n - 1\nfor i = 1:n\nC(i, j) = {read} + j;\nend\nend\nfprintf('%.17g ', C(1:37:end));"
        );
        let cache = scode::Cache { bytes, ..for_a_tile().cache };
        count(&optimised(&body, scode::CompileOptions { cache, ..for_a_tile() }), |it| matches!(it, StmtKind::For(_)))
    };
    assert!(loops("B(i, j)", 32 << 10) + 2 <= loops("B(i, j)", 1 << 20));
    assert_eq!(loops("B(i, j + 1)", 32 << 10), loops("B(i, j + 1)", 1 << 20));
}

#[test]
fn a_large_nest_with_no_parallel_loop_becomes_a_wavefront_for_several_workers() {
    for read in ["A(i, j - 1)", "A(i, j - 1) / 2 + A(i - 1, j + 1) / 2"] {
        let body = format!(
            "n = 700;\nA = ones(n);\nfor i = 2:n\nfor j = 2:n - 1\nA(i, j) = A(i - 1, j) / 3 + {read} / 2 + i;\nend\nend\nfprintf('%.17g ', A(1:3001:end));"
        );
        let is_wave = |kind: &StmtKind| {
            let holds_nest = |it: &StmtKind| matches!(it, StmtKind::For(inner) if inner.parallel.is_none());
            matches!(kind, StmtKind::For(it) if it.parallel.is_some() && scode::any(&it.body, &holds_nest))
        };
        let program = optimised(&body, scode::CompileOptions { wavefront_workers: 16, ..for_a_tile() });
        assert_eq!(count(&program, is_wave), 1, "{read}");
    }
}

/// Whether some loop does several multiplications with fewer than 1.3 loads for each.
fn is_blocked(program: &scode::Program) -> bool {
    let is_shared = |body: &[Stmt]| {
        let count = |test: fn(&Expr) -> bool| {
            body.iter().filter(|it| matches!(&it.kind, StmtKind::Assign(_, expr) if test(expr))).count()
        };
        let (loads, products) =
            (count(|it| matches!(it, Expr::Load(_))), count(|it| matches!(it, Expr::Binary(Binary::Mul, ..))));
        products >= 4
            && loads > 4
            && 10 * loads < 13 * products
            && body.iter().all(|it| matches!(it.kind, StmtKind::Assign(..)))
    };
    count(program, |kind| matches!(kind, StmtKind::For(it) if !it.reductions().is_empty() && is_shared(&it.body))) > 0
}

#[test]
fn a_product_is_blocked_in_any_wording_and_at_any_size_and_keeps_the_order_of_its_sums() {
    let loops = |order: [&str; 3]| {
        let header = |name| {
            format!(
                "for {name} = 1:size({})\n",
                match name {
                    "i" => "C, 1",
                    "j" => "C, 2",
                    _ => "A, 2",
                }
            )
        };
        order.map(header).concat() + "C(i, j) = C(i, j) + A(i, k) * B(k, j);\nend\nend\nend"
    };
    let wordings = [
        "C = A * B;".to_owned(),
        "X = A';\nX(1) = 2;\nC = X' * B;".to_owned(),
        loops(["i", "j", "k"]),
        loops(["k", "i", "j"]),
        "for j = 1:size(C, 2)\nfor k = 1:p\nb = B(k, j);\nfor i = 1:size(C, 1)\nC(i, j) = C(i, j) + A(i, k) * b;\nend\nend\nend".to_owned(),
        "for i = 1:size(C, 1)\nfor j = 1:size(C, 2)\ns = C(i, j) / 3;\nfor k = 1:p\ns = s + A(i, k) * B(k, j);\nend\nC(i, j) = s;\nend\nend".to_owned(),
        "for i = 1:size(C, 1)\nfor j = 1:size(C, 2)\ns = 0;\nfor k = 1:p\ns = s + A(i, k) * B(k, j);\nend\nC(i, j) = C(i, j) / 3 + s;\nend\nend".to_owned(),
    ];
    let unknown = |size: usize| format!("numel(sprintf('%{}d', 1)) - 1", size + 1);
    for nest in &wordings {
        let sizes = [[23, 141, 9], [64, 70, 5]].map(|sizes| sizes.map(|size| size.to_string()));
        for [m, p, n] in
            sizes.into_iter().chain([[19, 150, 3], [64, 70, 2], [9, 0, 2], [3, 2, 0]].map(|sizes| sizes.map(unknown)))
        {
            let body = format!(
                "m = {m};\np = {p};\nn = {n};\nA = rand(m, p);\nB = rand(p, n);\nC = rand(m, n);\n{nest}\nfprintf('%.17g ', C);"
            );
            let source = lowered(&[("nest.m", &format!("function nest\n{body}\nend\n"))], &double())
                .unwrap_or_else(|_| panic!("{body}"))
                .program;
            let [plain, blocked] = [false, true].map(|optimise| scode(&source, &double(), optimise));
            let expected = interpreted(&plain, false).unwrap();
            assert!(interpreted(&blocked, false).unwrap() == expected, "{body}");
            assert!(agree(&interpreted(&blocked, true).unwrap(), &expected, 1e-12), "{body}");
            assert!(is_blocked(&blocked), "{body}");
        }
    }
}

#[test]
fn a_product_whose_order_is_directed_is_not_blocked() {
    let nest = "for j = 1:40\nfor i = 1:40\nfor k = 1:40\nC(i, j) = C(i, j) + A(i, k) * A(k, j);\nend\nend\nend";
    for (steps, is_free) in [("reorder j, i", false), ("spread j", true)] {
        let body = format!("A = rand(40);\nC = zeros(40);\n%#matile {steps}\n{nest}\nfprintf('%.6g', C(7, 9));");
        assert_eq!(is_blocked(&optimised(&body, for_a_tile())), is_free, "{steps}");
    }
}

/// The warnings for a directed nest on four tiles, and how many of them do a good part of the work.
fn placed(size: &str, steps: &str, statement: &str) -> (Vec<String>, usize) {
    let body = format!(
        "n = {size};\nA = ones(n);\n%#matile {steps}\nfor j = 2:n\nfor i = 2:n\n{statement}\nend\nend\nfprintf('%.17g ', A(n, n), A(7, 9));"
    );
    let program = optimised(&body, for_a_tile());
    assert_eq!(scode::parse(&program.to_string()).unwrap().to_string(), program.to_string());
    assert_eq!(simulated(&program, 4, tiles::Options::default()), interpreted(&program, false), "{steps}");
    let hardware =
        raw::Hardware { grid: raw::Grid::of(4).unwrap(), word: raw::WordSize::Bits64, ..raw::Hardware::chip() };
    let compiled = tiles::compile(&program, &hardware, &tiles::Options::default(), &|| false).unwrap();
    let report = &compiled.estimate.report;
    let tiles = report.per_tile.iter().filter(|tile| 12 * tile.busy > report.busy()).count();
    (compiled.ignored.into_iter().map(|warning| warning.message).collect(), tiles)
}

const INDEPENDENT: &str = "A(i, j) = exp(A(i, j));";
const WAVEFRONT: &str = "A(i, j) = (A(i - 1, j) + A(i, j - 1)) / 3;";

#[test]
fn tiles_run_a_loop_where_its_directive_says() {
    for (steps, statement, tiles) in [
        ("spread j", INDEPENDENT, 4),
        ("spread i cyclic", INDEPENDENT, 4),
        ("spread j, i", INDEPENDENT, 4),
        ("reorder i, j; spread i, j", INDEPENDENT, 4),
        ("spread j on 2", INDEPENDENT, 2),
        ("reverse i; spread j on 3", INDEPENDENT, 3),
        ("parallelize j", INDEPENDENT, 4),
        ("serial j", INDEPENDENT, 1),
        ("pipeline j", WAVEFRONT, 4),
    ] {
        assert_eq!(placed("40", steps, statement), (Vec::new(), tiles), "{steps}");
        if !steps.contains("cyclic") {
            let (warnings, _) = placed("38 + numel(sprintf('%d', 10))", steps, statement);
            assert_eq!(warnings, [""; 0], "{steps}");
        }
    }
}

#[test]
fn tiles_say_why_they_cannot_run_a_loop_where_its_directive_says() {
    for (steps, statement, cause) in [
        ("spread j", "A(i, j) = rand;", "`spread j` is not obeyed: its random numbers must keep their order"),
        ("pipeline i", WAVEFRONT, "`pipeline i` is not obeyed: it must be one of two nested loops"),
        ("serial j; spread i", INDEPENDENT, "`serial j` is not obeyed: another step divides a loop inside it"),
    ] {
        let (warnings, _) = placed("40", steps, statement);
        assert!(warnings.len() == 1 && warnings[0].starts_with(cause), "{steps}: {warnings:?}");
    }
}

/// On 32-bit tiles.
fn cycles(body: &str, tiles: usize) -> u64 {
    let target = lower::Options::default();
    let source = lowered(&[("nest.m", &format!("function nest\n{body}\nend\n"))], &target)
        .unwrap_or_else(|_| panic!("{body}"))
        .program;
    let hardware = raw::Hardware { grid: raw::Grid::of(tiles).unwrap(), ..raw::Hardware::chip() };
    let compiled =
        tiles::compile(&scode(&source, &target, true), &hardware, &tiles::Options::default(), &|| false).unwrap();
    let assembled = raw::assemble(&compiled.assembly, &hardware).unwrap();
    raw::simulate(&assembled, raw::RunOptions::default(), &mut |_, _| {}).unwrap().cycles
}

#[test]
fn a_product_stays_in_the_cache_where_its_columns_fall_in_the_same_sets() {
    for rows in [100, 128] {
        let start = format!("A = ones({rows}, 128) / 3;\nB = ones(128, 16) / 7;\nA(2) = 5;\nB(2) = 4;");
        let product = cycles(&format!("{start}\nC = A * B;\nfprintf('%g', C(5, 7));"), 1);
        assert!(product < 5 * rows * 128 * 16, "{product} cycles with {rows} rows");
    }
}

/// Steps of 16 coupled equations. `name` gives the text for one element of a vector.
fn kinetics(name: &dyn Fn(&str, usize) -> String) -> [String; 2] {
    let each = |line: &dyn Fn([String; 3]) -> String| {
        (1..=16).map(|at| line([name("f", at), name("y", at), name("y", at % 16 + 1)])).collect::<String>()
    };
    let rates = each(&|[f, y, next]| {
        format!("{f} = (0.3 + 0.11 * {next} * {y}) * (1.5 - 0.2 * {y} * {y}) - {y} * (0.5 + 0.13 * {next} * {next});\n")
    });
    [rates, each(&|[f, y, _]| format!("{y} = {y} + 0.002 * {f};\n"))]
}

#[test]
fn a_long_body_is_shared_among_many_tiles_whether_it_uses_scalars_or_elements() {
    let [rates, steps] = kinetics(&|name, at| format!("{name}{at}"));
    let start: String = (1..=16).map(|at| format!("y{at} = 0.{};\n", 30 + at)).collect();
    let scalars = format!("{start}for t = 1:200\n{rates}{steps}end\nfprintf('%g', y1);");
    let [rates, _] = kinetics(&|name, at| format!("{name}({at})"));
    let elements = format!(
        "y = 0.3 + (1:16) / 100;\nf = zeros(1, 16);\nfor t = 1:200\n{rates}y = y + 0.002 * f;\nend\nfprintf('%g', y(1));"
    );
    for body in [scalars, elements] {
        let (one, all) = (cycles(&body, 1), cycles(&body, 16));
        assert!(7 * all < one, "{one} cycles on one tile and {all} on 16:\n{body}");
    }
}

#[test]
fn splitting_an_array_into_scalars_keeps_its_copies_and_other_subscripts_right() {
    let [rates, _] = kinetics(&|name, at| format!("{name}({at})"));
    for step in [
        "y = y + f / 9;",
        "old = y;\ny = y + f / 9;\ny(3) = old(4);",
        "old = y;\ny = f;\nf = old;",
        "y = y + f / 9;\ny(t) = 0.5;",
        "if t > 2\ny = y(end:-1:1) + f / 9;\nend",
    ] {
        let start = "y = 0.3 + (1:16) / 100;\nfirst = y;\nf = zeros(1, 16);";
        optimised(&format!("{start}\nfor t = 1:5\n{rates}{step}\nend\nfprintf('%.17g ', y, f, first);"), for_a_tile());
        optimised(
            &format!("{start}\nfor t = 1:5\n{rates}{step}\nend\nfprintf('%.17g ', y(1), y(3), f(2));"),
            for_a_tile(),
        );
    }
}

#[test]
fn searches_triangles_narrow_matrices_and_walks_back_gain_from_tiles() {
    for body in [
        "x = mod((1:20000) * 37, 1009);\n[best, at] = max(x);\nfprintf('%d %d', best, at);",
        "s = 0;\nfor i = 1:200\nfor j = i + 1:200\ns = s + sqrt(i + j);\nend\nend\nfprintf('%g', s);",
        "A = zeros(900, 5);\nfor j = 1:5\nfor i = 1:900\nA(i, j) = sin(i * j);\nend\nend\nfprintf('%g', sum(A(:)));",
        "T = mod((1:200)' * (1:200) + 7, 9);\nk = 40000; steps = 0;\nwhile k > 999\nk = k - 990 - T(k);\nsteps = steps + 1;\nend\nfprintf('%d', steps);",
    ] {
        let [one, sixteen] = [1, 16].map(|tiles| cycles(body, tiles));
        assert!(one > 10 * sixteen, "{one} cycles on one tile, and {sixteen} on 16:\n{body}");
    }
}

#[test]
fn a_convolution_takes_under_five_cycles_for_a_product_and_spreads() {
    for taps in ["25", "23 + numel(sprintf('%d', 10))"] {
        let body = |work: &str| format!("x = (1:3000) / 7; b = (1:{taps}) / 3; y = {work}; fprintf('%g', sum(y));");
        let alone = cycles(&body("x + sum(b)"), 1);
        for work in ["filter(b, 1, x)", "conv(x, b)", "conv2(x, b, 'same')"] {
            let [one, sixteen] = [1, 16].map(|tiles| cycles(&body(work), tiles));
            assert!(one - alone < 5 * 25 * 3000 && 7 * sixteen < one, "{work} with {taps}: {alone} {one} {sixteen}");
        }
    }
}
