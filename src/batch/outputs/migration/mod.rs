//! Takes over what release 0.1 left beside its outputs: a ledger in a folder, or stamps beside a
//! file of records. Nothing else reads those, and nothing writes them.

mod ledger;
mod stamps;

pub(in crate::batch) use ledger::adopt_ledger;
pub(super) use stamps::{EarlierRecords, Verdict, forget_stamps};
