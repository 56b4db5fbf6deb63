//! Places boxes in rows so that none overlap and linked ones are near each other, after Sugiyama, Tagawa and Toda.

const SWEEPS: usize = 12;
const SETTLING_SWEEPS: usize = 24;

/// Something that takes room in a row: a state, a label, or an arrow that passes through.
pub struct Slot {
    pub row: usize,
    /// The room that it needs on each side of `x`.
    pub left: f64,
    pub right: f64,
    pub x: f64,
    linked: Vec<usize>,
}

#[derive(Default)]
pub struct Layout {
    pub slots: Vec<Slot>,
    rows: Vec<Vec<usize>>,
}

impl Layout {
    pub fn add(&mut self, row: usize, left: f64, right: f64) -> usize {
        self.rows.resize(self.rows.len().max(row + 1), Vec::new());
        self.rows[row].push(self.slots.len());
        self.slots.push(Slot { row, left, right, x: 0.0, linked: Vec::new() });
        self.slots.len() - 1
    }

    pub fn link(&mut self, one: usize, other: usize) {
        self.slots[one].linked.push(other);
        self.slots[other].linked.push(one);
    }

    /// Sets each slot's `x`, from zero, and gives the whole width.
    pub fn arrange(&mut self) -> f64 {
        let count = self.rows.len();
        for sweep in 0..=SWEEPS {
            for step in 0..count {
                if sweep % 2 == 0 {
                    self.place(step, true, |row| row < step);
                } else {
                    self.place(count - 1 - step, true, |row| row > count - 1 - step);
                }
            }
        }
        (0..SETTLING_SWEEPS * count).for_each(|step| self.place(step % count, false, |_| true));
        let least = self.slots.iter().map(|slot| slot.x - slot.left).fold(f64::INFINITY, f64::min);
        self.slots.iter_mut().for_each(|slot| slot.x = (slot.x - least).round());
        self.slots.iter().map(|slot| slot.x + slot.right).fold(0.0, f64::max)
    }

    /// Moves the slots of `row` towards their links in the rows that `pulls` accepts.
    fn place(&mut self, row: usize, reorder: bool, pulls: impl Fn(usize) -> bool) {
        let wish = |&index: &usize| {
            let linked = self.slots[index].linked.iter().map(|&other| &self.slots[other]).filter(|it| pulls(it.row));
            let (sum, count) = linked.fold((0.0, 0.0), |(sum, count), other| (sum + other.x, count + 1.0));
            (index, if count > 0.0 { sum / count } else { self.slots[index].x })
        };
        let mut wishes: Vec<_> = self.rows[row].iter().map(wish).collect();
        if reorder {
            wishes.sort_by(|one, other| one.1.total_cmp(&other.1));
            self.rows[row] = wishes.iter().map(|wish| wish.0).collect();
        }
        // Slots that would overlap join a block, which lies at the mean of their wishes: the least-squares placement.
        let mut blocks = Vec::<(f64, usize)>::new();
        let mut packed = 0.0;
        for &(index, wish) in &wishes {
            let slot = &mut self.slots[index];
            slot.x = packed + slot.left;
            packed = slot.x + slot.right;
            let mut shift = wish - slot.x;
            let mut size = 1;
            while let Some((sum, count)) = blocks.pop_if(|block| block.0 / block.1 as f64 > shift / size as f64) {
                shift += sum;
                size += count;
            }
            blocks.push((shift, size));
        }
        let shifts = blocks.iter().flat_map(|&(sum, size)| std::iter::repeat_n(sum / size as f64, size));
        wishes.iter().zip(shifts).for_each(|(&(index, _), shift)| self.slots[index].x += shift);
    }
}
