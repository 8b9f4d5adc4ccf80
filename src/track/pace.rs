//! How often a frame is searched for its smallest faces. It goes by work and not by the clock, so a video gives
//! the same faces on any machine.

use std::num::NonZero;

/// For each second of video: about a quarter of what two cores do, as decoding needs more.
const MULTIPLY_ADDS_PER_SECOND: f64 = 24e9;
/// In seconds. However costly a search is, a new face waits no longer.
const LONGEST_WAIT: f64 = 0.5;

/// What the networks do in one frame.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    Search,
    /// A search that leaves out the finest levels.
    Skim,
    Rest,
}

#[derive(Default)]
pub(super) struct Pace {
    /// Search in every so many frames, and rest in the others.
    pub every: Option<NonZero<u32>>,
    /// A GPU is given frames in batches, so it searches them all.
    is_unlimited: bool,
    frames: u64,
    /// Work done beyond the allowance so far.
    debt: f64,
    since_search: f64,
}

impl Pace {
    pub fn new(is_unlimited: bool) -> Self {
        Self { is_unlimited, ..Self::default() }
    }

    /// Whether the frame that comes after so many more is sure to be searched.
    pub fn will_search(&self, later: usize) -> bool {
        let number = self.frames + later as u64;
        self.every.map_or(self.is_unlimited, |every| number.is_multiple_of(every.get().into()))
    }

    pub fn next(&mut self, elapsed: f64, is_cut: bool) -> Effort {
        let is_due = self.will_search(0);
        self.frames += 1;
        self.debt = (self.debt - elapsed * MULTIPLY_ADDS_PER_SECOND).max(0.0);
        self.since_search += elapsed;
        match self.every {
            _ if is_due => Effort::Search,
            Some(_) => Effort::Rest,
            None if is_cut || self.debt == 0.0 || self.since_search >= LONGEST_WAIT => {
                self.since_search = 0.0;
                self.debt = 0.0;
                Effort::Search
            }
            None => Effort::Skim,
        }
    }

    pub fn charge(&mut self, multiply_adds: u64) {
        self.debt += multiply_adds as f64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn searches_in_ten_seconds(cost: f64) -> usize {
        let mut pace = Pace::default();
        let searches = (0..320).filter(|_| {
            let is_search = pace.next(1.0 / 32.0, false) == Effort::Search;
            pace.charge(if is_search { cost as u64 } else { 0 });
            is_search
        });
        searches.count()
    }

    #[test]
    fn a_costlier_search_is_rarer_but_never_under_twice_a_second() {
        let per_frame = MULTIPLY_ADDS_PER_SECOND / 32.0;
        assert_eq!(searches_in_ten_seconds(0.9 * per_frame), 320);
        assert_eq!(searches_in_ten_seconds(3.9 * per_frame), 80);
        assert_eq!(searches_in_ten_seconds(500.0 * per_frame), 20);
    }
}
