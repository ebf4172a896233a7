//! MCODE's text form: each block as it was selected, and under it what each tile and switch runs.

use std::fmt::{self, Display, Formatter};

use super::*;

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "team {} entry f{}", self.team, self.entry.0)?;
        for (number, function) in self.functions.iter().enumerate() {
            writeln!(out, "function f{number} {:?}", function.name)?;
            (0..function.blocks.len()).try_for_each(|id| block(function, id, out))?;
        }
        Ok(())
    }
}

fn block(function: &Function, id: BlockId, out: &mut Formatter) -> fmt::Result {
    let block = &function.blocks[id];
    let is_spread = function.regions.iter().any(|region| (region.first..region.end).contains(&id));
    writeln!(out, "b{id}: {} on {}", if is_spread { "spread" } else { "scheduled" }, block.team)?;
    for instruction in &block.instructions {
        match instruction.place {
            Place::Any => writeln!(out, "  {instruction}"),
            Place::Each(tiles) => writeln!(out, "  {instruction} on {tiles}"),
            Place::Own(tiles) => writeln!(out, "  {instruction} own {tiles}"),
        }?;
    }
    for (tile, code) in block.team.iter().filter_map(|tile| Some((tile, function.tiles.get(tile.index())?))) {
        let own = &code.blocks[code.position(id)];
        for instruction in &own.instructions {
            let register = instruction.target.and_then(|target| code.registers.get(&target));
            writeln!(out, "    {tile}: {instruction}{}", register.map_or(String::new(), |at| format!(" in ${at}")))?;
        }
        own.routes.iter().try_for_each(|route| writeln!(out, "    switch {}: {route}", tile.0))?;
    }
    match block.exit {
        Exit::Next => Ok(()),
        Exit::Jump(target) => writeln!(out, "  jump b{target}"),
        Exit::Branch { target, .. } => writeln!(out, "  if taken b{target}"),
        Exit::Return => writeln!(out, "  return"),
    }
}

impl Display for Instruction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.target.iter().try_for_each(|target| write!(out, "v{} = ", target.0))?;
        match self.op {
            Op::Raw(opcode) | Op::Branch(opcode) => write!(out, "{opcode}"),
            Op::Check { branch, .. } => write!(out, "check {branch}"),
            other => write!(out, "{}", format!("{other:?}").to_lowercase()),
        }?;
        out.write_str(if self.sends { "!" } else { "" })?;
        let count = self.operands.iter().rposition(|&operand| operand != ZERO).map_or(0, |last| last + 1);
        for (position, operand) in self.operands[..count].iter().enumerate() {
            let port = if self.arrival(position).is_some() { "<-" } else { "" };
            match operand {
                Operand::Var(var) => write!(out, " {port}v{}", var.0),
                Operand::Int(value) => write!(out, " {value}"),
                Operand::Float(value) => write!(out, " {value:?}"),
                Operand::Table(table) => write!(out, " t{}", table.0),
            }?;
        }
        if self.immediate == 0 { Ok(()) } else { write!(out, " #{}", self.immediate) }
    }
}

/// As the assembler reads it.
impl Display for SwitchStep {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let routes: Vec<_> = self.routes.iter().map(|(route, network)| route.pairs(*network)).collect();
        write!(out, "route {}", routes.join(", "))
    }
}

/// Alone, and on the first network.
impl Display for Route {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "route {}", self.pairs(Network::First))
    }
}

impl Route {
    fn pairs(&self, network: Network) -> String {
        let name = |port: Port, processor: &str, side: char| match port {
            Port::Processor => processor.to_owned(),
            Port::Link(direction) => format!("$c{}{side}{}", direction.letter(), network.suffix()),
        };
        let (from, input) = (name(self.from, "$csto", 'i'), network.input());
        Vec::from_iter(self.to.iter().map(|&to| format!("{from}->{}", name(to, &input, 'o')))).join(", ")
    }
}

impl Network {
    /// The port at which a processor reads it.
    pub fn input(self) -> String {
        format!("$csti{}", self.suffix())
    }

    fn suffix(self) -> &'static str {
        if self == Network::First { "" } else { "2" }
    }
}
