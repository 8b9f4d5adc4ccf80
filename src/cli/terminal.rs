//! Messages on standard error, and plain output.

use std::fmt::Display;
use std::io::{self, Write};

use mtcnn::Remedy;

/// The library's message, with its remedy in the command's own flags.
pub(super) fn with_hint(message: impl Display, remedy: Option<Remedy>) -> String {
    let hint = match remedy {
        Some(Remedy::RaisePixelLimit) => "raise --max-pixels",
        Some(Remedy::SearchLess) => "raise --min-face, lower --scale-factor or raise --max-pixels",
        Some(Remedy::Overwrite) => "give --overwrite to replace it",
        Some(Remedy::ResumeOrOverwrite) => {
            "give --resume to continue it, or --overwrite to replace it"
        }
        Some(Remedy::SelectOne) => "give a folder, or --select one",
        _ => return message.to_string(),
    };
    format!("{message}: {hint}")
}

pub(super) fn complain(message: impl Display) {
    say(format_args!("mtcnn: {message}"));
}

pub(super) fn say(line: impl Display) {
    // With standard error closed, there is no one left to tell.
    let _ = writeln!(io::stderr(), "{}", inert(&line.to_string(), &[]));
}

/// Control characters in a file's name never reach a terminal. They are escaped as JSON would.
pub(super) fn inert(text: &str, allowed: &[char]) -> String {
    let mut safe = String::new();
    for character in text.chars() {
        if character.is_control() && !allowed.contains(&character) {
            safe += &format!("\\u{:04x}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    safe
}

/// A reader that leaves is no failure.
pub(super) fn print(bytes: &[u8]) -> io::Result<()> {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
