//! People stand on the ground or sit in rows, so faces of one size tend to be at one height in a
//! photo. A doubtful face among others like it is probably real, and one by itself probably not.

use crate::BoundingBox;

/// Another face counts for less the further it is above or below, and for nothing at so many sides.
const REACH: f32 = 3.0;
/// Likewise as their sizes differ, and for nothing at this ratio.
const LEAST_RATIO: f32 = 0.6;
/// In faces. The prior grows with the logarithm of their number from the first, and stops at the last.
const LITTLE: f32 = 0.3;
const PLENTY: f32 = 30.0;
/// In pixels. It fades between these sides, since a large face can be judged by its looks.
/// Otherwise every hand in a sharp photo of a crowd would pass.
const SMALL: f32 = 32.0;
const LARGE: f32 = 192.0;

#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub bbox: BoundingBox,
    /// That it is a face, by its looks alone.
    pub chance: f32,
}

/// The prior for each: 0 when it is alone.
pub(super) fn context_prior(neighbours: &[Neighbour]) -> Vec<f32> {
    let mut from_top: Vec<usize> = (0..neighbours.len()).collect();
    from_top.sort_by(|&a, &b| neighbours[a].center_y().total_cmp(&neighbours[b].center_y()));
    let mut priors = vec![0.0; neighbours.len()];
    for (place, &index) in from_top.iter().enumerate() {
        let neighbour = neighbours[index];
        let is_in_reach = |other: &&usize| neighbour.nearness(&neighbours[**other]) > 0.0;
        let above = from_top[..place].iter().rev().take_while(is_in_reach);
        let below = from_top[place + 1..].iter().take_while(is_in_reach);
        let mut faces = 0.0;
        for &other in above.chain(below) {
            let other = &neighbours[other];
            faces += other.chance * neighbour.nearness(other) * neighbour.likeness(other);
            // This also keeps a vast crowd quick.
            if faces >= PLENTY {
                break;
            }
        }
        priors[index] = neighbour.smallness() * (faces.min(PLENTY) / LITTLE).ln_1p();
    }
    priors
}

impl Neighbour {
    fn center_y(&self) -> f32 {
        self.bbox.center().y
    }

    fn smallness(&self) -> f32 {
        ((LARGE / self.bbox.longer_side()).ln() / (LARGE / SMALL).ln()).clamp(0.0, 1.0)
    }

    fn nearness(&self, other: &Self) -> f32 {
        1.0 - (self.center_y() - other.center_y()).abs() / (REACH * self.bbox.longer_side())
    }

    fn likeness(&self, other: &Self) -> f32 {
        let own = self.bbox.longer_side();
        let others = other.bbox.longer_side();
        let ratio = own.min(others) / own.max(others);
        ((ratio - LEAST_RATIO) / (1.0 - LEAST_RATIO)).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn neighbour(x: f32, y: f32, side: f32, chance: f32) -> Neighbour {
        Neighbour { bbox: BoundingBox::around(crate::Point { x, y }, side, side), chance }
    }

    #[test]
    fn only_likely_faces_of_a_like_size_and_height_count() {
        let beside =
            |other: Neighbour| context_prior(&[neighbour(0.0, 100.0, 20.0, 0.5), other])[0];
        assert_eq!(beside(neighbour(900.0, 100.0, 20.0, LITTLE)), 2.0_f32.ln());
        assert_eq!(beside(neighbour(900.0, 70.0, 20.0, 2.0 * LITTLE)), 2.0_f32.ln());
        assert_eq!(beside(neighbour(30.0, 100.0, 20.0, 0.0)), 0.0);
        assert_eq!(beside(neighbour(30.0, 100.0, 40.0, 1.0)), 0.0);
        assert_eq!(beside(neighbour(30.0, 100.0, 10.0, 1.0)), 0.0);
        assert_eq!(beside(neighbour(0.0, 170.0, 20.0, 1.0)), 0.0);
    }

    #[test]
    fn the_larger_a_face_the_less_its_prior_counts() {
        let in_a_pair =
            |side| context_prior(&[0.0, 900.0].map(|x| neighbour(x, 0.0, side, LITTLE)))[0];
        assert_eq!([12.0, SMALL].map(in_a_pair), [2.0_f32.ln(); 2]);
        assert!((in_a_pair((SMALL * LARGE).sqrt()) - 2.0_f32.ln() / 2.0).abs() < 1e-5);
        assert_eq!([LARGE, 500.0].map(in_a_pair), [0.0; 2]);
    }

    #[test]
    fn a_crowd_gives_no_more_than_plenty() {
        let row: Vec<Neighbour> =
            (0..500).map(|i| neighbour(30.0 * i as f32, 0.0, 20.0, 0.9)).collect();
        assert_eq!(context_prior(&row), vec![(PLENTY / LITTLE).ln_1p(); 500]);
    }
}
