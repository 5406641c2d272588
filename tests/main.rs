//! Every tool, run as a user runs it. One binary, so that there is one link step.

mod nvpairs;
mod rcclsum;
mod support;
