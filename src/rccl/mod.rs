//! RCCL and NCCL debug logs.
//!
//! `parse` finds events, `reader` folds one log's into a `summary`, with `flight` for dumps and
//! `perftest` for bandwidth tests. Summaries merge, `runs` sorts
//! them into attempts, `job` interprets each, `findings` applies the `rules`, and `tables` and `dot` show it.

mod baseline;
mod collect;
mod digest;
mod dot;
mod events;
mod explain;
mod findings;
mod flight;
mod ids;
mod job;
mod load;
mod parse;
mod perftest;
mod rcclrun;
mod rcclsum;
mod reader;
mod rules;
mod runs;
mod summary;
mod tables;
mod view;

#[cfg(test)]
pub(crate) use explain::{code_pages, codes_in_markdown};
pub(crate) use rcclrun::Rcclrun;
pub(crate) use rcclsum::Rcclsum;
