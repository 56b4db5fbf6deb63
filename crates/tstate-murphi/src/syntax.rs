//! A model as it is written. Lists stay flat, so the depth of a tree is that of the nesting in the text.

use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

pub struct Expr<'a> {
    pub span: Span,
    pub kind: ExprKind<'a>,
}

pub enum ExprKind<'a> {
    Number(i64),
    Truth(bool),
    Undefined,
    Path(Name<'a>, Vec<Selector<'a>>),
    Call(Name<'a>, Vec<Expr<'a>>),
    Unary(&'static str, Box<Expr<'a>>),
    /// Operators that are applied from left to right.
    Chain(Box<Expr<'a>>, Vec<(&'static str, Expr<'a>)>),
    Conditional(Box<[Expr<'a>; 3]>),
    Quantified {
        all: bool,
        over: Vec<Quantifier<'a>>,
        body: Box<Expr<'a>>,
    },
    IsUndefined(Box<Expr<'a>>),
    IsMember(Box<Expr<'a>>, Box<TypeExpr<'a>>),
    Count(Box<Selection<'a>>),
}

pub enum Selector<'a> {
    Field(Name<'a>),
    Item(Expr<'a>),
}

/// The items of a multiset that meet a condition.
pub struct Selection<'a> {
    pub index: Name<'a>,
    pub multiset: Expr<'a>,
    pub condition: Expr<'a>,
}

pub struct Quantifier<'a> {
    pub name: Name<'a>,
    pub domain: Domain<'a>,
}

pub enum Domain<'a> {
    Type(TypeExpr<'a>),
    Steps { from: Expr<'a>, to: Expr<'a>, by: Option<Expr<'a>> },
}

pub struct TypeExpr<'a> {
    pub span: Span,
    pub kind: TypeKind<'a>,
}

pub enum TypeKind<'a> {
    Named(Name<'a>),
    Boolean,
    Range(Box<[Expr<'a>; 2]>),
    Enum(Vec<Name<'a>>),
    Scalarset(Box<Expr<'a>>),
    Union(Vec<TypeExpr<'a>>),
    Record(Vec<Typed<'a>>),
    Array(Box<[TypeExpr<'a>; 2]>),
    Multiset(Box<Expr<'a>>, Box<TypeExpr<'a>>),
}

/// As in `a, b: boolean`.
pub struct Typed<'a> {
    pub names: Vec<Name<'a>>,
    pub ty: TypeExpr<'a>,
}

/// Constants, or aliases.
pub struct Definition<'a> {
    pub names: Vec<Name<'a>>,
    pub value: Expr<'a>,
}

pub enum Declaration<'a> {
    Const(Definition<'a>),
    Type(Typed<'a>),
    Var(Typed<'a>),
}

pub struct Statement<'a> {
    /// Its first token.
    pub span: Span,
    pub kind: StatementKind<'a>,
}

pub enum StatementKind<'a> {
    Assign(Expr<'a>, Expr<'a>),
    If(Vec<(Expr<'a>, Vec<Statement<'a>>)>, Vec<Statement<'a>>),
    Switch(Expr<'a>, Vec<(Vec<Expr<'a>>, Vec<Statement<'a>>)>, Vec<Statement<'a>>),
    For(Vec<Quantifier<'a>>, Vec<Statement<'a>>),
    While(Expr<'a>, Vec<Statement<'a>>),
    Alias(Vec<Definition<'a>>, Vec<Statement<'a>>),
    Call(Name<'a>, Vec<Expr<'a>>),
    Clear(Expr<'a>),
    Undefine(Expr<'a>),
    Error(&'a str),
    Claim(Claim<'a>),
    Put(Option<Expr<'a>>),
    Return(Option<Expr<'a>>),
    Add { item: Expr<'a>, multiset: Expr<'a> },
    Remove { index: Expr<'a>, multiset: Expr<'a> },
    RemoveAll(Box<Selection<'a>>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ClaimKind {
    /// An invariant, or as a statement an assertion.
    Invariant,
    Assume,
    Cover,
    Liveness,
}

pub struct Claim<'a> {
    pub kind: ClaimKind,
    pub name: Option<&'a str>,
    pub condition: Expr<'a>,
}

pub struct Body<'a> {
    pub declarations: Vec<Declaration<'a>>,
    pub statements: Vec<Statement<'a>>,
}

/// A function, or without a result a procedure.
pub struct Function<'a> {
    pub name: Name<'a>,
    /// Each with whether it is `var`.
    pub parameters: Vec<(bool, Typed<'a>)>,
    pub result: Option<TypeExpr<'a>>,
    pub body: Body<'a>,
    pub is_recursive: bool,
}

pub struct Rule<'a> {
    pub span: Span,
    pub is_start: bool,
    pub priority: i64,
    pub name: Option<&'a str>,
    pub guard: Option<Expr<'a>>,
    pub body: Body<'a>,
}

/// What stands at the top of a model, or in a ruleset.
pub enum Item<'a> {
    Declaration(Declaration<'a>),
    Function(Function<'a>),
    Rule(Rule<'a>),
    Claim(Claim<'a>),
    Ruleset(Vec<Quantifier<'a>>, Vec<Item<'a>>),
    Alias(Vec<Definition<'a>>, Vec<Item<'a>>),
    Choose(Name<'a>, Expr<'a>, Vec<Item<'a>>),
}
