//! A state graph as SVG. It flows down the page if it is narrow. Otherwise it flows to the right, because text is wider
//! than it is tall, so that a full rank takes far less room as a column.

use std::collections::BTreeMap;

use tstate::Value;

use super::layout::{Layout, Link, Plan, Point};
use super::markup::{Markup, clipped, put, when, wrapped};
use super::state::is_zero;
use crate::report::text::brief;

/// In pixels. The first is that of the style sheet's monospace font.
const CHARACTER_WIDTH: f64 = 6.7;
const LINE_HEIGHT: f64 = 14.0;
const LOOP_REACH: f64 = 22.0;
const LANE: f64 = 2.5;
const LEAST_GAP: f64 = 22.0;
const PAGE_WIDTH: f64 = 1000.0;
const ATTRACTOR_COLOURS: usize = 6;

const LINE_CHARACTERS: usize = 30;
const MOST_LINES: usize = 8;
const LABEL_CHARACTERS: usize = 28;
const TOOLTIP_CHARACTERS: usize = 2000;

pub struct Node {
    pub state: Value,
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
    fn ends(&self) -> (usize, usize) {
        (self.from.min(self.to), self.from.max(self.to))
    }

    fn label(&self) -> String {
        let first = self.actions.first().map(|action| clipped(action, LABEL_CHARACTERS)).unwrap_or_default();
        if self.actions.len() > 1 { format!("{first} +{}", self.actions.len() - 1) } else { first }
    }
}

/// The axis along which arrows flow.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Down,
    Right,
}

impl Flow {
    fn size(self, width: f64, height: f64) -> Point {
        match self {
            Self::Down => Point { along: height, across: width },
            Self::Right => Point { along: width, across: height },
        }
    }

    /// As x and y.
    fn on_page(self, along: f64, across: f64) -> (f64, f64) {
        if self == Self::Down { (across.round(), along.round()) } else { (along.round(), across.round()) }
    }

    fn label_size(self, arrow: &Arrow) -> Point {
        self.size(width(&arrow.label()) + 8.0, LINE_HEIGHT + 1.0)
    }

    fn box_size(self, lines: &[String]) -> Point {
        let widest = lines.iter().map(|line| width(line)).fold(12.0, f64::max);
        self.size(widest + 16.0, lines.len() as f64 * LINE_HEIGHT + 12.0)
    }

    /// The room beside a node for its self-loop and that loop's label.
    fn loop_room(self, node: usize, arrows: &[Arrow]) -> f64 {
        let own = arrows.iter().find(|arrow| arrow.from == node && arrow.to == node);
        own.map_or(0.0, |arrow| LOOP_REACH + self.label_size(arrow).across)
    }

    fn plan(self, texts: &[Vec<String>], arrows: &[Arrow]) -> Plan {
        let room = |(node, lines): (usize, &Vec<String>)| self.box_size(lines).across + self.loop_room(node, arrows);
        // Two arrows between the same nodes share a link, which keeps them side by side.
        let mut breadths = BTreeMap::<_, f64>::new();
        for arrow in arrows.iter().filter(|arrow| arrow.from != arrow.to) {
            *breadths.entry(arrow.ends()).or_default() += self.label_size(arrow).across;
        }
        Plan {
            boxes: texts.iter().enumerate().map(room).collect(),
            links: breadths.into_iter().map(|((early, late), breadth)| Link { early, late, breadth }).collect(),
            box_length: texts.iter().map(|lines| self.box_size(lines).along).fold(0.0, f64::max),
            label_length: arrows.iter().map(|arrow| self.label_size(arrow).along).fold(0.0, f64::max),
            gap: LEAST_GAP,
        }
    }
}

pub struct Picture<'a> {
    nodes: &'a [Node],
    arrows: &'a [Arrow],
    texts: Vec<Vec<String>>,
    flow: Flow,
    plan: Plan,
    layout: Layout,
}

impl<'a> Picture<'a> {
    /// An arrow to an earlier node is drawn against the flow.
    pub fn new(nodes: &'a [Node], arrows: &'a [Arrow]) -> Self {
        let texts: Vec<_> = nodes.iter().map(|node| lines(&node.state)).collect();
        let flow = if Flow::Down.plan(&texts, arrows).breadth() <= PAGE_WIDTH { Flow::Down } else { Flow::Right };
        let mut plan = flow.plan(&texts, arrows);
        // In a broad graph, arrows that bent in a short gap would run too close together to be told apart.
        plan.gap = (plan.breadth() / 18.0).clamp(LEAST_GAP, 9.0 * LEAST_GAP).round();
        let mut layout = plan.lay_out();
        for (node, centre) in layout.centres.iter_mut().enumerate() {
            centre.across -= flow.loop_room(node, arrows) / 2.0;
        }
        Self { nodes, arrows, texts, flow, plan, layout }
    }

    /// How many arrows are straight lines with no label.
    pub fn unrouted(&self) -> usize {
        self.arrows.iter().filter_map(|arrow| self.route(arrow)).filter(|(route, _)| route.is_empty()).count()
    }

    /// Where `arrow` crosses each rank, in its own order, and where its label is. A self-loop has neither.
    fn route(&self, arrow: &Arrow) -> Option<(Vec<Point>, Option<Point>)> {
        let index = self.plan.links.iter().position(|link| (link.early, link.late) == arrow.ends())?;
        let is_back = arrow.to < arrow.from;
        // It is zero unless the opposite arrow has the rest of the link's room.
        let spare = (self.plan.links[index].breadth - self.flow.label_size(arrow).across) / 2.0;
        let label = self.layout.labels[index];
        let aside = |point: Point| {
            let shift = if label.is_some_and(|label| label.along == point.along) { spare } else { spare.min(LANE) };
            Point { across: point.across + if is_back { shift } else { -shift }, ..point }
        };
        let mut route: Vec<_> = self.layout.routes[index].iter().copied().map(aside).collect();
        if is_back {
            route.reverse();
        }
        Some((route, label.map(aside)))
    }

    pub fn write(&self, page: &mut Markup) {
        let (width, height) = self.flow.on_page(self.layout.size.along, self.layout.size.across);
        put!(page, "<div class='viewer'><div class='tools' hidden>");
        for (name, text) in [("out", "−"), ("in", "+"), ("fit", "Fit"), ("full", "100%")] {
            put!(page, "<button name='{0}' aria-label='Zoom: {0}'>{1}</button>", name, text);
        }
        put!(page, "<small>Drag to pan. Pinch, or hold Ctrl and scroll, to zoom. Choose a state to see its steps.");
        put!(page, "</small></div><div class='canvas' tabindex='0'>");
        put!(page, "<svg width='{0}' height='{1}' viewBox='0 0 {0} {1}' aria-label='State graph'>", width, height);
        for head in ["head", "traced-head", "chosen-head"] {
            put!(page, "<marker id='{}' viewBox='0 0 8 8' refX='7' refY='4' markerWidth='8' markerHeight='8' ", head);
            put!(page, "markerUnits='userSpaceOnUse' orient='auto'><path d='M0 0L8 4L0 8z'/></marker>");
        }
        self.arrows.iter().for_each(|arrow| self.write_arrow(page, arrow));
        (0..self.nodes.len()).for_each(|node| self.write_node(page, node));
        put!(page, "</svg></div><div class='chosen-state' aria-live='polite'></div></div>\n");
    }

    fn breadth(&self, node: usize) -> f64 {
        self.flow.box_size(&self.texts[node]).across
    }

    fn write_node(&self, page: &mut Markup, index: usize) {
        let node = &self.nodes[index];
        let centre = self.layout.centres[index];
        let (x, y) = self.flow.on_page(centre.along, centre.across);
        let (width, height) = self.flow.on_page(self.plan.box_length, self.breadth(index));
        let colour = node.attractor.map(|it| format!(" a{}", it % ATTRACTOR_COLOURS)).unwrap_or_default();
        let place = node.attractor.map(|it| format!("\nin attractor {}", it + 1)).unwrap_or_default();
        put!(page, "<g class='node{}{}' tabindex='0'>", when(node.is_initial, " initial"), colour);
        put!(page, "<title>{}{}</title>", clipped(brief(&node.state), TOOLTIP_CHARACTERS), place);
        put!(page, "<rect x='{}' y='{}' ", x - width / 2.0, y - height / 2.0);
        put!(page, "width='{}' height='{}' rx='7'/>", width, height);
        let lines = &self.texts[index];
        for (number, line) in lines.iter().enumerate() {
            let offset = (number as f64 - (lines.len() - 1) as f64 / 2.0) * LINE_HEIGHT;
            put!(page, "<text x='{}' y='{}'>{}</text>", x, y + offset, line);
        }
        put!(page, "</g>\n");
    }

    fn write_arrow(&self, page: &mut Markup, arrow: &Arrow) {
        let route = self.route(arrow);
        let is_unrouted = route.as_ref().is_some_and(|(route, _)| route.is_empty());
        put!(page, "<g class='arrow{}{}", when(arrow.to < arrow.from, " back"), when(arrow.is_traced, " traced"));
        put!(page, "{}' data-from='{}' data-to='{}'>", when(is_unrouted, " unrouted"), arrow.from, arrow.to);
        put!(page, "<title>{}</title><path d='", clipped(arrow.actions.join(", "), TOOLTIP_CHARACTERS));
        let label = match route {
            Some((route, label)) => {
                self.write_route(page, arrow, &route);
                // Text that runs with its line stands above it.
                let lift = if self.flow == Flow::Right { LINE_HEIGHT / 2.0 } else { 0.0 };
                label.map(|label| Point { across: label.across - lift, ..label })
            }
            None => {
                let Point { along, across } = self.layout.centres[arrow.from];
                let side = across + self.breadth(arrow.from) / 2.0;
                self.write_path(page, "M", &[(along - 6.0, side)]);
                let far = side + 1.2 * LOOP_REACH;
                self.write_path(page, "C", &[(along - 20.0, far), (along + 20.0, far), (along + 6.0, side)]);
                Some(Point { along, across: side + LOOP_REACH + self.flow.label_size(arrow).across / 2.0 })
            }
        };
        put!(page, "'/>");
        if let Some(label) = label {
            let (x, y) = self.flow.on_page(label.along, label.across);
            put!(page, "<text x='{}' y='{}'>{}</text>", x, y, arrow.label());
        }
        put!(page, "</g>\n");
    }

    /// Goes straight through each rank and bends only between ranks, so that it meets no state and no label.
    fn write_route(&self, page: &mut Markup, arrow: &Arrow, route: &[Point]) {
        let direction = if arrow.to < arrow.from { -1.0 } else { 1.0 };
        let centres = &self.layout.centres;
        let mut here = self.port(arrow.from, *route.first().unwrap_or(&centres[arrow.to]));
        let end = self.port(arrow.to, *route.last().unwrap_or(&centres[arrow.from]));
        self.write_path(page, "M", &[(here.along, here.across)]);
        if route.is_empty() {
            return self.write_path(page, "L", &[(end.along, end.across)]);
        }
        let crossing = |(index, point): (usize, &Point)| {
            let half = direction * [self.plan.label_length, self.plan.box_length][index % 2] / 2.0;
            (point.along - half, point.along + half, point.across)
        };
        let arrival = (end.along - 6.0 * direction, end.along, end.across);
        for (entry, exit, across) in route.iter().enumerate().map(crossing).chain([arrival]) {
            if across != here.across {
                let middle = here.along.midpoint(entry);
                self.write_path(page, "C", &[(middle, here.across), (middle, across), (entry, across)]);
            }
            self.write_path(page, "L", &[(exit, across)]);
            here = Point { along: exit, across };
        }
    }

    /// Where an arrow meets `node` on the side of `towards`. Arrows fan out, so that their heads stay apart.
    fn port(&self, node: usize, towards: Point) -> Point {
        let centre = self.layout.centres[node];
        let reach = self.breadth(node) / 2.0 - 5.0;
        Point {
            along: centre.along + (self.plan.box_length / 2.0).copysign(towards.along - centre.along),
            across: centre.across + reach * ((towards.across - centre.across) / (4.0 * reach)).tanh(),
        }
    }

    /// Each point is along and across.
    fn write_path(&self, page: &mut Markup, command: &str, points: &[(f64, f64)]) {
        put!(page, "{}", command);
        for &(along, across) in points {
            let (x, y) = self.flow.on_page(along, across);
            put!(page, " {} {}", x, y);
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
        Value::Struct(fields) if fields.len() > 1 => {
            let shown = fields.iter().filter(|(_, value)| fields.len() <= MOST_LINES || !is_zero(value));
            shown.map(|(name, value)| format!("{name}: {value}")).collect()
        }
        _ => vec![brief(state)],
    };
    let mut lines: Vec<String> = Vec::new();
    for part in parts {
        match lines.last_mut() {
            Some(line) if line.len() + 2 + part.len() <= LINE_CHARACTERS => *line += &format!(", {part}"),
            _ => lines.extend(wrapped(&part, LINE_CHARACTERS, MOST_LINES)),
        }
    }
    if lines.len() > MOST_LINES {
        lines.truncate(MOST_LINES);
        lines[MOST_LINES - 1] += " …";
    }
    if lines.is_empty() { vec!["∅".into()] } else { lines }
}
