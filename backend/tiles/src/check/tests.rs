//! Each checker must refuse a program that has been damaged.

use raw::isa::Opcode;
use raw::{Grid, Hardware};

use crate::mcode::{self, Exit, Function, Instruction, Program, TileBlock};
use crate::tile_set::TileSet;
use crate::{Placement, placement, plan, registers, schedule, select};

const TWO_WORDS: &str = r#"precision single
object o0 "a"
object o1 "b"
table t0 o1 variable 2 (7 5)
entry f0
function f0 "main" () -> () {
  i0 = load o1 t0 0
  i1 = load o1 t0 4
  store o1 t0 0 i1
  push_int i0
  push_int i1
}
"#;

fn pair() -> Hardware {
    Hardware { grid: Grid::of(2).unwrap(), ..Hardware::chip() }
}

/// Scheduled so that tile 1 loads two words and tile 0 prints them.
fn scheduled() -> Program {
    let plan = plan::Plan { team: TileSet::all(pair().grid), ..plan::Plan::serial() };
    let mut policy = placement::policy(Placement::Even, 0);
    let mut program =
        select::select(&scode::parse(TWO_WORDS).unwrap(), &pair(), &plan, &Default::default(), &mut *policy);
    schedule::schedule(&mut program.functions[0], &plan, &pair(), &mut *policy, &|| Ok(())).unwrap();
    program
}

fn route_error(damage: impl FnOnce(&mut Function)) -> String {
    let function = &mut scheduled().functions[0];
    super::routes(function, pair().grid).unwrap();
    damage(function);
    super::routes(function, pair().grid).unwrap_err()
}

fn first_block(function: &mut Function, tile: usize) -> &mut TileBlock {
    &mut function.tiles[tile].blocks[0]
}

#[test]
fn a_missing_route_is_refused() {
    assert!(route_error(|function| _ = first_block(function, 0).routes.pop()).contains("waits for ever"));
}

#[test]
fn a_word_taken_for_another_is_refused() {
    let error = route_error(|function| {
        let mut receives = first_block(function, 0).instructions.iter_mut().filter(|each| each.is_receiver());
        receives.next().unwrap().receives = [None; 2];
    });
    assert!(error.contains("wrong value"), "{error}");
}

#[test]
fn a_word_awaited_on_the_other_network_is_refused() {
    let error = route_error(|function| {
        first_block(function, 0).routes[0].routes[0].1 = mcode::Network::Second;
    });
    assert!(error.contains("waits for ever"), "{error}");
}

#[test]
fn two_live_values_in_one_register_are_refused() {
    let function = &mut scheduled().functions[0];
    registers::allocate(function, TileSet::all(pair().grid), &pair(), &|| Ok(())).unwrap();
    super::registers(function, &pair()).unwrap();
    function.tiles[1].registers.values_mut().for_each(|register| *register = 5);
    assert!(super::registers(function, &pair()).unwrap_err().contains("one register at once"));
}

#[test]
fn the_verifier_refuses_broken_blocks() {
    let error = |damage: fn(&mut mcode::Block)| {
        let mut program = scheduled();
        mcode::verify(&program, &pair()).unwrap();
        damage(&mut program.functions[0].blocks[0]);
        mcode::verify(&program, &pair()).unwrap_err()
    };
    assert!(error(|block| block.exit = Exit::Jump(9)).contains("no block"));
    assert!(error(|block| block.team = TileSet::FIRST).contains("left out"));
    let with_literal = |block: &mut mcode::Block| {
        block.instructions.push(Instruction::new(mcode::Op::Raw(Opcode::Addu), None, &[3.into()]));
    };
    assert!(error(with_literal).contains("literal"));
}
