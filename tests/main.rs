//! Every tool, run as a user runs it. One binary, so that there is one link step.

mod mlirchains;
mod rcclsum;
mod support;
