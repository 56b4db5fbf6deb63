//! A state graph as SVG. Rows of states alternate with rows of labels, and an arrow has a slot of its own in each row
//! that it crosses, so that it runs through no state and no label.

use tstate::Value;

use super::layout::{Layout, Slot};
use super::markup::{Markup, clipped, put, when};
use super::trace::is_zero;
use crate::report::text::brief;

/// The style sheet's monospace font at its size, in pixels.
const CHARACTER_WIDTH: f64 = 6.7;
const LINE_HEIGHT: f64 = 14.0;
const ROW_GAP: f64 = 26.0;
const LOOP_WIDTH: f64 = 26.0;
const ATTRACTOR_COLOURS: usize = 6;

const LINE_CHARACTERS: usize = 22;
const MOST_LINES: usize = 4;
const LABEL_CHARACTERS: usize = 18;
const TOOLTIP_CHARACTERS: usize = 1000;

pub struct Node {
    pub state: Value,
    pub level: usize,
    pub is_initial: bool,
    pub attractor: Option<usize>,
}

/// Every edge from one node to another.
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub actions: Vec<String>,
    pub is_traced: bool,
}

impl Arrow {
    fn label(&self) -> String {
        let first = self.actions.first().map(|action| clipped(action, LABEL_CHARACTERS)).unwrap_or_default();
        if self.actions.len() > 1 { format!("{first} +{}", self.actions.len() - 1) } else { first }
    }
}

/// The slot of a node has the node's index.
struct Picture {
    layout: Layout,
    /// Half the width of each node.
    radii: Vec<f64>,
    /// Half the height of every node.
    half_height: f64,
}

pub fn write(page: &mut Markup, nodes: &[Node], arrows: &[Arrow]) {
    let texts: Vec<_> = nodes.iter().map(|node| lines(&node.state)).collect();
    let radius = |lines: &Vec<String>| (lines.iter().map(|line| width(line)).fold(12.0, f64::max) / 2.0 + 8.0).ceil();
    let half_height = texts.iter().map(Vec::len).max().unwrap_or(1) as f64 * LINE_HEIGHT / 2.0 + 6.0;
    let mut picture = Picture { layout: Layout::default(), radii: texts.iter().map(radius).collect(), half_height };
    nodes.iter().zip(&picture.radii).for_each(|(node, r)| _ = picture.layout.add(2 * node.level, r + 8.0, r + 8.0));
    let routes: Vec<_> = arrows.iter().map(|arrow| picture.route(arrow)).collect();
    let width = picture.layout.arrange().ceil();
    let height = picture.layout.slots.iter().map(|slot| picture.y(slot)).fold(0.0, f64::max) + half_height + 8.0;

    put!(page, "<input type='checkbox' id='zoom'><label for='zoom'>Zoom to full size</label><div class='canvas'>");
    put!(
        page,
        "<svg width='{0}' height='{1}' viewBox='0 0 {0} {1}' role='img' aria-label='State graph'>",
        width,
        height
    );
    for head in ["head", "traced-head"] {
        put!(page, "<marker id='{}' viewBox='0 0 8 8' refX='7' refY='4' markerWidth='8' markerHeight='8' ", head);
        put!(page, "markerUnits='userSpaceOnUse' orient='auto'><path d='M0 0L8 4L0 8z'/></marker>");
    }
    arrows.iter().zip(&routes).for_each(|(arrow, route)| picture.write_arrow(page, arrow, route));
    for (index, (node, lines)) in nodes.iter().zip(&texts).enumerate() {
        let slot = &picture.layout.slots[index];
        let radius = picture.radii[index];
        let x = slot.x;
        let y = picture.y(slot);
        let colour = node.attractor.map(|it| format!(" a{}", it % ATTRACTOR_COLOURS)).unwrap_or_default();
        let place = node.attractor.map(|it| format!("\nin attractor {}", it + 1)).unwrap_or_default();
        put!(page, "<g class='node{}{}'>", when(node.is_initial, " initial"), colour);
        put!(page, "<title>{}{}</title>", clipped(brief(&node.state), TOOLTIP_CHARACTERS), place);
        put!(page, "<rect x='{}' y='{}' ", x - radius, y - half_height);
        put!(page, "width='{}' height='{}' rx='7'/>", 2.0 * radius, 2.0 * half_height);
        for (number, line) in lines.iter().enumerate() {
            let offset = (number as f64 - (lines.len() - 1) as f64 / 2.0) * LINE_HEIGHT;
            put!(page, "<text x='{}' y='{}'>{}</text>", x, y + offset, line);
        }
        put!(page, "</g>\n");
    }
    put!(page, "</svg></div>\n");
}

impl Picture {
    /// Makes room for `arrow`, and gives the slots between its ends. The first has the label on its right.
    fn route(&mut self, arrow: &Arrow) -> Vec<usize> {
        let layout = &mut self.layout;
        let label_width = width(&arrow.label());
        if arrow.from == arrow.to {
            layout.slots[arrow.from].right += LOOP_WIDTH + label_width;
            return Vec::new();
        }
        // Levels are distances, so no arrow goes down by more than one.
        let from = layout.slots[arrow.from].row;
        let to = layout.slots[arrow.to].row;
        let rows = if to < from { to + 1..from } else { from + 1..from + 2 };
        let slot = |row| layout.add(row, 6.0, 6.0);
        let route: Vec<_> = rows.rev().map(slot).collect();
        layout.slots[route[0]].right += label_width + 4.0;
        [&[arrow.from], &route[..], &[arrow.to]].concat().windows(2).for_each(|pair| layout.link(pair[0], pair[1]));
        route
    }

    fn y(&self, slot: &Slot) -> f64 {
        self.half_height + 8.0 + slot.row as f64 * (self.half_height + ROW_GAP + LINE_HEIGHT / 2.0)
    }

    /// Where an arrow meets `node` on the side of `towards`. Arrows fan out, so that their heads stay apart.
    fn port(&self, node: usize, towards: &Slot) -> (f64, f64) {
        let slot = &self.layout.slots[node];
        let reach = self.radii[node] - 5.0;
        let side = if towards.row > slot.row { self.half_height } else { -self.half_height };
        ((slot.x + reach * ((towards.x - slot.x) / (3.0 * reach)).tanh()).round(), self.y(slot) + side)
    }

    fn write_arrow(&self, page: &mut Markup, arrow: &Arrow, route: &[usize]) {
        let slots = &self.layout.slots;
        let from = &slots[arrow.from];
        let to = &slots[arrow.to];
        let is_back = to.row <= from.row && !route.is_empty();
        put!(page, "<g class='arrow{}{}'>", when(is_back, " back"), when(arrow.is_traced, " traced"));
        put!(page, "<title>{}</title><path d='", clipped(arrow.actions.join(", "), TOOLTIP_CHARACTERS));
        let (label_x, label_y) = match route {
            [] => {
                let x = from.x + self.radii[arrow.from];
                let y = self.y(from);
                put!(page, "M{} {}c30 -16 30 28 0 12", x, y - 6.0);
                (x + LOOP_WIDTH, y)
            }
            &[first, ..] => {
                let start = self.port(arrow.from, &slots[first]);
                let end = self.port(arrow.to, &slots[route[route.len() - 1]]);
                put!(page, "M{} {}", start.0, start.1);
                if from.row == to.row {
                    let x = slots[first].x;
                    let y = self.y(&slots[first]) - LINE_HEIGHT / 2.0;
                    put!(page, "Q{0} {1} {2} {1}Q{3} {1} {3} {4}", start.0, y, x, end.0, end.1);
                } else {
                    self.write_curves(page, start, route, end);
                }
                (slots[first].x + 4.0, self.y(&slots[first]))
            }
        };
        put!(page, "'/><text x='{}' y='{}'>{}</text></g>\n", label_x, label_y, arrow.label());
    }

    /// Goes straight through each row, and bends only between rows.
    fn write_curves(&self, page: &mut Markup, start: (f64, f64), route: &[usize], end: (f64, f64)) {
        let direction = (end.1 - start.1).signum();
        let crossing = |&index: &usize| {
            let slot = &self.layout.slots[index];
            let half = direction * if slot.row.is_multiple_of(2) { self.half_height } else { LINE_HEIGHT / 2.0 - 3.0 };
            (slot.x, self.y(slot) - half, self.y(slot) + half)
        };
        let (mut x, mut y) = start;
        for (next_x, entry, exit) in route.iter().map(crossing).chain([(end.0, end.1 - 5.0 * direction, end.1)]) {
            if next_x != x {
                put!(page, "C{0} {1} {2} {1} {2} {3}", x, ((y + entry) / 2.0).round(), next_x, entry);
            }
            put!(page, "V{}", exit);
            x = next_x;
            y = exit;
        }
    }
}

/// Outside ASCII, a character may take two columns.
fn width(text: &str) -> f64 {
    text.chars().map(|character| if character < '\u{2e80}' { 1.0 } else { 2.0 }).sum::<f64>() * CHARACTER_WIDTH
}

/// A state in a few short lines. A marking or a valuation lists only what is set.
fn lines(state: &Value) -> Vec<String> {
    let is_number = |(_, value): &(String, Value)| matches!(value, Value::Int(_) | Value::Bool(_));
    let parts: Vec<_> = match state {
        Value::Struct(fields) if fields.len() > 4 && fields.iter().all(is_number) => {
            let part = |(name, value): &(String, Value)| match value {
                Value::Int(1) | Value::Bool(true) => name.clone(),
                _ => format!("{name}: {value}"),
            };
            fields.iter().filter(|(_, value)| !is_zero(value)).map(part).collect()
        }
        Value::Struct(fields) if fields.len() > 1 => fields.iter().map(|(name, it)| format!("{name}: {it}")).collect(),
        _ => vec![brief(state)],
    };
    let mut lines: Vec<String> = Vec::new();
    for part in parts {
        match lines.last_mut() {
            Some(line) if line.len() + 2 + part.len() <= LINE_CHARACTERS => *line += &format!(", {part}"),
            _ => lines.push(clipped(part, LINE_CHARACTERS)),
        }
    }
    if lines.len() > MOST_LINES {
        lines.truncate(MOST_LINES);
        lines[MOST_LINES - 1] += " …";
    }
    if lines.is_empty() { vec!["∅".into()] } else { lines }
}
