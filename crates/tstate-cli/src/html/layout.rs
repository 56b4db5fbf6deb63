//! Where the boxes and arrows of a graph go. The `dagre` crate decides; this keeps its work within bounds.
//!
//! Arrows flow *along* one axis, through ranks of boxes that alternate with ranks of labels. The other axis is *across*.

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, Ranker};

/// How many ranks of boxes all routed links may advance. The time grows with the square of this.
const MOST_SPAN: usize = 1200;
const MARGIN: f64 = 16.0;

#[derive(Clone, Copy, Default)]
pub struct Point {
    pub along: f64,
    pub across: f64,
}

/// The arrows between two boxes. `early` is before `late` among the boxes.
pub struct Link {
    pub early: usize,
    pub late: usize,
    /// The room across for their labels.
    pub breadth: f64,
}

pub struct Plan {
    /// The room across for each box.
    pub boxes: Vec<f64>,
    pub links: Vec<Link>,
    /// The room along for every box, for every label, and between the two.
    pub box_length: f64,
    pub label_length: f64,
    pub gap: f64,
}

pub struct Layout {
    pub centres: Vec<Point>,
    /// For each link, its place in each rank between its ends. It has none if it was too long to route.
    pub routes: Vec<Vec<Point>>,
    pub labels: Vec<Option<Point>>,
    pub size: Point,
}

impl Plan {
    /// The earliest rank that each box can have.
    fn ranks(&self) -> Vec<usize> {
        let mut ranks = vec![0; self.boxes.len()];
        for late in 0..ranks.len() {
            let after = self.links.iter().filter(|link| link.late == late).map(|link| ranks[link.early] + 1);
            ranks[late] = after.max().unwrap_or(0);
        }
        ranks
    }

    /// Roughly the room across that the fullest rank needs.
    pub fn breadth(&self) -> f64 {
        let ranks = self.ranks();
        let mut sums = vec![0.0; 2 * ranks.len()];
        ranks.iter().zip(&self.boxes).for_each(|(rank, breadth)| sums[2 * rank] += breadth);
        self.links.iter().for_each(|link| sums[2 * ranks[link.early] + 1] += link.breadth);
        sums.into_iter().fold(0.0, f64::max)
    }

    /// The shortest links, as many as there is time for.
    fn routed_links(&self) -> Vec<usize> {
        let ranks = self.ranks();
        let span = |index: usize| ranks[self.links[index].late] - ranks[self.links[index].early];
        let mut routed: Vec<_> = (0..self.links.len()).collect();
        routed.sort_by_key(|&index| span(index));
        let mut total = 0;
        routed.retain(|&index| {
            total += span(index);
            total <= MOST_SPAN
        });
        routed
    }

    pub fn lay_out(&self) -> Layout {
        let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
        for (index, &width) in self.boxes.iter().enumerate() {
            graph.set_node(index.to_string(), Some(NodeLabel { width, height: self.box_length, ..Default::default() }));
        }
        for index in self.routed_links() {
            let Link { early, late, breadth } = self.links[index];
            let label = EdgeLabel {
                width: breadth,
                height: self.label_length,
                labelpos: LabelPos::Center,
                ..Default::default()
            };
            graph.set_edge(early.to_string(), late.to_string(), Some(label), Some(&index.to_string()));
        }
        let options = LayoutOptions {
            nodesep: 16.0,
            edgesep: 8.0,
            ranksep: 2.0 * self.gap,
            marginx: MARGIN,
            marginy: MARGIN,
            // The default ranker can take seconds, and gains little on boxes that are already in order.
            ranker: Ranker::TightTree,
            ..Default::default()
        };
        dagre::layout(&mut graph, Some(options));

        let point = |x: f64, y: f64| Point { along: y, across: x };
        let centre = |index: usize| graph.node(&index.to_string()).and_then(|node| Some(point(node.x?, node.y?)));
        let centres: Vec<_> = (0..self.boxes.len()).map(|index| centre(index).expect("each box is placed")).collect();
        let mut layout = Layout { centres, routes: Vec::new(), labels: Vec::new(), size: Point::default() };
        let mut include = |middle: Point, length: f64, breadth: f64| {
            layout.size.along = layout.size.along.max(middle.along + length / 2.0 + MARGIN);
            layout.size.across = layout.size.across.max(middle.across + breadth / 2.0 + MARGIN);
        };
        layout
            .centres
            .iter()
            .zip(&self.boxes)
            .for_each(|(&centre, &breadth)| include(centre, self.box_length, breadth));
        for (index, link) in self.links.iter().enumerate() {
            let edge = graph.edge(&link.early.to_string(), &link.late.to_string(), Some(&index.to_string()));
            // The first and last points are on the boxes.
            let inner = edge.map_or(&[][..], |edge| &edge.points[1..edge.points.len() - 1]);
            let route: Vec<_> = inner.iter().map(|inner| point(inner.x, inner.y)).collect();
            let label = edge.and_then(|edge| Some(point(edge.x?, edge.y?)));
            route.iter().for_each(|&passed| include(passed, 0.0, 0.0));
            label.into_iter().for_each(|label| include(label, 0.0, link.breadth));
            layout.routes.push(route);
            layout.labels.push(label);
        }
        layout
    }
}
