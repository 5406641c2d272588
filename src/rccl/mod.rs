//! RCCL and NCCL debug logs.
//!
//! `parse` finds events, `reader` folds one log's into a `summary`, summaries merge, `job`
//! interprets the result, and `findings`, `tables` and `dot` show it.

mod collect;
mod diagnoses;
mod digest;
mod dot;
mod events;
mod findings;
mod job;
mod load;
mod parse;
mod rcclrun;
mod rcclsum;
mod reader;
mod summary;
mod tables;
mod view;

pub(crate) use rcclrun::Rcclrun;
pub(crate) use rcclsum::Rcclsum;
