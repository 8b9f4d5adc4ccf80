//! An image as the networks read it, which can be searched many times.

use super::{Mipmaps, Scaling};
use crate::geometry::Size;

pub(crate) struct Prepared<'a> {
    pub mipmaps: Mipmaps<'a>,
    pub scaling: Scaling,
}

impl Prepared<'_> {
    pub fn size(&self) -> Size {
        self.mipmaps.full().size()
    }
}
