//! The `mtcnn` command.

fn main() -> std::process::ExitCode {
    mtcnn::internal::run_command(std::env::args_os()).into()
}
