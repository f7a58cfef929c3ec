//! The command line: one module for each command, and what they share.

mod console;
mod dialect;
mod output;
mod pipeline;
mod plugin;
mod run;
mod shared;
mod supervised;

use clap::{Parser, Subcommand};

/// Optimises MLIR and LLVM IR with passes that are plugins.
#[derive(Parser)]
#[command(
    name = "dynpass",
    version,
    after_help = "Example:\n  dynpass run kernel.mlir -p cleanup -o kernel.opt.mlir"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(Box<run::Arguments>),
    /// List, inspect, create, vet and install plugins
    #[command(subcommand, after_help = "Example:\n  dynpass plugin info cse")]
    Plugin(plugin::Command),
    /// List, check, inspect and lock pipelines
    #[command(subcommand, after_help = "Example:\n  dynpass pipeline show default")]
    Pipeline(pipeline::Command),
    /// List, inspect and import dialects
    #[command(subcommand, after_help = "Example:\n  dynpass dialect info arith.addi")]
    Dialect(dialect::Command),
}

/// Runs the command, and returns its exit code.
pub fn main() -> u8 {
    console::conclude(match Arguments::parse().command {
        Command::Run(arguments) => run::main(*arguments),
        Command::Plugin(command) => plugin::main(command),
        Command::Pipeline(command) => pipeline::main(command),
        Command::Dialect(command) => dialect::main(command),
    })
}
