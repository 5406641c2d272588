//! The job as the logs show it together: its processes, communicators and ranks.
//!
//! Everything is put in a fixed order first, so the order of the inputs never shows.

mod calls;
mod comms;
mod facts;
mod links;
mod model;
mod parties;
mod place;
mod processes;
mod ranks;
mod rings;
mod roster;
mod world;

pub(super) use calls::CallTotal;
pub(super) use comms::Comm;
pub(super) use facts::FactReports;
pub(super) use links::LinkEnd;
pub(super) use model::Job;
pub(super) use parties::parties;
pub(super) use place::Place;
pub(super) use ranks::{Membership, MembershipInLog};
pub(super) use rings::ShapeKind;
pub(super) use roster::{Identity, Name, Roster};
