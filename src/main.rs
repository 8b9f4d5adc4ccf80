//! The `mtcnn` binary. The command is compiled here, so it can use only the library's public API.

mod cli;

fn main() -> std::process::ExitCode {
    cli::run(wild::args_os()).into()
}
