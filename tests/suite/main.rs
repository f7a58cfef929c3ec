//! Tests of the `dynpass` command, as its users run it.

mod faults;
mod files;
mod memfree;
mod packages;
mod pipelines;
mod plugins;
mod sdk;
mod support;
mod watch;
