//! The text form in, a program out. The result is not verified.

use super::*;
use crate::budgets::MOST_VARIABLES;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

type Parsed<T> = Result<T, String>;

pub fn parse(text: &str) -> Result<Program, ParseError> {
    let mut parser = Parser { lines: text.lines(), line: 0, words: Vec::new(), function: Function::default() };
    parser.program().map_err(|message| ParseError { line: parser.line, message })
}

struct Parser<'a> {
    lines: std::str::Lines<'a>,
    line: usize,
    /// What is left of the line, last word first.
    words: Vec<String>,
    function: Function,
}

impl Parser<'_> {
    fn program(&mut self) -> Parsed<Program> {
        let mut program = Program::default();
        while self.next_line()? {
            match self.word()?.as_str() {
                "precision" => program.precision = self.named(PRECISION)?,
                "entry" => program.entry = FunctionId(self.id('f')?),
                "object" => {
                    self.expect(&format!("o{}", program.objects.len()))?;
                    program.add_object(&self.string()?);
                }
                "text" => {
                    self.expect(&format!("s{}", program.texts.len()))?;
                    program.texts.push(self.string()?);
                }
                "table" => {
                    self.expect(&format!("t{}", program.tables.len()))?;
                    let object = ObjectId(self.id('o')?);
                    let constant = self.named(&[(true, "constant"), (false, "variable")])?;
                    program.add_table(Table {
                        object,
                        constant,
                        words: self.number()?,
                        values: self.list(Self::operand)?,
                    });
                }
                "function" => {
                    self.expect(&format!("f{}", program.functions.len()))?;
                    self.function.name = self.string()?;
                    self.function.parameters = self.list(Self::var)?;
                    self.expect("->")?;
                    self.function.results = self.list(|parser| parser.named(TYPE))?;
                    self.function.body = self.block()?;
                    program.add_function(std::mem::take(&mut self.function));
                }
                other => return Err(format!("`{other}` starts no declaration")),
            }
        }
        Ok(program)
    }

    fn block(&mut self) -> Parsed<Block> {
        self.expect("{")?;
        let mut block = Block::new();
        while self.next_line()? {
            if self.eat("}") {
                return Ok(block);
            }
            let origin = self.words.first().and_then(|last| last.strip_prefix('@')?.parse().ok());
            if origin.is_some() {
                self.words.remove(0);
            }
            block.push(Stmt { kind: self.statement()?, origin: Origin(origin.unwrap_or(0)) });
        }
        Err("a block is not closed".into())
    }

    fn statement(&mut self) -> Parsed<StmtKind> {
        let mut targets = Vec::new();
        if self.words.iter().any(|word| word == "=") && !self.at("for") {
            while !self.eat("=") {
                targets.push(self.var()?);
            }
        }
        let target = targets.first().copied().ok_or("the statement assigns no variable");
        let word = self.word()?;
        Ok(match word.as_str() {
            "store" => StmtKind::Store(self.address()?, self.operand()?),
            "allocate" => {
                StmtKind::Allocate { target: target?, object: ObjectId(self.id('o')?), words: self.operand()? }
            }
            "free" => StmtKind::Free { object: ObjectId(self.id('o')?), pointer: self.operand()? },
            "check" => StmtKind::Check { holds: self.condition()?, message: TextId(self.id('s')?) },
            "call" => StmtKind::Call {
                function: FunctionId(self.id('f')?),
                arguments: self.list(Self::operand)?,
                results: targets,
            },
            "if" => {
                let (condition, then) = (self.condition()?, self.block()?);
                StmtKind::If { condition, then, otherwise: if self.eat("else") { self.block()? } else { Block::new() } }
            }
            "for" => StmtKind::For(self.counted()?),
            "loop" => StmtKind::Loop(self.block()?),
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            "return" => StmtKind::Return(self.list(Self::operand)?),
            "transfer" => StmtKind::Transfer { from: ObjectId(self.id('o')?), to: ObjectId(self.id('o')?) },
            _ => match Service::from_name(&word) {
                Some(service) => StmtKind::Service { service, argument: self.last_operand()?, result: target.ok() },
                None => StmtKind::Assign(target?, self.expr(word)?),
            },
        })
    }

    fn counted(&mut self) -> Parsed<For> {
        let trips = self.operand()?;
        let mut inductions = Vec::new();
        while self.eat("(") {
            let var = self.var()?;
            self.expect("=")?;
            let start = self.operand()?;
            self.expect("by")?;
            inductions.push(Induction { var, start, step: self.operand()? });
            self.expect(")")?;
        }
        let mut parallel = self.eat("parallel").then(Parallel::default);
        while let Some(parallel) = parallel.as_mut().filter(|_| self.eat("(")) {
            parallel.reductions.push(Reduction { operator: self.named(BINARY)?, var: self.var()? });
            self.expect(")")?;
        }
        let mut notes = Notes::default();
        if self.eat("placed") {
            let step = self.string()?;
            let (placing, names) = Placing::of(&step).ok_or_else(|| format!("`{step}` places no loop"))?;
            (notes.placing, notes.label) = (Some(placing), names[0].to_owned());
        }
        Ok(For { trips, inductions, parallel, body: self.block()?, notes })
    }

    fn expr(&mut self, word: String) -> Parsed<Expr> {
        Ok(if let Some(operator) = named_in(UNARY, &word) {
            Expr::Unary(operator, self.operand()?)
        } else if let Some(operator) = named_in(BINARY, &word) {
            Expr::Binary(operator, self.operand()?, self.operand()?)
        } else if let Some(compare) = named_in(COMPARE, &word) {
            Expr::Test(Condition::new(compare, self.operand()?, self.operand()?))
        } else if let Some(function) = Math::from_name(&word) {
            Expr::Math(function, self.operand()?, self.last_operand()?)
        } else if word == "select" {
            Expr::Select(self.condition()?, self.operand()?, self.operand()?)
        } else if word == "load" {
            Expr::Load(self.address()?)
        } else {
            self.words.push(word);
            Expr::Copy(self.operand()?)
        })
    }

    fn condition(&mut self) -> Parsed<Condition> {
        Ok(Condition::new(self.named(COMPARE)?, self.operand()?, self.operand()?))
    }

    fn address(&mut self) -> Parsed<Address> {
        let (object, base, offset) = (ObjectId(self.id('o')?), self.operand()?, self.number()?);
        Ok(Address {
            object,
            base,
            offset,
            subscripts: if self.eat("(") { self.subscripts()? } else { Subscripts::NONE },
        })
    }

    fn subscripts(&mut self) -> Parsed<Subscripts> {
        let (mut leading, mut at) = (Vec::new(), self.operand()?);
        while leading.len() + 1 < Subscripts::MOST && self.eat("of") {
            leading.push(Axis { at, size: self.operand()? });
            at = self.operand()?;
        }
        self.expect(")").map(|()| Subscripts::new(&leading, at))
    }

    fn last_operand(&mut self) -> Parsed<Option<Operand>> {
        (!self.words.is_empty()).then(|| self.operand()).transpose()
    }

    fn operand(&mut self) -> Parsed<Operand> {
        let word = self.word()?;
        if let Ok(literal) = word.parse().map(Operand::Int).or_else(|_| word.parse().map(Operand::Float)) {
            return Ok(literal);
        }
        let (id, name) = word.split_once('.').unwrap_or((&word, ""));
        let number = id.get(1..).and_then(|digits| digits.parse().ok()).filter(|&number| number < MOST_VARIABLES);
        let (ty, var) = match (id.chars().next(), number) {
            (Some('t'), Some(number)) => return Ok(Operand::Table(TableId(number))),
            (Some('i'), Some(number)) => (Type::Int, Var(number)),
            (Some('x'), Some(number)) => (Type::Float, Var(number)),
            _ => return Err(format!("`{word}` is not an operand")),
        };
        let variables = &mut self.function.variables;
        variables.resize(variables.len().max(var.index() + 1), Variable { ty: Type::Int, name: String::new() });
        variables[var.index()] = Variable { ty, name: name.to_owned() };
        Ok(var.into())
    }

    fn var(&mut self) -> Parsed<Var> {
        self.operand()?.as_var().ok_or_else(|| "expected a variable".into())
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        std::iter::from_fn(|| (!self.eat(")")).then(|| item(self))).collect()
    }

    fn id(&mut self, letter: char) -> Parsed<u32> {
        let word = self.word()?;
        word.strip_prefix(letter)
            .and_then(|digits| digits.parse().ok())
            .ok_or(format!("`{word}` is not like `{letter}0`"))
    }

    fn number<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        let word = self.word()?;
        word.parse().map_err(|_| format!("`{word}` is not a whole number"))
    }

    fn named<T: Copy>(&mut self, table: &[(T, &str)]) -> Parsed<T> {
        let word = self.word()?;
        named_in(table, &word).ok_or(format!("`{word}` is not a word like `{}`", table[0].1))
    }

    fn string(&mut self) -> Parsed<String> {
        self.word()?.strip_prefix('"').map(str::to_owned).ok_or_else(|| "expected quoted text".into())
    }

    fn word(&mut self) -> Parsed<String> {
        self.words.pop().ok_or_else(|| "the line ends early".into())
    }

    fn at(&self, word: &str) -> bool {
        self.words.last().is_some_and(|next| next == word)
    }

    fn eat(&mut self, word: &str) -> bool {
        self.at(word) && self.words.pop().is_some()
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.eat(word) { Ok(()) } else { Err(format!("expected `{word}`")) }
    }

    /// Moves to the next line that is not blank, and says whether there is one.
    fn next_line(&mut self) -> Parsed<bool> {
        if let Some(extra) = self.words.last() {
            return Err(format!("unexpected `{extra}`"));
        }
        while self.words.is_empty() {
            let Some(line) = self.lines.next() else { return Ok(false) };
            self.line += 1;
            self.words = split(line);
            self.words.reverse();
        }
        Ok(true)
    }
}

/// The words of a line. Quoted text becomes one word that keeps only its opening quote.
fn split(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = line.chars().peekable();
    while let Some(first) = rest.next() {
        let mut word = first.to_string();
        match first {
            '#' => break,
            ' ' | '\t' => continue,
            '(' | ')' => {}
            '"' => {
                while let Some(next) = rest.next().filter(|&next| next != '"') {
                    let unescape = |escaped| if escaped == 'n' { '\n' } else { escaped };
                    word.extend(if next == '\\' { rest.next().map(unescape) } else { Some(next) });
                }
            }
            _ => word.extend(std::iter::from_fn(|| rest.next_if(|next| !" \t()".contains(*next)))),
        }
        words.push(word);
    }
    words
}
