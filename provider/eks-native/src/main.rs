//! The plugin's executable.

use std::io::Write;

use clap::{Parser, Subcommand};

/// The eks-native provider for Pulumi. The Pulumi CLI starts it when a program needs it.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    /// The address of the Pulumi engine. Without one, the provider waits for an engine to attach.
    engine: Option<String>,

    #[command(flatten)]
    _engine_flags: EngineFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Print the package schema, from which the SDKs are generated.
    Schema,
}

/// The engine hands its own logging and tracing flags to every plugin, whether or not it has a use for them.
#[derive(clap::Args)]
struct EngineFlags {
    #[arg(long, hide = true)]
    logtostderr: bool,
    #[arg(long, hide = true)]
    logflow: bool,
    #[arg(short = 'v', hide = true)]
    verbosity: Option<u8>,
    #[arg(long, hide = true)]
    tracing: Option<String>,
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let arguments = Arguments::parse();
    let provider = eks_native::provider();
    match arguments.command {
        Some(Command::Schema) => writeln!(std::io::stdout(), "{:#}", provider.schema()),
        None => provider_core::serve(provider, arguments.engine.as_deref()).await,
    }
}
