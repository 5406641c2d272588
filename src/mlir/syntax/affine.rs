//! Evaluates an affine map.

use smallvec::SmallVec;

use super::tokens::Tokens;
use crate::mlir::linear::Linear;
use crate::text::Cursor;

/// Deeper brackets are not folded, which bounds the stack.
const DEEPEST: usize = 64;

/// The results of `affine_map<(d0)[s0] -> (...)>`. None if one is not linear in its unknowns.
pub(in crate::mlir) fn evaluate(map: &[u8], operands: &[Linear]) -> Option<Vec<Linear>> {
    let mut text = Cursor::new(map);
    text.keyword("affine_map")?;
    text.need(b'<')?;
    let mut names = SmallVec::new();
    while matches!(text.peek()?, b'(' | b'[') {
        let list = text.group()?.split(|&byte| byte == b',');
        names.extend(list.map(<[u8]>::trim_ascii).filter(|name| !name.is_empty()));
    }
    text.expect("->")?.need(b'(').filter(|()| names.len() == operands.len())?;
    let mut expression = Expression { text, names, operands };
    let mut results = vec![expression.sum(0)?];
    while expression.text.eat(b',') {
        results.push(expression.sum(0)?);
    }
    expression.text.need(b')').map(|()| results)
}

pub(crate) fn floor_div(a: i64, b: i64) -> Option<i64> {
    (b > 0).then(|| a.div_euclid(b))
}

pub(crate) fn ceil_div(a: i64, b: i64) -> Option<i64> {
    floor_div(a.checked_neg()?, b)?.checked_neg()
}

fn divide(operator: &[u8], a: i64, b: i64) -> Option<i64> {
    match operator {
        b"floordiv" => floor_div(a, b),
        b"ceildiv" => ceil_div(a, b),
        b"mod" if b > 0 => a.checked_rem_euclid(b),
        _ => None,
    }
}

struct Expression<'a> {
    text: Cursor<'a>,
    names: SmallVec<[&'a [u8]; 8]>,
    operands: &'a [Linear],
}

impl Expression<'_> {
    fn sum(&mut self, depth: usize) -> Option<Linear> {
        let mut sum = self.product(depth)?;
        loop {
            sum = match () {
                () if self.text.eat(b'+') => sum.plus(self.product(depth)?)?,
                () if self.text.eat(b'-') => sum.minus(self.product(depth)?)?,
                () => return Some(sum),
            };
        }
    }

    fn product(&mut self, depth: usize) -> Option<Linear> {
        let mut product = self.factor(depth)?;
        loop {
            let operator = if self.text.eat(b'*') { b"*" } else { self.text.bare_word() };
            product = match operator {
                b"" => return Some(product),
                b"*" => product.times(self.factor(depth)?),
                _ => divide(operator, product.number()?, self.factor(depth)?.number()?)
                    .map(Linear::known),
            }?;
        }
    }

    fn factor(&mut self, depth: usize) -> Option<Linear> {
        if depth > DEEPEST {
            None
        } else if self.text.eat(b'-') {
            self.factor(depth + 1)?.scaled(-1)
        } else if self.text.eat(b'(') {
            self.sum(depth + 1).filter(|_| self.text.eat(b')'))
        } else if self.text.peek()?.is_ascii_digit() {
            self.text.integer().map(Linear::known)
        } else {
            let name = self.text.bare_word();
            self.operands.get(self.names.iter().position(|known| *known == name)?).cloned()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Linear, evaluate};

    fn value(expression: &str) -> Option<i64> {
        let map = format!("affine_map<(d0, d1)[s0] -> ({expression})>");
        let unknown = Linear { constant: 0, parts: vec![(0, 1)].into() };
        evaluate(map.as_bytes(), &[Linear::known(-7), unknown, Linear::known(3)])?[0].number()
    }

    #[test]
    fn follows_the_affine_rules() {
        assert_eq!(value("d0 * 4 + s0 - 1"), Some(-26));
        assert_eq!(value("-(d0 + 1) * -2"), Some(-12));
        assert_eq!(value("d0 floordiv 2"), Some(-4));
        assert_eq!(value("d0 ceildiv 2"), Some(-3));
        assert_eq!(value("d0 mod s0"), Some(2));
    }

    #[test]
    fn gives_up_rather_than_guess() {
        for expression in ["d1", "d9", "d0 mod 0", "s0 * 9223372036854775807", &"(".repeat(9999)] {
            assert_eq!(value(expression), None);
        }
    }
}
