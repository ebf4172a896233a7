use expect_test::{Expect, expect};
use proptest::prelude::*;

use super::*;

fn formatted(text: &str, dialect: Dialect, style: Style) -> String {
    let once = format(text, dialect, style).unwrap();
    assert_eq!(format(&once, dialect, style).unwrap(), once, "formatting again changed it");
    once
}

fn tidy(text: &str) -> String {
    formatted(text, Dialect::Matlab, Style::default())
}

fn check(text: &str, expected: Expect) {
    expected.assert_eq(&tidy(text));
}

#[test]
fn operators_and_commas_get_their_blanks() {
    check(
        "x=a+b*c ^ 2 ;\ny=f (x,-1,Name = 3)';\nif(~ x&&y>=1),z=@ (t)t.^2;end\nx(i+1,1 : n-1)=zeros(n+1);\nw=1. ^ 2;",
        expect![[r#"
            x = a + b * c^2;
            y = f(x, -1, Name=3)';
            if (~x && y >= 1), z = @(t) t.^2; end
            x(i+1, 1 : n-1) = zeros(n + 1);
            w = 1. ^ 2;
        "#]],
    );
}

#[test]
fn a_call_to_a_superclass_stays_in_one_piece() {
    assert_eq!(
        tidy("y=obj.run@pkg.Base (1,2);\nobj = obj @ Base();\n"),
        "y = obj.run@pkg.Base(1, 2);\nobj = obj@Base();\n"
    );
}

#[test]
fn blanks_keep_their_meaning_in_brackets_and_commands() {
    check(
        "v=[ a -b,a - b,a+b   f (1) a' 'b';c(1,2) ];\nhold   on\ndisp a+b ;\nc={@(x)x+1,2};\n!ls  -l \n",
        expect![[r#"
            v = [a -b, a - b, a+b f (1) a' 'b'; c(1, 2)];
            hold   on
            disp a+b ;
            c = {@(x)x+1, 2};
            !ls  -l 
        "#]],
    );
}

#[test]
fn blocks_are_indented_and_comments_go_with_their_code() {
    check(
        "function f(x)\n%F Help.\n  switch x\n  case 1\n    y=1; % one\n         % more\n  % the rest\n  otherwise\n\
         % inside\ntry\ny=2;\ncatch e\nend\nend\nend\n",
        expect![[r#"
            function f(x)
            %F Help.
                switch x
                    case 1
                        y = 1; % one
                               % more
                    % the rest
                    otherwise
                        % inside
                        try
                            y = 2;
                        catch e
                        end
                end
            end
        "#]],
    );
}

#[test]
fn a_file_keeps_its_habit_of_flush_function_bodies() {
    check(
        "function f\nif a\ng\nend\nfunction g\nb=1;\nend\nend\nfunction h\n  c=1;\nend\n",
        expect![[r#"
            function f
            if a
                g
            end
                function g
                    b = 1;
                end
            end
            function h
            c = 1;
            end
        "#]],
    );
}

#[test]
fn classes_keep_their_tables_of_declarations() {
    check(
        "classdef(Sealed)A<B&C\nproperties(Access=private)\nx    (1,1) double=1\nlong (:,1) char\nend\nmethods\n\
         function o=A(x)\no@B(x);\nend\nend\nend\n",
        expect![[r#"
            classdef (Sealed) A < B & C
                properties (Access = private)
                    x    (1,1) double = 1
                    long (:,1) char
                end
                methods
                    function o = A(x)
                        o@B(x);
                    end
                end
            end
        "#]],
    );
}

#[test]
fn what_was_lined_up_stays_so() {
    check(
        "if a\nA=[ 1  -2\n   10   3];\nB = {\n'a',   1\n'bcd', 2\n};\ny=g(1,...\n    2);\nlonger=h(1,...\n2);\n\
         a    = 1;   % x\nbcde = 2+3; % y\nc   = 4;\nend\n",
        expect![[r#"
            if a
                A = [ 1  -2
                     10   3];
                B = {
                    'a',   1
                    'bcd', 2
                };
                y = g(1, ...
                      2);
                longer = h(1, ...
                    2);
                a    = 1;     % x
                bcde = 2 + 3; % y
                c = 4;
            end
        "#]],
    );
}

#[test]
fn line_ends_block_comments_and_octave_tests_are_kept() {
    assert_eq!(
        tidy("if a \r\n%{\r\n x \r\n%}\r\n%!test\rb=1;\nend"),
        "if a\r\n%{\r\n x \r\n%}\r\n%!test\r    b = 1;\nend\r\n"
    );
    assert_eq!(tidy(""), "");
}

#[test]
fn tabs_indent_and_spaces_align() {
    let style = Style { width: 4, uses_tabs: true };
    assert_eq!(formatted("if a\nf(1,...\n  2)\nend\n", Dialect::Matlab, style), "if a\n\tf(1, ...\n\t  2)\nend\n");
}

#[test]
fn octave_keeps_its_spellings() {
    let text = "do\nx+=1; # up\ny++ ;\nuntil ! x\n";
    assert_eq!(formatted(text, Dialect::Octave, Style::default()), "do\n    x += 1; # up\n    y++;\nuntil !x\n");
}

#[test]
fn a_syntax_error_is_refused() {
    assert!(matches!(format("x=(1;\n", Dialect::Matlab, Style::default()), Err(Refusal::Syntax(_))));
}

#[test]
fn the_comparison_of_trees_sees_code_and_comments() {
    let same = |a, b| same_but_for_blanks(&parse(a, Dialect::Matlab).syntax(), &parse(b, Dialect::Matlab).syntax());
    assert!(same("x=[a - b];%c ", "x = [a-b]; %c"));
    assert!(!same("x = [a - b];", "x = [a -b];"));
    assert!(!same("x = 1; % a", "x = 1; % b"));
}

/// In these templates `_` stands for blanks, which may be none, and `#` for an operand or a block.
fn fill(templates: &'static [&'static str], part: BoxedStrategy<String>) -> impl Strategy<Value = String> {
    let blank = prop::sample::select(&["", "", " ", " ", "   ", "\t"][..]);
    (prop::sample::select(templates), prop::collection::vec(part, 3), prop::collection::vec(blank, 7)).prop_map(
        |(template, parts, blanks)| {
            let (mut parts, mut blanks) = (parts.iter().cycle(), blanks.iter().cycle());
            let piece = |c| match c {
                '#' => parts.next().unwrap().clone(),
                '_' => blanks.next().unwrap().to_string(),
                _ => c.to_string(),
            };
            template.chars().map(piece).collect()
        },
    )
}

fn program() -> impl Strategy<Value = String> {
    const ATOMS: &[&str] = &["a", "x", "1", "2.", "1e3", "'t é'", "\"s\"", "a'", "s.f", "@g"];
    const EXPRESSIONS: &[&str] = &[
        "#_+_#",
        "#_-_#",
        "#_.*_#",
        "#_^_#",
        "#_==_#",
        "#_&&_#",
        "#_:_#",
        "-_#",
        "~_#",
        "(_#_)",
        "f_(_#_,_#_)",
        "x(#)",
        "[_# _#_]",
        "[#_,_#_;_#]",
        "{_#_}",
        "[_#\n__#\n_]",
        "f(#,_...\n__#)",
        "#_+_... why\n__#",
        "@(t)_#",
    ];
    const STATEMENTS: &[&str] =
        &["_x_=_#_;_\n", "_long__=_#;_% c \n", "_[a,_b]_=_f(#)\r\n", "__% note\n", "_\n", "_hold _on_\n", "_disp(#),_"];
    const BLOCKS: &[&str] = &[
        "##",
        "###",
        "_if a\n#_else\n#_end\n",
        "_for i_=_1:3\n#_end_\n",
        "_switch a\n_case 1\n#_otherwise\n#_end\n",
        "_try\n#_catch e\n#_end\n",
    ];
    let atom = prop::sample::select(ATOMS).prop_map(str::to_owned);
    let expression = atom.prop_recursive(3, 12, 2, |inner| fill(EXPRESSIONS, inner));
    let block = fill(STATEMENTS, expression.boxed()).prop_recursive(3, 12, 2, |inner| fill(BLOCKS, inner));
    fill(&["##", "function f(x)\n##", "_function f\n#_end\n_function g\n#end"], block.boxed())
}

#[test]
fn formatting_keeps_the_tree_and_the_lines_and_is_idempotent() {
    let rng_seed = prop::test_runner::RngSeed::Fixed(1);
    let config =
        ProptestConfig { cases: 400, rng_seed, max_shrink_iters: 300, failure_persistence: None, ..Default::default() };
    let valid = std::cell::Cell::new(0);
    proptest!(config, |(text in program(), width in 2..5usize, uses_tabs: bool)| {
        let before = parse(&text, Dialect::Matlab);
        if before.errors.is_empty() {
            valid.set(valid.get() + 1);
            let after = formatted(&text, Dialect::Matlab, Style { width, uses_tabs });
            prop_assert!(same_but_for_blanks(&before.syntax(), &parse(&after, Dialect::Matlab).syntax()));
            prop_assert_eq!(after.trim_end().lines().count(), text.trim_end().lines().count());
            prop_assert_eq!(after.matches('\r').count() - usize::from(missing_final_break(&text) == "\r\n"), text.matches('\r').count());
        }
    });
    assert!(valid.get() > 200, "only {} programs were valid", valid.get());
}
