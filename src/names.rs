//! The words for an option's values. The command, Python and stored settings all use these.

/// Gives an enum `NAMES`, `Display` and `FromStr` from one table.
macro_rules! named {
    ($option:ident { $($variant:ident => $name:literal),+ $(,)? }) => {
        impl $option {
            /// The words that it parses from, and displays as.
            pub const NAMES: &'static [&'static str] = &[$($name),+];
        }

        impl std::fmt::Display for $option {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $name),+ })
            }
        }

        impl std::str::FromStr for $option {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                match text {
                    $($name => Ok(Self::$variant),)+
                    _ => Err(error!(InvalidOption, "must be one of {:?}, not {text:?}", Self::NAMES)),
                }
            }
        }
    };
}
