//! Keeps text from the input as text in other languages.

use super::human::printable;

/// A Graphviz string whose lines are `lines`.
pub(crate) fn dot(lines: &[&str]) -> String {
    let escaped = lines.iter().map(|line| {
        printable(line.as_bytes()).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    });
    format!("\"{}\"", escaped.collect::<Vec<_>>().join("\\n"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn dot_strings_cannot_be_closed_from_inside() {
        assert_eq!(super::dot(&["a\"];x", "b\\"]), r#""a\"];x\nb\\""#);
    }
}
