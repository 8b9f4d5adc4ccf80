//! Finding and ordering elements.

use std::ops::Deref;

use super::element::is_nan;
use super::{Along, Array, ArrayBase, Condition, Element, Layout, Result};

impl<T: Element> Along<'_, T> {
    /// Where the condition first holds, or `None`.
    pub fn first_index(&self, condition: Condition) -> Array<Option<usize>> {
        self.find(condition, Option::or)
    }

    /// Where the condition last holds, or `None`.
    pub fn last_index(&self, condition: Condition) -> Array<Option<usize>> {
        self.find(condition, |earlier, later| later.or(earlier))
    }

    fn find(
        &self,
        condition: Condition,
        prefer: impl Fn(Option<usize>, Option<usize>) -> Option<usize>,
    ) -> Array<Option<usize>> {
        let step = |(index, found), value| {
            (index + 1, prefer(found, condition.holds(value).then_some(index)))
        };
        let mut states = self.states((0, None));
        self.fold(&mut states, step, |state, run| run.iter().copied().fold(state, step));
        self.finish(states.map(|(_, found)| found))
    }
}

impl<T: Element, S: Deref<Target = [T]>> ArrayBase<S> {
    /// Whether the condition holds, for each element.
    pub fn matches(&self, condition: Condition) -> Array<bool> {
        self.map(|value| condition.holds(value))
    }

    /// The first row-major index at which the condition holds.
    pub fn first_index(&self, condition: Condition) -> Option<usize> {
        self.along_all().first_index(condition).data[0]
    }

    /// The last row-major index at which the condition holds.
    pub fn last_index(&self, condition: Condition) -> Option<usize> {
        self.along_all().last_index(condition).data[0]
    }

    /// Every row-major index at which the condition holds, ascending.
    pub fn indices_where(&self, condition: Condition) -> Vec<usize> {
        let mut found = Vec::new();
        let mut index = 0;
        self.for_each(|value| {
            found.extend(condition.holds(value).then_some(index));
            index += 1;
        });
        found
    }

    /// The indices that sort each lane along an axis, ascending. Equal elements keep their order,
    /// and NaN comes last.
    pub fn argsort(&self, axis: isize) -> Result<Array<i64>> {
        let axis = self.layout.axis(axis)?;
        let last = self.ndim() - 1;
        let swapped = || {
            (0..=last).map(|a| {
                if a == axis {
                    last
                } else if a == last {
                    axis
                } else {
                    a
                }
            })
        };
        let lanes = ArrayBase { data: &*self.data, layout: self.layout.with_axes(swapped()) };
        let mut data = Vec::with_capacity(self.len());
        for lane in lanes.to_vec().chunks(self.shape()[axis].max(1)) {
            let mut entries: Vec<(T, i64)> = lane.iter().copied().zip(0..).collect();
            entries.sort_by(|(a, _), (b, _)| {
                a.partial_cmp(b).unwrap_or_else(|| is_nan(*a).cmp(&is_nan(*b)))
            });
            data.extend(entries.iter().map(|&(_, index)| index));
        }
        Ok(ArrayBase { data, layout: Layout::packed(lanes.shape()).with_axes(swapped()) })
    }
}
