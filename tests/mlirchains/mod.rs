mod cases;
mod command;
mod corpus;
mod damage;
mod dialects;
mod frontends;
mod generated;
mod live;
mod passes;
mod repeats;
mod syntax;
mod threading;

use crate::support::{Ran, case, columns, run, tool};

/// The columns that say which loop replaces a chain.
const LOOP: &str = "kind fragments trips read_start read_steps write_start write_steps";
const REPEAT: &str = "trips ops first_line last_line";

/// Text to pipe in.
struct Ir(Vec<u8>);

impl Ir {
    fn new(text: impl Into<Vec<u8>>) -> Self {
        Self(text.into())
    }

    fn file(path: impl AsRef<std::path::Path>) -> Self {
        Self(std::fs::read(path).unwrap())
    }

    fn case(name: &str) -> Self {
        Self::file(case(&format!("mlir/{name}")))
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).into_owned()
    }

    /// `arguments` are separated by spaces.
    fn run(&self, arguments: &str) -> Ran {
        run(tool("mlirchains").args(arguments.split_whitespace()).write_stdin(self.0.clone()))
    }

    /// The rows of a run that has nothing to complain of.
    #[track_caller]
    fn table(&self, arguments: &str, wanted: &str) -> Vec<String> {
        let ran = self.run(&format!("-H {arguments}"));
        assert_eq!(ran.stderr, "");
        columns(&ran.ok(), wanted)
    }

    #[track_caller]
    fn chains(&self, wanted: &str) -> Vec<String> {
        self.table("", wanted)
    }

    #[track_caller]
    fn ops(&self) -> Vec<String> {
        self.table("-t ops", "op count")
    }
}

/// A function of `count` rows copied from `%x`, from line 2 on.
fn unrolled(name: &str, count: usize) -> String {
    let mut text = format!("func.func @{name}(%x: tensor<64x4xf32>, %d0: tensor<64x4xf32>) {{\n");
    for (row, next) in (0..count).zip(1..) {
        let window = format!("[{row}, 0] [1, 4] [1, 1]");
        text += &format!(
            "  %s{row} = tensor.extract_slice %x{window} : tensor<64x4xf32> to tensor<4xf32>\n"
        );
        text += &format!(
            "  %d{next} = tensor.insert_slice %s{row} into %d{row}{window} : tensor<4xf32> into tensor<64x4xf32>\n"
        );
    }
    text + "  return\n}\n"
}
