use raw::{Hardware, RunError, WordSize};

use crate::{error, output, print, run, tiles, try_run};

#[test]
fn each_result_arrives_after_its_latency() {
    let chip = tiles(1);
    let lee = Hardware { grid: chip.grid, ..Hardware::from_xml(crate::description::LEE).unwrap() };
    for (producer, consumer, on_chip, for_lee) in [
        ("addu $2, $3, $3", "move $4, $2", 1, 1),
        ("subu $2, $3, $3", "move $4, $2", 1, 1),
        ("lw $2, 0($0)", "move $4, $2", 3, 2),
        ("mullo $2, $3, $3", "move $4, $2", 2, 12),
        ("div $3, $3", "mflo $4", 42, 35),
        ("div $3, $3", "mfhi $4", 42, 35),
        ("add.s $2, $3, $3", "move $4, $2", 4, 2),
        ("sub.s $2, $3, $3", "move $4, $2", 4, 2),
        ("c.lt.s $2, $3, $3", "move $4, $2", 4, 2),
        ("mul.s $2, $3, $3", "move $4, $2", 4, 4),
        ("div.s $3, $3", "mffd $4", 10, 12),
    ] {
        for (hardware, latency) in [(&chip, on_chip), (&lee, for_lee)] {
            let report = run(hardware, &[&format!("li $3, 1; {producer}; {consumer}; halt")]);
            assert_eq!((report.per_tile[0].busy, report.per_tile[0].stalls.bypass), (4, latency - 1), "{producer}");
        }
    }
}

#[test]
fn only_the_dividers_are_unpipelined() {
    let resource =
        |text: &str| run(&tiles(1), &[&format!("li $3, 1; {text}; {text}; halt")]).per_tile[0].stalls.resource;
    assert_eq!([resource("div $3, $3"), resource("div.s $3, $3"), resource("mul.s $2, $3, $3")], [41, 9, 0]);
}

#[test]
fn a_wrong_guess_costs_three_cycles() {
    for (text, lost) in [
        ("li $2, 5; again: addiu $2, $2, -1; bne $2, $0, again; halt", 3),
        ("li $2, 5; again: addiu $2, $2, -1; bne- $2, $0, again; halt", 12),
        ("beq $0, $0, on; on: halt", 3),
        ("beq+ $0, $0, on; on: halt", 0),
        ("jal callee; halt; callee: jr $ra", 3),
    ] {
        assert_eq!(run(&tiles(1), &[text]).per_tile[0].stalls.mispredict, lost, "{text}");
    }
}

#[test]
fn natives_cost_their_stated_cycles() {
    for (text, cycles) in [
        ("__sqrt $2, $0", 30),
        ("__pow $2, $0, $0", 60),
        ("__allocate $2, $0", 40),
        ("__push_int $0", 20),
        ("__random $2", 20),
    ] {
        assert_eq!(run(&tiles(1), &[&format!("{text}; halt")]).cycles, cycles + 1, "{text}");
    }
}

#[test]
fn a_halted_tile_is_idle() {
    let report = run(&tiles(2), &["nop; nop; nop; halt"]);
    assert_eq!((report.cycles, report.per_tile[0].idle, report.per_tile[1].idle), (4, 0, 3));
}

#[test]
fn the_word_size_decides_where_integers_wrap_and_floats_round() {
    let square = format!("li $2, 65537; mullo $2, $2, $2; {}; halt", print("$2"));
    let sum = format!("li.s $2, 16777216; li.s $3, 1; add.s $2, $2, $3; trunc.w.s $2, $2; {}; halt", print("$2"));
    let wide = Hardware { word: WordSize::Bits64, ..tiles(1) };
    assert_eq!([output(&tiles(1), &[&square]), output(&wide, &[&square])], ["131073 ", "4295098369 "]);
    assert_eq!([output(&tiles(1), &[&sum]), output(&wide, &[&sum])], ["16777216 ", "16777217 "]);
}

#[test]
fn a_fault_keeps_earlier_output_and_names_its_origin() {
    let text = format!("li $2, 7; {}; .string \"{{0}} is too many\"; .origin 12; __fail $2, $0, 1", print("$2"));
    let fault = RunError::Fault { message: "7 is too many".into(), origin: 12 };
    assert_eq!(try_run(&tiles(1), &[&text]), ("7 ".into(), Err(fault)));
}

#[test]
fn the_lowest_tile_s_fault_is_reported_even_if_it_comes_later() {
    let late = ".string \"first\"; .string \"second\"; __sqrt $2, $0; __fail $0, $0, 0";
    assert_eq!(error(&tiles(2), &[late, "__fail $0, $0, 1"]), "first");
}

#[test]
fn misuse_names_the_tile_and_line() {
    for (text, message) in [
        ("nop; div $0, $0", "tile1.S:2: an integer is divided by zero"),
        ("lw $2, 0($0); lw $2, 2($0)", "tile1.S:2: the address 0x2 is not aligned to a word"),
        ("lw $2, -4($0)", "tile1.S:1: the address 0xfffffffc lies outside memory"),
        ("nop", "tile1.S:1: the processor ran past the end of its code"),
        ("__allocate $2, $0; __free $2; __free $2", "tile1.S:3: no allocated block starts at 0x400"),
    ] {
        assert_eq!(error(&tiles(2), &["halt", text]), message);
    }
}

#[test]
fn an_endless_loop_meets_the_cycle_limit() {
    assert_eq!(try_run(&tiles(1), &["j begin"]).1, Err(RunError::CycleLimit(1_000_000)));
}
