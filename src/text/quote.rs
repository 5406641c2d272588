//! Keeps text from the input as text: in a message, and in other languages.

use bstr::ByteSlice;

use super::human::printable;

/// A line of the input, or its start, for a message.
pub(crate) fn line(text: impl AsRef<[u8]>) -> String {
    format!("\"{}\"", excerpt(text.as_ref().trim_ascii(), 200).replace('\t', " "))
}

/// A word of the input, or its start, for a message.
pub(crate) fn word(text: impl AsRef<[u8]>) -> String {
    format!("`{}`", excerpt(text.as_ref(), 60))
}

/// At most `most` characters of `text`, with a mark if there were more.
pub(crate) fn excerpt(text: &[u8], most: usize) -> String {
    let mut letters = text.chars();
    let start: String = letters.by_ref().take(most).collect();
    if letters.next().is_some() { start + "…" } else { start }
}

/// A Graphviz string whose lines are `lines`.
pub(crate) fn dot(lines: &[&str]) -> String {
    let escaped = lines.iter().map(|line| {
        printable(line.as_bytes()).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    });
    format!("\"{}\"", escaped.collect::<Vec<_>>().join("\\n"))
}

/// One word for a POSIX shell. NUL, which no shell word can hold, is dropped.
pub(crate) fn shell(text: &str) -> String {
    let text = text.replace('\0', "");
    shlex::try_quote(&text).map_or_else(|_| "''".to_owned(), std::borrow::Cow::into_owned)
}

/// A line that sets and exports a variable in a POSIX shell.
pub(crate) fn export(name: &str, value: &str) -> String {
    format!("export {name}={}\n", shell(value))
}

#[cfg(test)]
mod tests {
    #[test]
    fn shell_words_reach_a_program_unchanged() {
        for text in ["", "0,1", "a b", "it's $(date) `id` \"x\" \\ ; * ~ !", "two\nlines"] {
            let script = format!("printf '<%s>' {}", super::shell(text));
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), format!("<{text}>"));
        }
    }

    #[test]
    fn dot_strings_cannot_be_closed_from_inside() {
        assert_eq!(super::dot(&["a\"];x", "b\\"]), r#""a\"];x\nb\\""#);
    }
}
