//! Text for people: titles, paragraphs and colour, fitted to the terminal.

use crate::text::human::{counted, printable};

/// Prose wraps here even on a wider screen.
const PROSE_WIDTH: usize = 110;
const NARROWEST: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Warning,
    Bad,
    Accent,
}

/// Collects text that is safe to show: all of it passes through `printable`.
pub(crate) struct Screen {
    /// None when the output is not a terminal, and rows may be any length.
    width: Option<usize>,
    color: bool,
    text: String,
    is_blank: bool,
}

impl Screen {
    pub fn new(width: Option<usize>, color: bool) -> Self {
        let width = width.map(|width| width.max(NARROWEST));
        Self { width, color, text: String::new(), is_blank: true }
    }

    pub fn width(&self) -> Option<usize> {
        self.width
    }

    /// An empty line, unless nothing has been shown yet.
    pub fn gap(&mut self) {
        if !self.is_blank {
            self.text.push('\n');
        }
    }

    /// One line, which is not wrapped.
    pub fn line(&mut self, spans: &[(Tone, &str)]) {
        for &(tone, text) in spans {
            self.span(tone, &printable(text.as_bytes()));
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
        self.is_blank = false;
    }

    /// `text`, wrapped, after `label` on the first line and under `indent` spaces on the rest.
    pub fn paragraph(&mut self, label: (Tone, &str), indent: usize, text: (Tone, &str)) {
        let width = self.width.unwrap_or(PROSE_WIDTH).min(PROSE_WIDTH);
        let margin = " ".repeat(indent);
        let options = wrapping(width).initial_indent(label.1).subsequent_indent(&margin);
        for (index, line) in
            textwrap::wrap(&printable(text.1.as_bytes()), options).iter().enumerate()
        {
            match line.strip_prefix(label.1).filter(|_| index == 0) {
                Some(rest) => self.line(&[label, (text.0, rest)]),
                None => self.line(&[(text.0, line)]),
            }
        }
    }

    /// Says that `left_out` of something are not shown, if any.
    pub fn more(&mut self, left_out: usize, noun: &str, table: &str) {
        if left_out > 0 {
            let text = format!(
                "… {}; -t {table} shows them all",
                counted(left_out, &format!("more {noun}"))
            );
            self.paragraph((Tone::Plain, "  "), 2, (Tone::Faint, &text));
        }
    }

    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    fn span(&mut self, tone: Tone, text: &str) {
        let code = match tone {
            Tone::Plain => "",
            Tone::Strong => "1",
            Tone::Faint => "2",
            Tone::Good => "32",
            Tone::Warning => "1;33",
            Tone::Bad => "1;31",
            Tone::Accent => "36",
        };
        if self.color && !code.is_empty() && !text.is_empty() {
            self.text.extend(["\x1b[", code, "m", text, "\x1b[0m"]);
        } else {
            self.text.push_str(text);
        }
    }
}

/// Breaks at spaces only, so that flags and host lists can be copied whole.
pub(super) fn wrapping(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation)
}
