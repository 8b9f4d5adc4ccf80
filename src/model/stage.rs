//! The cascade's three networks.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Propose,
    Refine,
    Output,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Propose, Self::Refine, Self::Output];

    pub fn name(self) -> &'static str {
        match self {
            Self::Propose => "pnet",
            Self::Refine => "rnet",
            Self::Output => "onet",
        }
    }

    /// The side of its input in the authors' design.
    pub fn classic_input_side(self) -> usize {
        match self {
            Self::Propose => 12,
            Self::Refine => 24,
            Self::Output => 48,
        }
    }

    /// The widths of the class, box and landmark heads.
    pub fn head_widths(self) -> &'static [usize] {
        if self == Self::Output { &[2, 4, 10] } else { &[2, 4] }
    }
}
