//! Values that belong to vertices, where those may be too many for a [`Vertex`] to number.

use crate::digraph::Vertex;

/// Pairs of a vertex and a value, by ascending vertex. Only the vertices from 2^32 on take more than four bytes.
#[derive(Clone, Debug, Default)]
pub struct VertexList<T> {
    pub(crate) narrow: Vec<(Vertex, T)>,
    wide: Vec<(usize, T)>,
}

#[inline]
fn values_of<V: Copy + Ord, T: Copy>(pairs: &[(V, T)], vertex: V) -> impl Iterator<Item = T> {
    let later = &pairs[pairs.partition_point(|&(own, _)| own < vertex)..];
    later.iter().take_while(move |&&(own, _)| own == vertex).map(|&(_, value)| value)
}

impl<T: Copy> VertexList<T> {
    /// No pairs.
    pub const fn new() -> Self {
        Self { narrow: Vec::new(), wide: Vec::new() }
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.narrow.len() + self.wide.len()
    }

    /// Whether there is no pair.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The pairs, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, T)> {
        self.narrow.iter().map(|&(vertex, value)| (vertex as usize, value)).chain(self.wide.iter().copied())
    }

    /// Adds a pair whose vertex no other exceeds.
    #[inline]
    pub(crate) fn push(&mut self, vertex: usize, value: T) {
        match Vertex::try_from(vertex) {
            Ok(vertex) => self.narrow.push((vertex, value)),
            Err(_) => self.wide.push((vertex, value)),
        }
    }

    /// The values of `vertex`.
    #[inline]
    pub fn of(&self, vertex: usize) -> impl Iterator<Item = T> {
        let narrow = if vertex <= Vertex::MAX as usize { &self.narrow[..] } else { &[] };
        values_of(narrow, vertex as Vertex).chain(values_of(&self.wide, vertex))
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.narrow.iter_mut().map(|(_, value)| value).chain(self.wide.iter_mut().map(|(_, value)| value))
    }

    #[inline]
    pub(crate) fn size_bytes(&self) -> usize {
        size_of_val(&self.narrow[..]) + size_of_val(&self.wide[..])
    }
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use super::VertexList;

    #[test]
    fn vertices_with_the_same_low_bits_stay_apart() {
        let pairs = [(5, 0), (5, 1), ((1 << 32) - 1, 2), (1 << 32, 3), ((1 << 32) + 5, 4), ((1 << 33) + 5, 5)];
        let mut list = VertexList::<u32>::new();
        pairs.iter().for_each(|&(vertex, value)| list.push(vertex, value));
        assert!(list.iter().eq(pairs));
        for vertex in pairs.map(|(vertex, _)| vertex).into_iter().chain([0, (1 << 33) - 1, (1 << 34) + 5]) {
            assert!(list.of(vertex).eq(pairs.iter().filter(|pair| pair.0 == vertex).map(|pair| pair.1)), "{vertex}");
        }
        assert_eq!(list.values_mut().count(), pairs.len());
    }
}
