//! The `mtcnn` command: arguments in, a job on the library's public API, and a console.

mod args;
mod choice_args;
mod console;
mod detection_args;
mod eval;
mod image_args;
mod interrupt;
mod jobs;
mod progress;
mod review;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use clap::{CommandFactory, FromArgMatches};
use mtcnn::{Backend, Model};

use self::args::{Cli, Command, ModelCommand};
use self::console::Printing;
use self::detection_args::ModelArg;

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
        Self(console::with_hint(&error, error.cause().remedy))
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
            console::complain(reason);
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
        Command::Detect(args) => {
            console::run(jobs::detect(&args)?, &args.detection, Printing::StandardOutput)
        }
        Command::Crop(args) => args.images.run(jobs::crop(&args)?),
        Command::Draw(args) => args.images.run(jobs::draw(&args)?),
        Command::Anonymize(args) => args.images.run(jobs::anonymize(&args)?),
        Command::Review(args) => args.run(),
        Command::Eval(args) => args.run(),
        Command::Model(ModelCommand::Export { model, output, overwrite }) => {
            export(&model, &output, overwrite)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command(), "mtcnn", &mut script);
            print(&script)
        }
        Command::Man { output: Some(folder) } => {
            std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command(), &folder))
                .map_err(|cause| Refusal(format!("{}: {cause}", folder.display())))?;
            Ok(Status::Success)
        }
        Command::Man { output: None } => {
            let mut page = Vec::new();
            clap_mangen::Man::new(command()).render(&mut page)?;
            print(&page)
        }
    }
}

fn export(model: &ModelArg, folder: &Path, overwrite: bool) -> Result<Status, Refusal> {
    for path in Model::FILE_NAMES.map(|name| folder.join(name)) {
        if path.exists() && !overwrite {
            let hint = Some(mtcnn::Remedy::Overwrite);
            return Err(Refusal(console::with_hint(
                format!("{}: it exists", path.display()),
                hint,
            )));
        }
    }
    model.chosen().map_or_else(|| Ok(Model::built_in()), Model::load)?.export(folder)?;
    Ok(Status::Success)
}

fn print(bytes: &[u8]) -> Result<Status, Refusal> {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(Status::Success),
    }
}
