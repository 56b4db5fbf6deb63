//! A robot on an endless grid: no search can finish, and yet an inductive invariant shows that it is safe.

use tstate::{Pack, Sink, Spec, System};

/// Starts at (0, 5), and steps north or south-east for ever.
#[derive(Clone, Copy, Debug, Default)]
pub struct Robot;

/// A point of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub struct Position {
    /// Eastwards.
    pub x: i32,
    /// Northwards.
    pub y: i32,
}

impl Position {
    /// Whether the point is outside the danger zone, which is x² + y² ≤ 9.
    pub fn is_safe(&self) -> bool {
        i128::from(self.x).pow(2) + i128::from(self.y).pow(2) > 9
    }

    /// The points whose coordinates are both from `-radius` to `radius`.
    pub fn square(radius: i32) -> impl Iterator<Item = Self> {
        (-radius..=radius).flat_map(move |x| (-radius..=radius).map(move |y| Self { x, y }))
    }
}

impl System for Robot {
    type State = Position;

    fn init(&self, out: &mut Sink<Position>) {
        out.push(Position { x: 0, y: 5 });
    }

    fn succ(&self, &Position { x, y }: &Position, out: &mut Sink<Position>) {
        out.step("north", Position { x, y: y + 1 });
        out.step("south_east", Position { x: x + 1, y: y - 1 });
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Position>) {
        spec.identity("robot")
            .no_assertions()
            .proposition("safe", Position::is_safe)
            .invariant("outside-the-zone", Position::is_safe)
            .invariant("on-the-diagonal", |at| at.x + at.y == 5)
            .reachable("visits-3-3", |at| (at.x, at.y) == (3, 3))
            .action("north")
            .action("south_east");
    }
}
