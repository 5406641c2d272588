//! The types that each kernel really takes, from the macro that defines it in its own source.

use hashbrown::HashMap;

use super::found::Kernel;
use super::macros::Shape;
use super::tokens::{self, Token, arguments};
use super::type_lists::{Names, Types};

const CONSTRAINT: &str = "TypeConstraint";
/// Put before a constraint's name in place of its quotes, so that it is no macro's parameter.
const MARK: &str = "constraint_";

/// A kernel's type constraints by name. The types are None where they could not be worked out.
pub(in crate::ort) type Constraints = Vec<(Token, Option<Types>)>;

#[derive(Default)]
pub(in crate::ort) struct Definitions(HashMap<String, (Kernel, Constraints)>);

/// A source as the tokens that `Definitions::read` takes.
pub(in crate::ort) fn prepared(text: &str, is_compiled: &dyn Fn(&str) -> bool) -> Vec<Token> {
    let mut pieces = text.split(CONSTRAINT);
    let mut unquoted = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let named =
            piece.split_once('"').and_then(|(open, rest)| Some((open, rest.split_once('"')?)));
        match named.filter(|(open, _)| open.trim_matches([' ', '\n', '\\']) == "(") {
            Some((open, (name, rest))) => unquoted.extend([CONSTRAINT, open, MARK, name, rest]),
            None => unquoted.extend([CONSTRAINT, piece]),
        }
    }
    tokens::compiled(&unquoted, is_compiled)
}

impl Definitions {
    /// `shared` holds the runtime's own lists of types.
    pub fn read(shared: &[Token], sources: impl Iterator<Item = Vec<Token>>) -> Self {
        let shared = Names::new(shared, None);
        let mut all = HashMap::new();
        for tokens in sources {
            let names = Names::new(&tokens, Some(&shared));
            for at in 0..tokens.len() {
                if let Some((kernel, builder)) = definition(&tokens[at..]) {
                    let constraints = constraints(builder, &names);
                    all.extend(constraints.map(|found| (class_name(&kernel), (kernel, found))));
                }
            }
        }
        Self(all)
    }

    pub fn of(&self, kernel: &Kernel) -> Option<&Constraints> {
        self.0.get(&class_name(kernel)).map(|(_, constraints)| constraints)
    }

    pub fn all(&self) -> impl Iterator<Item = &(Kernel, Constraints)> {
        self.0.values()
    }
}

/// What joins a definition to its registration.
fn class_name(Kernel { provider, constant, op, start, end, types }: &Kernel) -> String {
    let types = types.as_deref().unwrap_or_default().replace(", ", "_");
    format!("{provider} {constant} {op} {start} {end:?} {types}")
}

/// The kernel that the macro at the start of `tokens` defines, and the expression that builds it.
fn definition(tokens: &[Token]) -> Option<(Kernel, &[Token])> {
    let name = tokens[0].strip_prefix("ONNX_")?;
    let (given, _) = arguments(&tokens[1..])?;
    let words: Vec<String> = given.iter().map(|item| item.concat()).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (op, rest) = words.split_first()?;
    let (shape, place, own, builder) = match name.strip_prefix("CPU_OPERATOR_") {
        Some(middle) => {
            let middle = middle.strip_suffix("KERNEL")?;
            let domains = [("ML_", "kMLDomain"), ("MS_", "kMSDomain"), ("", "kOnnxDomain")];
            let (middle, constant) =
                domains.iter().find_map(|(end, name)| Some((middle.strip_suffix(end)?, *name)))?;
            let shape = Shape::named(middle)?;
            let count = shape.length() - 1;
            (shape, ["kCpuExecutionProvider", constant], rest.get(..count)?, count + 1)
        }
        None => {
            let shape = Shape::named(name.strip_prefix("OPERATOR_")?.strip_suffix("KERNEL_EX")?)?;
            let count = shape.length();
            (shape, [*rest.get(count)?, rest[0]], &rest[1..count], count + 2)
        }
    };
    Some((shape.kernel(&[&place, own, &[op]].concat()).ok()?, given.get(builder)?))
}

fn constraints(builder: &[Token], names: &Names<'_>) -> Option<Constraints> {
    builder.iter().find(|token| *token == "KernelDefBuilder")?;
    let starts = (0..builder.len()).filter(|&at| builder[at] == CONSTRAINT);
    let constraint = |at: usize| {
        let (inside, rest) = arguments(&builder[at + 1..])?;
        let name = inside[0].first()?.strip_prefix(MARK)?;
        Some((name.into(), names.types(builder.get(at + 3..builder.len() - rest.len())?)))
    };
    starts.map(constraint).collect()
}
