//! Every tool, run as a user runs it. One binary, so that there is one link step.

mod engine;
mod every_filter;
mod input;
mod install;
mod ipu;
mod mlirchains;
mod nvpairs;
mod ort;
mod rcclrun;
mod rcclsum;
mod recipes;
mod released;
mod support;
mod terminal;
