//! Sizes and strides that are known only at run time: their loops are as plain and as parallel as those of literals.

use lower::Options;
use scode::{Binary, Expr, Program, StmtKind};

use crate::chain::{interpreted, lowered, scode};

/// `body` as a function of the argument `n`, for the 32-bit chip.
fn compiled(body: &str, sample: &str, optimise: bool) -> Program {
    let (text, options) = (format!("function f(n)\n%#matile args {sample}\n{body}\nend\n"), Options::default());
    let source = lowered(&[("f.m", &text)], &options).unwrap_or_else(|refusal| panic!("{}\n{text}", refusal.message));
    scode(&source.program, &options, optimise)
}

/// The optimised program, which with its parallel loops run backwards prints or stops as the plain one does.
fn checked(body: &str, sample: &str) -> Program {
    let program = compiled(body, sample, true);
    assert_eq!(interpreted(&program, true), interpreted(&compiled(body, sample, false), false), "{body}");
    program
}

fn count(program: &Program, test: impl Fn(&StmtKind) -> bool) -> usize {
    let mut count = 0;
    for function in &program.functions {
        scode::walk(&function.body, &mut |stmt| count += usize::from(test(&stmt.kind)));
    }
    count
}

fn serial_loops(program: &Program) -> usize {
    count(program, |kind| matches!(kind, StmtKind::For(counted) if counted.parallel.is_none()))
}

fn arrays(program: &Program) -> usize {
    let tables = program.tables.iter().filter(|table| table.words > 1).count();
    tables + count(program, |kind| matches!(kind, StmtKind::Allocate { .. }))
}

fn is_checked(kind: &StmtKind) -> bool {
    use Binary::*;
    matches!(kind, StmtKind::Check { .. } | StmtKind::Assign(_, Expr::Binary(CheckedAdd | CheckedSub | CheckedMul, ..)))
}

fn has_check_in_a_loop(program: &Program) -> bool {
    count(program, |kind| matches!(kind, StmtKind::For(it) if it.body.iter().any(|stmt| is_checked(&stmt.kind)))) > 0
}

#[test]
fn loops_up_to_a_size_that_is_an_argument_neither_grow_nor_check() {
    let body = "A = zeros(n);\nfor j = 1:n\nfor i = 1:n\nA(i, j) = mod(i * j + 3 * i, n) / 2;\nend\nend\nfprintf('%g', sum(A(:)));";
    let program = checked(body, "9");
    assert!(program.functions.len() == 1 && serial_loops(&program) == 0 && !has_check_in_a_loop(&program), "{program}");
}

#[test]
fn an_argument_need_not_be_whole_or_above_1_to_end_a_range() {
    for (sample, printed) in [("3", "6 9"), ("2.5", "3 6.25"), ("1", "1 1"), ("-2", "0 4"), ("1e5", "6 1e+10")] {
        let body = "s = 0;\nfor k = 1:n\ns = s + k * (k < 4);\nend\nfprintf('%g %g', s, n * n);";
        assert_eq!(interpreted(&checked(body, sample), false).unwrap(), printed);
    }
}

#[test]
fn a_size_whose_cube_is_past_the_word_stays_a_float() {
    let body = "x = ones(1, n);\nfprintf('%g %g', sum(x), n ^ 3);";
    assert_eq!(interpreted(&checked(body, "2000"), false).unwrap(), "2000 8e+09");
}

#[test]
fn an_array_is_updated_in_place_from_slices_of_one_length() {
    let body = "u = ones(n) / 3; v = u / 2;\nfor t = 1:7\nu(2:end, :) = u(2:end, :) + v(1:end - 1, :);\n\
                v(:, 2:end - 1) = v(:, 2:end - 1) - u(:, 3:end) .* u(:, 1:end - 2) / 64;\nend\nfprintf('%.3f', v(2, 2));";
    assert_eq!(arrays(&checked(body, "6")), 2);
}

#[test]
fn an_array_whose_size_changes_on_one_path_keeps_its_own_size() {
    let body =
        "u = ones(1, n); v = u;\nfor t = 1:5\nif t == 3\nu = u(2:end);\nend\nv = u + 1;\nend\nfprintf('%d ', v);";
    assert_eq!(interpreted(&checked(body, "4"), false).unwrap(), "2 2 2 ");
}

#[test]
fn iterations_a_stride_apart_are_parallel_just_if_they_keep_within_it() {
    for (step, inner, is_parallel) in [
        ("2 * s", "x(i + s) = x(i) / 2; x(i) = x(i) + x(i + s);", true),
        ("s", "x(i + s) = x(i) / 2; x(i) = x(i) + x(i + s);", false),
        ("2 * s", "for k = i:i + s - 1, x(k + s) = x(k) / 2; end", true),
        ("2 * s", "for k = i:i + s, x(k + s) = x(k) / 2; end", false),
        ("s", "for k = i:min(i + s - 1, n), x(k) = x(k) + i; end", true),
        ("s", "for k = i:min(i + s, n), x(k) = x(k) / 2 + i; end", false),
        ("s", "for k = i:max(i + s - 1, n), x(k) = x(k) / 2 + i; end", false),
    ] {
        let body = format!(
            "x = (1:4 * n) / 8; s = 1;\nwhile s < n\nfor i = 1:{step}:n\n{inner}\nend\ns = 2 * s;\nend\nfprintf('%g ', x);"
        );
        let mut is_marked = false;
        for function in &checked(&body, "13").functions {
            scode::walk(&function.body, &mut |stmt| {
                let StmtKind::Loop(level) = &stmt.kind else { return };
                let mut blocks = vec![level];
                while let Some(block) = blocks.pop() {
                    for inner in block {
                        match &inner.kind {
                            StmtKind::For(counted) => is_marked |= counted.parallel.is_some(),
                            _ => blocks.extend(inner.blocks()),
                        }
                    }
                }
            });
        }
        assert_eq!(is_marked, is_parallel, "{step}: {inner}");
    }
}

#[test]
fn a_nest_that_might_grow_its_array_still_does() {
    let body = "x = zeros(1, 8);\nfor i = 1:n:8\nfor k = i:i + n - 1\nx(k) = i;\nend\nend\nfprintf('%d', x);";
    for (sample, printed) in [("4", "11115555"), ("3", "111444777")] {
        assert_eq!(interpreted(&checked(body, sample), true).unwrap(), printed);
    }
}

#[test]
fn an_offset_that_is_a_float_is_an_integer_where_it_is_whole() {
    let body = "y = zeros(1, n); h = n / 2;\nfor i = 1:h\ny(i) = i; y(h + i) = -i;\nend\nfprintf('%d', y);";
    let program = checked(body, "6");
    let stores_twice =
        |it: &scode::For| it.body.iter().filter(|it| matches!(it.kind, StmtKind::Store(..))).count() == 2;
    assert_eq!(
        count(&program, |kind| matches!(kind, StmtKind::For(it) if it.parallel.is_some() && stores_twice(it))),
        1
    );
    assert!(interpreted(&compiled(body, "7", true), false).unwrap_err().contains("not a whole number"));
}

#[test]
fn a_product_that_moves_steadily_is_checked_before_its_loop() {
    let body = "s = 0;\nfor k = 1:n\ns = max(s, mod(k * 100000 + 7, 13));\nend\nfprintf('%d', s);";
    let program = checked(body, "21474");
    assert!(!has_check_in_a_loop(&program) && interpreted(&program, false).is_ok(), "{program}");
    assert!(interpreted(&checked(body, "21475"), false).unwrap_err().contains("integer"));
}

#[test]
fn outer_differences_and_what_one_pass_reads_twice_are_not_stored() {
    let body =
        "x = (1:n)' / 8;\nd = x' - x;\nr = d .^ 2 + 1;\nw = r .* sqrt(r);\nfprintf('%.2f', sum(sum(w .* d + w)));";
    let program = checked(body, "6");
    let is_square = |kind: &StmtKind| matches!(kind, StmtKind::Assign(_, Expr::Binary(Binary::Mul, scode::Operand::Var(rows), columns)) if *columns == (*rows).into() && program.functions[0].type_of(*columns) == scode::Type::Int);
    assert_eq!(count(&program, is_square), 0, "{program}");
}

#[test]
fn a_filter_with_no_feedback_and_a_convolution_have_no_recurrence() {
    for call in ["filter(ones(1, 20) / 4, 1, x)", "conv(x, [1 2 1], 'valid')"] {
        let program = checked(&format!("x = (1:n) / 2;\nfprintf('%g', sum({call}));"), "40");
        assert_eq!(serial_loops(&program), 0, "{program}");
    }
}

#[test]
fn a_sort_in_pieces_is_stable() {
    let body = "[y, p] = sort(mod((1:n) * 37, 11));\nfprintf('%d %d', all(diff(y * n + p) > 0), sum(p));";
    assert_eq!(interpreted(&checked(body, "1000"), true).unwrap(), "1 500500");
}

/// Whether some parallel loop stores to memory inside a loop of its own.
fn has_parallel_nest(program: &Program) -> bool {
    let is_nest = |outer: &scode::For| {
        let mut is_nest = false;
        scode::walk(&outer.body, &mut |stmt| {
            let StmtKind::For(inner) = &stmt.kind else { return };
            is_nest |= inner.body.iter().any(|it| matches!(it.kind, StmtKind::Store(..)));
        });
        is_nest
    };
    count(program, |kind| matches!(kind, StmtKind::For(outer) if outer.parallel.is_some() && is_nest(outer))) > 0
}

#[test]
fn frames_whose_length_is_an_argument_are_parallel_and_may_still_grow() {
    for (length, printed) in [("3 * n", "9 18"), ("2 * n + 1", "9 18"), ("4 * n", "12 18")] {
        for subscript in ["(f - 1) * n + 1:f * n", "(f - 1) * n + (1:n)", "(3 - f) * n + (n:-1:1)"] {
            let body = format!(
                "y = zeros(1, {length});\nfor f = 1:max(n, 3)\ny({subscript}) = f;\nend\nfprintf('%d %d', numel(y), sum(y));"
            );
            let program = checked(&body, "3");
            assert_eq!(interpreted(&program, true).unwrap(), printed, "{body}");
            assert!(has_parallel_nest(&program) || length.ends_with("+ 1"), "{program}");
        }
    }
}

#[test]
fn butterflies_half_a_step_apart_are_parallel() {
    for levels in ["m = 1;\nwhile m < n\nm = 2 * m;", "for stage = 1:log2(n)\nm = 2 ^ stage;"] {
        let body = format!(
            "x = (1:n) / 4;\n{levels}\nh = m / 2;\nfor k = 0:m:n - 1\nfor j = 1:h\na = x(k + j); b = x(k + j + h);\n\
             x(k + j) = a + b; x(k + j + h) = a - b;\nend\nend\nend\nfprintf('%g ', x);"
        );
        assert!(has_parallel_nest(&checked(&body, "16")), "{body}");
    }
}

#[test]
fn a_shifted_range_is_a_slice() {
    let body = "y = (1:4 * n) / 2;\nk = n + 2 * (1:n) - 1;\ny(k) = y(k) + 8;\nfprintf('%g ', y(10 - (1:n)'));";
    let program = checked(body, "3");
    assert_eq!(interpreted(&program, true).unwrap(), "4.5 12 3.5 ");
    assert_eq!(arrays(&program), 1, "{program}");
    let past_the_word = checked("y = 1:9;\nfprintf('%d', y(46341 * numel(1:n) + (1:n)));", "46340");
    assert!(interpreted(&past_the_word, false).unwrap_err().contains("integer"));
}

#[test]
fn a_count_that_places_what_is_kept_steps_in_one_variable() {
    let by_loop = "y = zeros(1, n); k = 0;\nfor i = 1:n\nif x(i) > 2\nk = k + 1; y(k) = i;\nend\nend";
    for kept in ["y = find(x > 2);", by_loop] {
        let program = checked(&format!("x = mod(1:n, 5);\n{kept}\nfprintf('%d', sum(y));"), "30");
        let steps = |kind: &StmtKind| matches!(*kind, StmtKind::Assign(target, Expr::Binary(_, old, scode::Operand::Int(1))) if old == target.into());
        assert_eq!(count(&program, steps), 1, "{program}");
    }
}

#[test]
fn a_count_may_still_outgrow_its_array() {
    for (step, printed) in [
        ("k = k + 1;", "6"),
        ("k = k + 2;", "11"),
        ("k = k + 1; k = k + 1;", "11"),
        ("for j = 1:i, k = k + 1; end", "21"),
        ("k = k + i;", "21"),
    ] {
        let body = format!(
            "y = zeros(1, n); k = 1;\nfor i = 1:n\nif i > 1\n{step}\ny(k) = i;\nend\nend\nfprintf('%d', numel(y));"
        );
        assert_eq!(interpreted(&checked(&body, "6"), true).unwrap(), printed, "{step}");
    }
}
