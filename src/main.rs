//! The `mtcnn` binary. The command is compiled here, so it can use only the library's public API.

mod cli;

/// glibc's allocator reuses blocks up to the largest that was freed. It maps larger ones afresh, and
/// each of their pages then costs a fault.
const REUSED_BYTES: usize = 8 << 20;

fn main() -> std::process::ExitCode {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(REUSED_BYTES)));
    cli::run(wild::args_os()).into()
}
