//! Writes random models that use the whole language.

use fastrand::Rng;

pub struct Writer {
    random: Rng,
    /// Whether the model must never meet a run-time error.
    is_safe: bool,
    least: i64,
    /// The variables in scope that are integers of the type `R`, and ids of the type `S`.
    numbers: Vec<String>,
    ids: Vec<String>,
    /// Whether the functions have been declared.
    may_call: bool,
}

pub fn model(seed: u64, is_safe: bool) -> String {
    let mut random = Rng::with_seed(seed);
    let least = random.i64(-2..=2);
    let pad = random.u32(2..60);
    let wide = if is_safe { 2 } else { random.u32(2..60) };
    let mut writer = Writer { random, is_safe, least, numbers: Vec::new(), ids: Vec::new(), may_call: false };
    let functions = writer.functions();
    let rules: String = (0..4).map(|_| writer.rule()).collect();
    let risks: String = (0..if is_safe { 0 } else { 6 }).map(|_| format!("rule {} end;\n", writer.risk())).collect();
    format!(
        "type R: {least}..{least} + 2; S: scalarset(3); E: enum {{ A, B }}; U: union {{ E, S }};
          Item: record n: R; b: boolean; u: U; w: 0..1 << {wide} end;
        var pad: 0..1 << {pad}; x, y: R; u: U; s: S; e: E; row: array [R] of Item; own: array [S] of Item;
          link: array [U] of S; bag: multiset [2] of Item;
        {functions}
        ruleset first: S do startstate
          pad := 1; clear x; clear y; u := B; s := first; e := A; clear row; clear own;
          for k: U do link[k] := first end;
        end end;
        {rules}{risks}
        invariant {};",
        writer.condition(2)
    )
}

impl Writer {
    fn pick(&mut self, options: &[&str]) -> String {
        options[self.random.usize(..options.len())].into()
    }

    fn binding<T>(&mut self, is_id: bool, write: impl FnOnce(&mut Self, &str) -> T) -> T {
        let name = format!("v{}", self.numbers.len() + self.ids.len());
        (if is_id { &mut self.ids } else { &mut self.numbers }).push(name.clone());
        let written = write(self, &name);
        (if is_id { &mut self.ids } else { &mut self.numbers }).pop();
        written
    }

    fn functions(&mut self) -> String {
        let pure = self.binding(false, |this, n| {
            let stop = this.condition(1);
            let least = this.least;
            let rest = this.in_range(&format!("f({n} - 1) + 1"));
            format!("function f({n}: R): R; begin if {n} = {least} | {stop} then return {n} end; return {rest} end;")
        });
        let compound = self.binding(true, |this, id| {
            format!("function g({id}: S): Item; var t: Item; begin t := {}; t.u := {id}; return t end;", this.item(1))
        });
        let procedure = self.binding(false, |this, n| {
            format!("procedure p(var r: Item; {n}: R); begin {} r.n := {n}; r.b := !r.b end;", this.statement(1))
        });
        self.may_call = true;
        [pure, compound, procedure].join("\n")
    }

    fn rule(&mut self) -> String {
        // A model that is searched to its end takes only a few steps.
        let (room, tick) = if self.is_safe { ("pad < 4", "pad := pad + 1;") } else { ("true", "") };
        let rule = |this: &mut Self| {
            format!("rule {room} & {} ==> {tick} {} {} end", this.condition(1), this.statement(2), this.statement(2))
        };
        match self.random.u8(..4) {
            0 => format!("{};\n", rule(self)),
            1 => self.binding(false, |this, n| format!("ruleset {n}: R do {} end;\n", rule(this))),
            2 => self.binding(true, |this, id| format!("ruleset {id}: S do {} end;\n", rule(this))),
            _ => {
                let item = self.item(1);
                format!("choose i: bag do rule {room} ==> {tick} {item} := bag[i]; multisetremove(i, bag) end end;\n")
            }
        }
    }

    fn in_range(&mut self, number: &str) -> String {
        let is_wild = !self.is_safe && self.random.u8(..8) == 0;
        if is_wild { number.into() } else { format!("(({number}) % 3 + 3) % 3 + {}", self.least) }
    }

    fn index(&mut self, depth: u32) -> String {
        match self.random.usize(..self.numbers.len() + 3) {
            0 if depth > 0 => {
                let number = self.number(depth - 1);
                self.in_range(&number)
            }
            0 | 1 => self.pick(&["x", "y"]),
            2 => format!("({})", self.least + self.random.i64(0..3)),
            bound => self.numbers[bound - 3].clone(),
        }
    }

    fn id(&mut self, depth: u32) -> String {
        match self.random.usize(..2 * self.ids.len() + 2) {
            0 if depth > 0 => format!("link[{}]", self.union(depth - 1)),
            0 | 1 => "s".into(),
            bound => self.ids[bound / 2 - 1].clone(),
        }
    }

    fn union(&mut self, depth: u32) -> String {
        match self.random.u8(..3) {
            0 => self.id(depth),
            1 => format!("{}.u", self.item(depth)),
            _ => self.pick(&["u", "e", "A", "B"]),
        }
    }

    fn item(&mut self, depth: u32) -> String {
        if self.random.bool() { format!("row[{}]", self.index(depth)) } else { format!("own[{}]", self.id(depth)) }
    }

    fn number(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 3 } else { 8 }) {
            0 if !self.is_safe => self.pick(&["0", "1", "(-1)", "7", "64", "(-9223372036854775807 - 1)", "(1 << 62)"]),
            0 | 1 => self.index(0),
            2 => format!("{}.{}", self.item(depth.saturating_sub(1)), self.pick(&["n", "w"])),
            3 if self.may_call => format!("f({})", self.index(depth - 1)),
            4 => format!("({} ? {} : {})", self.condition(depth - 1), self.number(depth - 1), self.number(depth - 1)),
            5 => format!("multisetcount(j: bag, bag[j].b | bag[j].u = {})", self.union(0)),
            _ => {
                let operators = ["+", "-", "*", "&", "|", "^", "/", "%", "<<", ">>"];
                let operator = self.pick(&operators[..if self.is_safe { 6 } else { 10 }]);
                format!("({} {operator} {})", self.number(depth - 1), self.number(depth - 1))
            }
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        let text = match self.random.u8(..if depth == 0 { 5 } else { 9 }) {
            0 => format!("{}.b", self.item(inner)),
            1 => format!("{} {} {}", self.number(depth), self.pick(&["<", "<=", "=", "!=", ">=", ">"]), self.number(0)),
            2 => format!("{}.u {} {}", self.item(inner), self.pick(&["=", "!="]), self.union(inner)),
            3 => format!("ismember({}.u, {})", self.item(inner), self.pick(&["S", "E"])),
            4 => format!("{} = {} | isundefined(y)", self.item(inner), self.item(inner)),
            5 => format!("!{}", self.condition(inner)),
            6 => {
                let is_id = self.random.bool();
                let start = self.pick(&["forall", "exists"]);
                let ty = if is_id { "S" } else { "R" };
                self.binding(is_id, |this, name| format!("{start} {name}: {ty} do {} end", this.condition(inner)))
            }
            _ => format!("{} {} {}", self.condition(inner), self.pick(&["&", "|", "->"]), self.condition(inner)),
        };
        format!("({text})")
    }

    fn statement(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        let text = match self.random.u8(..if depth == 0 { 8 } else { 16 }) {
            0 => format!("{} := {}", self.pick(&["x", "y"]), self.index(2)),
            1 => format!("{}.b := {}", self.item(1), self.condition(1)),
            2 => format!("{}.u := {}", self.item(1), self.union(1)),
            3 => format!("link[{}] := {}", self.union(0), self.id(1)),
            4 if self.may_call => format!("{} := g({})", self.item(1), self.id(1)),
            5 if self.may_call => format!("p({}, {})", self.item(1), self.index(1)),
            4..=6 => format!("if multisetcount(j: bag, true) < 2 then multisetadd({}, bag) end", self.item(1)),
            7 if self.is_safe => format!("s := {}", self.id(1)),
            7 => self.risk(),
            8 => format!("if {} then {} else {} end", self.condition(1), self.statement(inner), self.statement(inner)),
            9 => format!("switch u case A: {} case B, e: return else {} end", self.statement(0), self.statement(inner)),
            10 => self.binding(false, |this, n| {
                let body = this.statement(inner);
                format!("for {n} := {} to {} by -1 do {body} end", this.pick(&["x", "y"]), this.least)
            }),
            11 => format!("alias a: {} do {} a.n := {} end", self.item(1), self.statement(inner), self.index(1)),
            12 => format!("multisetremovepred(j: bag, bag[j].n = {})", self.index(1)),
            13 => format!("while x > {} do x := x - 1 end", self.least),
            _ => self.binding(true, |this, id| format!("for {id}: S do {} end", this.statement(inner))),
        };
        text + ";"
    }

    /// A statement that may well fail.
    fn risk(&mut self) -> String {
        match self.random.u8(..7) {
            0 => format!("undefine {}{}", self.item(1), self.pick(&["", ".n", ".u"])),
            1 => format!("{} {}", self.pick(&["assert", "assume", "cover"]), self.condition(1)),
            2 => format!("multisetadd({}, bag)", self.item(1)),
            3 => format!("{} := {}.u", self.pick(&["s", "e", "u"]), self.item(1)),
            4 => {
                let operator = self.pick(&["+", "-", "*", "/", "%"]);
                format!("{}.b := {} {operator} {} > 0", self.item(0), self.number(0), self.number(0))
            }
            _ => format!("{}.w := {}", self.item(1), self.number(2)),
        }
    }
}
