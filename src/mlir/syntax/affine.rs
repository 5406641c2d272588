//! Evaluates an affine map.

use super::Tokens;
use crate::input::Cursor;

/// Deeper brackets are not folded, which bounds the stack.
const DEEPEST: usize = 64;

/// The results of `affine_map<(d0)[s0] -> (...)>`. None if one needs an unknown operand.
pub(crate) fn evaluate(map: &[u8], operands: &[Option<i64>]) -> Option<Vec<i64>> {
    let mut text = Cursor::new(map);
    text.keyword("affine_map")?;
    text.need(b'<')?;
    let mut names = Vec::new();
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

struct Expression<'a> {
    text: Cursor<'a>,
    names: Vec<&'a [u8]>,
    operands: &'a [Option<i64>],
}

impl Expression<'_> {
    fn sum(&mut self, depth: usize) -> Option<i64> {
        let mut sum = self.product(depth)?;
        loop {
            sum = match () {
                () if self.text.eat(b'+') => sum.checked_add(self.product(depth)?)?,
                () if self.text.eat(b'-') => sum.checked_sub(self.product(depth)?)?,
                () => return Some(sum),
            };
        }
    }

    fn product(&mut self, depth: usize) -> Option<i64> {
        let mut product = self.factor(depth)?;
        loop {
            let operator = if self.text.eat(b'*') { b"*" } else { self.text.bare_word() };
            product = match operator {
                b"" => return Some(product),
                b"*" => product.checked_mul(self.factor(depth)?),
                b"floordiv" => floor_div(product, self.factor(depth)?),
                b"ceildiv" => ceil_div(product, self.factor(depth)?),
                b"mod" => product.checked_rem_euclid(self.factor(depth).filter(|&by| by > 0)?),
                _ => None,
            }?;
        }
    }

    fn factor(&mut self, depth: usize) -> Option<i64> {
        if depth > DEEPEST {
            None
        } else if self.text.eat(b'-') {
            self.factor(depth + 1)?.checked_neg()
        } else if self.text.eat(b'(') {
            self.sum(depth + 1).filter(|_| self.text.eat(b')'))
        } else if self.text.peek()?.is_ascii_digit() {
            self.text.integer()
        } else {
            let name = self.text.bare_word();
            self.operands[self.names.iter().position(|known| *known == name)?]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::evaluate;

    fn value(expression: &str) -> Option<i64> {
        let map = format!("affine_map<(d0, d1)[s0] -> ({expression})>");
        evaluate(map.as_bytes(), &[Some(-7), None, Some(3)]).map(|results| results[0])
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
