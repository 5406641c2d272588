//! What a compiler's log has besides IR: dump headers, diagnostics and messages.

use std::sync::Arc;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use crate::mlir::syntax::Tokens;
use crate::text::{Cursor, places_of};

/// IR that a message leads into, as in `INFO:root:module {`.
const LED_INTO: &str = r#"(?x)
      (?:\bmodule\ (?:[@a].*)? | \b\w+\.func\ .*@.* | "builtin\.module"\(.*) \{\s*$
    | \b\w+\.func\ (?:\w+\ )?@[\w$.-]+\(
    | [\#!][a-zA-Z_][\w.]*\ =\ [\#!]?[\w.]+[<(]"#;

static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let bytes = syntax::Config::new().unicode(false).utf8(false);
    Regex::builder().syntax(bytes).build(LED_INTO).expect("the pattern is constant")
});

/// When the IR was printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Before,
    After,
    Failed,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Before => "before",
            Self::After => "after",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Header {
    /// The pass's command-line name, or else its class.
    pub pass: Arc<str>,
    /// The name that a timing report has for it.
    pub class: Arc<str>,
    pub stage: Stage,
}

/// A comment after which nothing is as before.
pub(crate) enum Boundary {
    Dump(Header),
    /// `// -----`
    Separator,
}

impl Boundary {
    /// `comment` is the rest of the line after `//`.
    pub fn read(comment: &[u8]) -> Option<Self> {
        let comment = comment.trim_ascii();
        if comment == b"-----" {
            return Some(Self::Separator);
        }
        let title = comment.strip_prefix(b"-----//").or(comment.strip_prefix(b"***"))?;
        let title = title.trim_ascii_start().strip_prefix(b"IR Dump ")?.to_str_lossy();
        let (stage, title) = match title.split_once(' ')? {
            ("After", title) => (Stage::After, title),
            ("Before", title) => (Stage::Before, title),
            _ => return None,
        };
        let title = ["//-----", "***", " ('"].iter().fold(title, |title, end| before(title, end));
        let has_failed = title.split(' ').any(|word| word.trim_end_matches(':') == "Failed");
        let title = before(title, "{").trim();
        let (class, pass) = match (title.split_once(": "), title.strip_suffix(')')) {
            (Some(both), _) => both,
            (_, Some(title)) => match title.rsplit_once(" (") {
                Some((class, "")) => (class, class),
                both => both.unwrap_or((title, title)),
            },
            _ => (title, title),
        };
        let [class, pass] =
            [class, pass].map(|name| name.trim_end_matches(" Failed").trim().into());
        Some(Self::Dump(Header {
            pass,
            class,
            stage: if has_failed { Stage::Failed } else { stage },
        }))
    }
}

fn before<'a>(text: &'a str, end: &str) -> &'a str {
    places_of(end, text.as_bytes()).next().map_or(text, |at| &text[..at])
}

/// Whether `line` is `file:9:10: error: ...` or the like.
pub(super) fn is_diagnostic(line: &[u8]) -> bool {
    let mut text = Cursor::new(line);
    while let Some(byte) = text.peek() {
        if byte == b'"' && text.string().is_some() || byte == b'%' && text.value().is_some() {
            continue;
        }
        match text.bare_word() {
            b"error" | b"warning" | b"note" | b"remark" if text.skip(": ") => return true,
            b"" if text.skip("//") => return false,
            b"" => text.advance(),
            _ => {}
        }
    }
    false
}

/// Whether `line` points into the line above it, which was then an echo of the source.
pub(super) fn is_caret(line: &[u8]) -> bool {
    let line = line.trim_ascii_end().trim_end_with(|letter| letter == '~');
    matches!(line, [b'^'] | [.., b' ' | b'\t' | b'~' | b':', b'^'])
}

/// How many more braces `line` opens than it closes.
pub(super) fn open_braces(line: &[u8]) -> i64 {
    let (mut text, mut open) = (Cursor::new(line), 0);
    while let Some(byte) = text.peek() {
        open += i64::from(byte == b'{') - i64::from(byte == b'}');
        if byte != b'"' || text.string().is_none() {
            text.advance();
        }
    }
    open
}

/// The module, function or alias that starts within a line of other text.
pub(super) fn ir_within(line: &[u8]) -> Option<&[u8]> {
    let start = match line.find("// -----// IR Dump ") {
        Some(start) => start,
        None if line.find_byteset("{(=").is_some() => PATTERN.find(line)?.start(),
        None => return None,
    };
    Some(&line[start..])
}
