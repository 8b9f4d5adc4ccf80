//! The `mtcnn` command. It lives in the library so that the Python package can install it too.

mod args;
mod console;
mod destination;
mod detect;
mod detection_args;
mod images;
mod inputs;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::{CommandFactory, FromArgMatches};

use self::args::{Cli, Command, ModelCommand};
use self::console::complain;
use self::images::Job;
use crate::Result;
use crate::error::InFile;
use crate::model::{Stage, onnx_name};
use crate::simd::Isa;

/// The exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Status {
    Success = 0,
    /// At least one input failed, or the results could not be written.
    Failure = 1,
    /// Nothing was done.
    Usage = 2,
    Interrupted = 130,
}

/// Runs the command line, whose first item is the program's name, and returns the exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let parsed = command()
        .try_get_matches_from(arguments)
        .and_then(|matches| Cli::from_arg_matches(&matches));
    let status = match parsed {
        Ok(cli) => dispatch(cli.command).unwrap_or_else(|error| {
            complain(&error);
            Status::Usage
        }),
        Err(message) => {
            let _ = message.print();
            if message.use_stderr() { Status::Usage } else { Status::Success }
        }
    };
    status as u8
}

fn command() -> clap::Command {
    let features = [("heic", cfg!(feature = "heic")), ("tract", cfg!(feature = "tract"))];
    let features: Vec<_> =
        features.iter().filter_map(|&(name, enabled)| enabled.then_some(name)).collect();
    let (version, kernel) = (env!("CARGO_PKG_VERSION"), Isa::selected().name());
    Cli::command().long_version(
        &*format!("{version}\nkernel: {kernel}\nfeatures: {}", features.join(", ")).leak(),
    )
}

fn dispatch(chosen: Command) -> Result<Status> {
    match chosen {
        Command::Detect(args) => detect::run(args),
        Command::Crop(args) => images::run(&args.images, Job::crop(&args)?),
        Command::Draw(args) => images::run(&args, Job::Draw),
        Command::Anonymize(args) => images::run(&args.images, Job::anonymize(&args)?),
        Command::Model(ModelCommand::Export { model, output, overwrite }) => {
            for path in Stage::ALL.map(|stage| output.join(onnx_name(stage))) {
                if path.exists() && !overwrite {
                    return Err(error!(OutputExists, "it exists: give --overwrite to replace it"))
                        .in_file(&path);
                }
            }
            model.load()?.export(output).map(|()| Status::Success)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command(), "mtcnn", &mut script);
            print(&script)
        }
        Command::Man { output: Some(folder) } => {
            let written = std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command(), &folder));
            written.in_file(&folder).map(|()| Status::Success)
        }
        Command::Man { output: None } => {
            let mut page = Vec::new();
            clap_mangen::Man::new(command()).render(&mut page)?;
            print(&page)
        }
    }
}

fn print(bytes: &[u8]) -> Result<Status> {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(Status::Success),
    }
}
