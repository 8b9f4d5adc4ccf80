//! The options that choose among the faces found.

use clap::Args;
use mtcnn::FaceSize;
use mtcnn::batch::{Filter, Job};

#[derive(Args)]
#[command(next_help_heading = "Choosing faces")]
pub struct ChoiceArgs {
    /// Give each face its pose and sharpness
    #[arg(long, hide_short_help = true)]
    measure: bool,
    /// Drop faces whose shorter side is under N pixels, or a share of the photo's such as 5%
    #[arg(long, value_name = "N", allow_negative_numbers = true, hide_short_help = true)]
    min_size: Option<FaceSize>,
    /// Drop faces that are turned further to either side
    #[arg(long, value_name = "DEG", allow_negative_numbers = true, hide_short_help = true)]
    max_yaw: Option<f32>,
    /// Drop blurrier faces: from 0 to 1, and under 0.4 is plainly blurred
    #[arg(long, value_name = "X", allow_negative_numbers = true, hide_short_help = true)]
    min_sharpness: Option<f32>,
    /// Leave out photos in which fewer faces pass those filters
    #[arg(long, value_name = "N", hide_short_help = true)]
    min_count: Option<usize>,
    /// Leave out photos in which more faces pass those filters
    #[arg(long, value_name = "N", hide_short_help = true)]
    max_count: Option<usize>,
}

impl ChoiceArgs {
    pub fn apply(&self, job: Job) -> Job {
        let mut filter = Filter::default();
        filter.min_size = self.min_size;
        filter.max_yaw = self.max_yaw;
        filter.min_sharpness = self.min_sharpness;
        job.measure(self.measure)
            .filter(filter)
            .min_count(self.min_count.unwrap_or(0))
            .max_count(self.max_count.unwrap_or(usize::MAX))
    }
}
