//! Generated kernels, with recurrences, private arrays and sizes known only at run time, must print on any tiles what the
//! interpreter prints. `SEEDS=0..10000` runs another batch. Every value is a small whole number, so any order of summing agrees.

use lower::Options;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use tiles::Placement;

use crate::chain;

/// `A` and `B` are m×n, and `u` and `v` are rows of n. `{X}` and `{Y}` are matrices, `{x}` and `{y}` rows, `{d}` a small
/// offset and `{k}` a small factor. `{i}` and `{j}` run over the inner rows and columns, and `{both}` opens the two.
const NESTS: &[&str] = &[
    "{both} {X}(i,j) = mod({X}(i{d},j{d}) + {k}*{X}(i{d},j{d}) + {Y}(i{d},j{d}), 17); end, end",
    "{both} {X}(i,j) = mod({X}(i-1,j) + {X}(i,j-1) + {k}*{X}(i{d},j) + {x}(j), 17); end, end",
    "{both} if {x}(j) > 4, {X}(i,j) = mod({X}(i-1,j-1) + 1, 17); else, {X}(i,j) = max({X}(i-1,j), {X}(i,j-1)); end, end, end",
    "{both} if {Y}(i,j) > 8, {X}(i,j) = {X}(i{d},j{d}); end, s = s + {X}(i,j); end, end",
    "{both} A(i,j) = mod(B(i{d},j{d}) * {k} + s, 17); end, end",
    "for i = {i}, c = {X}(i,1); for j = {j}, w = mod(c + {x}(j), 7); {x}(j) = mod(w + c, 11); c = w; end, {Y}(i,1) = c; end",
    "for i = 1:m, c = 0; for j = 1:n, c = c + {X}(i,j); end, {Y}(i,n) = mod(c, 17); end",
    "for i = 2:m, f = {X}(i,2); for j = {j}, {X}(i,j) = mod({X}(i,j) + f*{X}(1,j), 17); end, h(mod(i,5)+1) = f; end",
    "for k = 1:min(m,n)-1, for j = k+1:n, for i = k+1:m, {X}(i,j) = mod({X}(i,j) + {X}(i,k)*{X}(k,j), 17); end, end, end",
    "for j = 1:min(m,n), for i = j:m, {X}(i,j) = mod(i*j, 13); end, {X}(j,j) = {X}(j,j) + 1; end",
    "for j = {j}, t = {X}(:,j) + {k}; t = cumsum(t); {Y}(:,j) = mod(t, 17); end",
    "for j = {j}, {x}(j) = spin({X}(:,j), {k}); end",
    "for j = {j}, t = sort({X}(:,j)); s = s + t(2); end",
    "for j = {j}, {x}(j) = mod({x}(j{d}) + {k}*{y}(j{d}), 11); end",
    "c = s; for j = 1:n, c = c + {x}(j); {y}(j) = mod(c, 11); end, s = c;",
    "for k = 1:m*n, b = mod({X}(k), 5) + 1; h(b) = h(b) + {k}; end",
    "t = zeros(1, n); for j = 1:n, for k = 1:mod(j, 3), b = mod(j*k, n) + 1; t(b) = t(b) + {x}(j); end, end, {x} = mod(t, 11);",
    "for i = 1:m, f = u(mod(i*s, n + 1) + 1); for j = 1:n, {X}(i,j) = mod({X}(i,j) + f, 17); end, end",
    "for p = 1:2, for q = p+1:n, for i = 1:m, f = {X}(i,p); {X}(i,p) = mod(f + {X}(i,q), 17); {X}(i,q) = f; end, end, end",
    "for p = 1:2, for q = p+1:m, t = {X}(p,:); {X}(p,:) = mod({X}(q,:) + 1, 17); {X}(q,:) = t; end, end",
    "for j = 1:floor(n/2), f = {x}(j); {x}(j) = {x}(n+1-j); {x}(n+1-j) = f; end",
    "for j = 1:n, {x}(j) = mod({X}(mod({y}(j)*5, m*n) + 1), 11); end",
    "t = find({X} > {k}*5); s = s + mod(sum(mod(t, 7)), 9) + numel(t);",
    "t = {X}({Y} < {k}); h(1) = h(1) + sum(t(1:2:end));",
    "{X} = mod(cumsum({Y}, 2) + cumsum({Y}, 1), 17);",
    "{x} = mod(sum({X}, 1) + {y}, 11); {X}(:,1) = mod(sum({Y}, 2), 17);",
    "t = {X}; {X} = {Y}; {Y} = t;",
    "{X}(2:end-1,2:end-1) = mod({Y}(1:end-2,2:end-1) + {Y}(2:end-1,3:end), 17);",
    "{x} = {y}(end:-1:1); {X}(2,:) = {x};",
    "{X} = mod({Y} + {x}, 17); {X}(m,n-1) = {Y}(1,2); s = s + {X}(2,2);",
    "len = n; while len > 3, half = floor(len/2); t = {x}(1:2*half); for j = 1:half, {x}(j) = t(2*j); {x}(half+j) = t(2*j-1); end, len = half; end",
    "for j = 1:floor(n/2), v(2*j-1) = u(j); v(2*j) = u(n+1-j); end",
    "[t, k] = sort([A(:); B(:)]); s = s + sum(mod(t .* k, 7));",
    "for p = 1:5:n, for j = p:min(p+4, n), {x}(j) = mod({y}(p) + j, 11); end, end",
    "[c, k] = max({X}(:)); [d, q] = min({x}); s = s + c + k + d + q;",
    "c = {k}; p = 0; q = 0; {both} if {X}(i,j) > c, c = {X}(i,j); p = i; q = j; end, end, end, s = s + c + 3*p + 5*q;",
    "c = 9; p = 0; for j = {j}, if {x}(j) <= c, c = {x}(j); p = j; end, end, s = s + c + p;",
    "for j = 1:n, c = 0; for k = j+1:n, c = c + {x}(k) * {X}(2,j); end, h(mod(j,5)+1) = h(mod(j,5)+1) + c; end",
    "for j = 2:n, for i = 1:m, if {Y}(i,1) > 3, {X}(i,j) = mod(sum({X}(:,j-1)) + i, 17); end, end, end",
    "for j = 2:n, for i = 1:m, {X}(i,j) = mod(sum({X}(:,j-1)) * i, 17); end, end",
    "t = zeros(40, n); for j = 1:n, t(:,j) = mod((1:40)' * {x}(j), 19); end, k = 1; for r = 1:{k}*{k}*9, k = mod(k*7 + t(k), 40*n) + 1; end, s = s + k;",
    "for j = 1:n, s = s + {x}(j + ({X}(1,j) == 16 && j > n - 3) * 9); end",
];

fn program(seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let unknown = if random.random() { " + numel(sprintf('%d', 10)) - 2" } else { "" };
    let (m, n) = (random.random_range(4..20), [4, 9, 16, 33, 48, 70].choose(&mut random).unwrap());
    let mut text = format!(
        "function kernel()\nm = {m}{unknown}; n = {n}{unknown}; s = 0; h = zeros(1, 5);\n\
         A = mod((1:m)' * (1:n), 17); B = mod((1:m)' + 3 * (1:n), 13); u = mod(1:n, 11); v = mod(5 * (1:n), 7);\n"
    );
    let repeats = random.random_bool(0.5);
    text += if repeats { "for turn = 1:3\n" } else { "" };
    for _ in 0..random.random_range(1..5) {
        text += &filled(NESTS.choose(&mut random).unwrap(), &mut random);
        text += "\ns = mod(s, 101);\n";
    }
    text += if repeats { "end\n" } else { "" };
    text + "fprintf('%d ', s, h, u, v, A, B);\nend\n\n\
        function y = spin(x, k)\nz = [x; x(1:2)];\nfor r = 1:k\nz = z([2:end, 1]) + r;\nend\ny = mod(sum(z), 11);\nend\n"
}

fn filled(nest: &str, random: &mut ChaCha8Rng) -> String {
    let mut pick = |options: &[&'static str]| *options.choose(random).unwrap();
    let mut text = nest.replace("{both}", pick(&["for i = {i}, for j = {j},", "for j = {j}, for i = {i},"]));
    let places: [(&str, &[&str]); 6] = [
        ("{X}", &["A", "B"]),
        ("{Y}", &["A", "B"]),
        ("{x}", &["u", "v"]),
        ("{y}", &["u", "v"]),
        ("{i}", &["2:m-1", "2:m-1", "m-1:-1:2", "2:2:m-1"]),
        ("{j}", &["2:n-1", "2:n-1", "2:n-1", "n-1:-1:2", "2:3:n-1", "2:n-s-1"]),
    ];
    places.into_iter().for_each(|(place, options)| text = text.replace(place, pick(options)));
    for (place, options) in [("{d}", &["", "-1", "+1"]), ("{k}", &["1", "2", "3"])] {
        while text.contains(place) {
            text = text.replacen(place, pick(options), 1);
        }
    }
    text
}

/// Gives the text of the first tile.
fn checked(source: &str, seed: u64) -> Result<String, String> {
    let options = if seed.is_multiple_of(2) { Options::default() } else { chain::double() };
    let lowered = chain::lowered(&[("kernel.m", source)], &options).map_err(|refusal| refusal.message)?;
    let optimised = chain::scode(&lowered.program, &options, true);
    let expected = chain::interpreted(&chain::scode(&lowered.program, &options, false), false);
    let placement = if seed.is_multiple_of(5) { Placement::Heuristic } else { Placement::Random };
    let tiles = [16, 2, 4, 8, 16, 32, 4, 64, 16, 8, 1][seed as usize % 11];
    let compiled = chain::on_tiles(&optimised, tiles, tiles::Options { placement, seed, migration: None })?;
    let printed = chain::run(&compiled, Some(seed));
    (printed == expected).then(|| compiled.0.assembly[0].clone()).ok_or(format!("{printed:?}, not {expected:?}"))
}

#[test]
fn any_division_among_any_tiles_prints_what_the_interpreter_prints() {
    let result =
        |seed| checked(&program(seed), seed).map_err(|cause| format!("seed {seed}: {cause}\n{}", program(seed)));
    let results: Vec<_> = chain::seeds(0..60).into_par_iter().map(result).collect();
    let failures = Vec::from_iter(results.iter().filter_map(|result| result.clone().err()));
    assert!(failures.is_empty(), "{} kernels fail:\n{}", failures.len(), failures[..failures.len().min(4)].join("\n"));
    let chains = results.iter().flatten().filter(|text| text.contains(".rank")).count();
    assert!(4 * chains > results.len(), "only {chains} were chains");
}

#[test]
fn every_tile_sees_both_columns_that_a_loop_exchanges() {
    let source = "function kernel()\nA = mod((1:6)' * (1:9), 17);\nfor q = 2:9\n\
        for i = 1:6, f = A(i,1); A(i,1) = mod(f + A(i,q), 17); A(i,q) = f; end\nend\nfprintf('%d ', A);\nend\n";
    for seed in (3..40).step_by(5) {
        assert_eq!(checked(source, seed).err(), None, "seed {seed}");
    }
}
