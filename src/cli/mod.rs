//! The `mtcnn` command: arguments in, a job on the library's public API, and a console.

mod args;
mod commands;
mod console;
mod eval;
mod interrupt;
mod jobs;
mod progress;
mod review;
mod terminal;

use std::ffi::OsString;
use std::io;
use std::path::Path;

use clap::{CommandFactory, FromArgMatches};
use mtcnn::{Backend, Model};

use self::args::ModelArg;
use self::commands::{Cli, Command, ModelCommand};
use self::terminal::{complain, print, with_hint};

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

/// Why nothing was done, as the user should read it.
struct Refusal(String);

impl From<mtcnn::Error> for Refusal {
    fn from(error: mtcnn::Error) -> Self {
        Self(with_hint(&error, error.cause().remedy))
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self(reason.to_owned())
    }
}

/// Runs the command line, whose first item is the program's name, and returns the exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let matches = command().try_get_matches_from(arguments);
    let status = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => dispatch(cli.command).unwrap_or_else(|Refusal(reason)| {
            complain(reason);
            Status::Usage
        }),
        Err(message) => {
            let _ = message.print();
            if message.use_stderr() { Status::Usage } else { Status::Success }
        }
    };
    interrupt::end_if_terminated();
    status as u8
}

fn command() -> clap::Command {
    let features = [
        ("avif", cfg!(feature = "avif")),
        ("gpu", cfg!(feature = "gpu")),
        ("heic", cfg!(feature = "heic")),
        ("jxl", cfg!(feature = "jxl")),
        ("tract", cfg!(feature = "tract")),
    ];
    let enabled: Vec<&str> =
        features.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| *name).collect();
    let version = format!(
        "{}\nkernel: {}\nfeatures: {}",
        env!("CARGO_PKG_VERSION"),
        Backend::native_kernel(),
        enabled.join(", ")
    );
    Cli::command().long_version(&*version.leak())
}

fn dispatch(chosen: Command) -> Result<Status, Refusal> {
    match chosen {
        Command::Detect(args) => return jobs::detect(&args),
        Command::Crop(args) => return jobs::crop(&args),
        Command::Draw(args) => return jobs::draw(&args),
        Command::Anonymize(args) => return jobs::anonymize(&args),
        Command::Review(args) => return args.run(),
        Command::Eval(args) => return args.run(),
        Command::Model(ModelCommand::Export { model, output, overwrite }) => {
            export(&model, &output, overwrite)?;
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command(), "mtcnn", &mut script);
            print(&script)?;
        }
        Command::Man { output: Some(folder) } => {
            std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command(), &folder))
                .map_err(|cause| Refusal(format!("{}: {cause}", folder.display())))?;
        }
        Command::Man { output: None } => {
            let mut page = Vec::new();
            clap_mangen::Man::new(command()).render(&mut page)?;
            print(&page)?;
        }
    }
    Ok(Status::Success)
}

fn export(model: &ModelArg, folder: &Path, overwrite: bool) -> Result<(), Refusal> {
    for path in Model::FILE_NAMES.map(|name| folder.join(name)) {
        if path.exists() && !overwrite {
            let hint = Some(mtcnn::Remedy::Overwrite);
            return Err(Refusal(with_hint(format!("{}: it exists", path.display()), hint)));
        }
    }
    Ok(model.chosen().map_or_else(Model::try_built_in, Model::load)?.export(folder)?)
}
