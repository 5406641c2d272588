//! Takes a whole line by its remembered form, without looking at its bytes again.

use super::{Open, Pending, Splitter};
use crate::mlir::scan::forms::{LineForm, Rest};
use crate::mlir::scan::starts::{self, Head};
use crate::mlir::scan::statement::{Kind, Listener, Refusal};

impl<L: Listener> Splitter<L> {
    /// Takes a whole line that starts the next op of a region, or ends an inner region.
    /// False for any other.
    #[inline]
    pub fn usual_line(&mut self, line: &[u8], form: &LineForm) -> Result<bool, Refusal> {
        if self.in_trailer || form.is_unfinished {
            return Ok(false);
        }
        let (line, start) = match form.head {
            Some(head) => {
                if !self.is_next_op(form, head)? {
                    return Ok(false);
                }
                self.begin(Pending::Known(Kind::Op(head)));
                (line, head.end())
            }
            None if line.starts_with(b"}")
                && !self.brace_waits
                && matches!(self.open[..], [_, .., Open::Region]) =>
            {
                self.close_brace();
                (&line[1..], 0)
            }
            None => {
                let Some(length) = form.label_length else { return Ok(false) };
                return self.usual_label(&line[..length.into()]);
            }
        };
        match form.rest {
            Rest::Plain => self.text.extend_from_slice(line),
            Rest::Brace | Rest::RoundAndBrace => {
                self.text.extend_from_slice(&line[..line.len() - 1]);
                if form.rest == Rest::RoundAndBrace {
                    self.push(Open::Round)?;
                }
                self.brace_waits = true;
            }
            Rest::Unknown => _ = self.scan(line, start..line.len())?,
        }
        self.end_line(true);
        Ok(true)
    }

    fn usual_label(&mut self, label: &[u8]) -> Result<bool, Refusal> {
        self.settle_brace(|| true)?;
        if self.open.last() != Some(&Open::Region) || starts::awaits_block(&self.text) {
            return Ok(false);
        }
        self.begin(Pending::Known(Kind::Label));
        self.text.extend_from_slice(label);
        self.end_line(true);
        Ok(true)
    }

    /// Ends the last statement, if a line of this form starts the next op of a region.
    #[inline]
    pub fn ends_before(&mut self, form: &LineForm) -> Result<bool, Refusal> {
        let Some(head) = form.head.filter(|_| !self.in_trailer) else { return Ok(false) };
        self.line += 1;
        let is_next = self.is_next_op(form, head)?;
        if is_next {
            self.emit(false, false);
        }
        self.line -= 1;
        Ok(is_next)
    }

    #[inline]
    fn is_next_op(&mut self, form: &LineForm, head: Head) -> Result<bool, Refusal> {
        self.settle_brace(|| form.is_inside_region)?;
        Ok(self.open.last() == Some(&Open::Region) && !starts::is_named_by(head, &self.text))
    }

    /// Takes an op's line with its newline, after `ends_before`. The next line may go on with it.
    pub fn begin_with(&mut self, line: &[u8], head: Head) {
        (self.pending, self.first_line) = (Pending::Known(Kind::Op(head)), self.line);
        self.text.extend_from_slice(line);
    }
}
