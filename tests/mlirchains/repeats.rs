//! Blocks of any ops that stand several times in a row, and the source lines of ops.

use super::{Ir, REPEAT};

/// A function of `body`, which starts on line 2.
fn function(body: &str) -> Ir {
    Ir::new(format!("func.func @f(%x: f32) {{\n{body}}}\n"))
}

/// `text` for each trip, with `N` for its number and `P` for the one before.
fn trips(count: usize, text: &str) -> String {
    let trip = |n: usize| text.replace('N', &n.to_string()).replace('P', &(n - 1).to_string());
    (1..=count).map(trip).collect()
}

fn repeats(body: &str) -> Vec<String> {
    function(body).table("-t repeats", REPEAT)
}

#[test]
fn a_planted_block_is_found_and_nothing_else() {
    let mut random = fastrand::Rng::with_seed(8);
    let (mut text, mut planted) = (Vec::new(), Vec::new());
    for round in 0..300 {
        text.push(format!("func.func @f{round}(%v0: f32) {{"));
        let (length, count) = (random.usize(1..40), random.usize(3..30));
        // The first op's name is its own, so that the block is no repeat of a shorter one.
        // An operand is some ops back in the trip, or any value from before it.
        let mut block = Vec::new();
        for at in 0..length {
            let name = if at == 0 { 99 } else { random.usize(..3) + 3 * (at % 7) };
            let operands: Vec<_> = (0..random.usize(1..4)).map(|_| random.usize(..=at)).collect();
            block.push((name, operands, random.u8(1..4), random.u8(..8) == 0));
        }
        let mut value = 0;
        let noise = |text: &mut Vec<String>, value: &mut usize, random: &mut fastrand::Rng| {
            for _ in 0..random.usize(..20) {
                *value += 1;
                text.push(format!(
                    "%v{value} = noise.op{value} %v{} : f32",
                    random.usize(..*value)
                ));
            }
        };
        noise(&mut text, &mut value, &mut random);
        let first_line = text.len() + 1;
        for _ in 0..count {
            let before = value;
            for (name, operands, width, has_region) in &block {
                value += 1;
                let mut spell = |back: &usize| {
                    format!("%v{}", if *back == 0 { random.usize(..=before) } else { value - back })
                };
                let operands = operands.iter().map(&mut spell).collect::<Vec<_>>().join(", ");
                let region = if *has_region {
                    format!("({{\n^bb0(%a: f32):\nany.yield %a, %v{before} : f32, f32\n}}) ")
                } else {
                    String::new()
                };
                let op = format!(
                    "%v{value} = \"any.op{name}\"({operands}) {region}{{at = {}}} : () -> tensor<{width}xf32>",
                    random.u8(..)
                );
                text.extend(op.lines().map(str::to_owned));
            }
        }
        let ops = length + block.iter().filter(|op| op.3).count();
        planted.push(format!("f{round}|{count}|{ops}|{first_line}|{}", text.len()));
        noise(&mut text, &mut value, &mut random);
        text.push("}".to_owned());
    }
    let mut found = Ir::new(text.join("\n")).table("-t repeats", &format!("function {REPEAT}"));
    found.sort();
    planted.sort();
    assert_eq!(found, planted);
}

#[test]
fn names_types_and_wiring_must_be_alike() {
    let body = trips(7, "%aN = a.b %cP : f32\n%bN = a.c %aN : f32\n%cN = a.d %aN, %bN : f32\n");
    assert_eq!(repeats(&body), ["7|3|2|22"]);
    for (from, to) in
        [("%b4 = a.c", "%b4 = a.e"), ("%a4 : f32", "%a4 : f16"), ("%a4, %b4", "%b4, %a4")]
    {
        assert_eq!(repeats(&body.replace(from, to)), ["3|3|2|10", "3|3|14|22"], "{to}");
    }
}

#[test]
fn constants_and_offsets_may_differ() {
    let body = "%cN = arith.constant dense<[N, 2]> : tensor<2xi8>\n\
        %vN = memref.subview %m[N] [1] [1] : memref<9xi8> to memref<1xi8, strided<[1], offset: N>> loc(\"n.N\")\n";
    assert_eq!(repeats(&trips(12, body)), ["12|2|2|25"]);
    assert_eq!(repeats(&trips(12, "%cN = arith.constant N : i8\n")), [""; 0]);
}

#[test]
fn wiring_may_repeat_more_slowly_than_names() {
    let body =
        "%aN = a.b %x : f32\n%bN = a.c %aN : f32\n%cN = a.b %bN : f32\n%dN = a.c %aN : f32\n";
    assert_eq!(repeats(&trips(5, body)), ["5|4|2|21"]);
}

#[test]
fn a_trip_starts_where_its_wiring_says() {
    let body = trips(4, "%aN = a.b %cP : f32\n%bN = a.c %aN : f32\n%cN = a.d %aN, %bN : f32\n");
    assert_eq!(repeats(&format!("%c0 = a.d %x, %x : f32\n{body}")), ["4|3|3|14"]);
}

#[test]
fn a_repeat_within_a_repeat_is_one_more_row() {
    let heads = "%hN = a.head %x : f32\n%gN = a.mix %hN : f32\n";
    let layer = |inner: &str| {
        (1..=3)
            .map(|layer| {
                format!(
                    "a.start %x : f32\n{}a.end %x : f32\n",
                    inner
                        .replace("%h", &format!("%h{layer}_"))
                        .replace("%g", &format!("%g{layer}_"))
                )
            })
            .collect::<String>()
    };
    assert_eq!(repeats(&layer(&trips(4, heads))), ["3|10|2|31", "4|2|3|10"]);
    assert_eq!(
        repeats(&layer(&format!("a.loop {{\n{}}}\n", trips(4, heads)))),
        ["3|11|2|37", "4|2|4|11"]
    );
}

#[test]
fn calls_of_other_functions_and_definitions_are_no_repeat() {
    assert_eq!(repeats(&trips(4, "%rN = call @step_N(%x) : (f32) -> f32\n")), ["4|1|2|5"]);
    let calls =
        ["a", "b", "c", "d"].map(|name| format!("%{name} = call @{name}(%x) : (f32) -> f32\n"));
    assert_eq!(repeats(&calls.concat()), [""; 0]);
    let module = trips(5, "func.func @fN() {\nreturn\n}\n")
        + &trips(5, "memref.global @gN : memref<2xi8>\n");
    assert_eq!(Ir::new(format!("module {{\n{module}}}\n")).table("-t repeats", REPEAT), [""; 0]);
}

#[test]
fn gates_on_ops_and_repeats() {
    let ir = function(
        &(trips(3, "%aN = a.b %x : f32\n%bN = a.c %aN : f32\n%cN = a.d %bN : f32\n")
            + &trips(5, "a.e %x : f32\n")),
    );
    ir.run("--max-repeats 5 --max-ops 15").ok();
    ir.run("--max-repeats 4").fails(1, &[":11:", "1 op in @f stands 5 times"]);
    ir.run("--max-ops 14 -t counts").fails(1, &["15 ops, over --max-ops 14"]);
}

#[test]
fn sources_from_every_kind_of_location() {
    let body = "a.b %x : f32 loc(#call)\n\
        a.c %x : f32 loc(callsite(\"g\"(\"a.py\":1:5) at callsite(\"a.py\":1:9 at \"b.py\":7:1)))\n\
        a.d %x : f32 loc(fused<\"z.py\">[unknown, \"c.py\":3:1 to 4:2, #call])\n\
        a.e {\na.f %x : f32 loc(unknown)\n} loc(\"C:\\\\caf\\C3\\A9.py\":2:0)\n\
        a.g %x : f32 b.py:7:3\n";
    let aliases = "#a = loc(\"a.py\":1:1)\n#call = loc(callsite(#a at \"b.py\":8:1))\n";
    assert_eq!(
        Ir::new(function(body).text() + aliases).table("-t sources", "loc ops through"),
        ["a.py:1|2|3", "b.py:7|1|2", "C:\\\\café.py:2|1|1", "c.py:3|1|1", "b.py:8|0|2"]
    );
    function("a.b %x : f32\n")
        .run("-t sources")
        .fails(0, &["debug_info=True", "--mlir-print-debuginfo"]);
}

#[test]
fn each_module_has_its_own_aliases() {
    let module = |line: u32, lead: &str| {
        format!("{lead}module {{\na.b %x : f32 loc(#loc2)\n}}\n#loc2 = loc(\"a.py\":{line}:1)\n")
    };
    for lead in ["", "#loc1 = loc(\"x\")\n"] {
        let ir = Ir::new(module(1, lead) + &module(2, lead));
        assert_eq!(ir.table("-t sources", "loc ops"), ["a.py:1|1", "a.py:2|1"]);
    }
}

#[test]
fn the_loop_is_where_the_ops_of_a_trip_part() {
    let at = |lines: &[u32]| {
        let frames = lines.iter().map(|line| format!("\"m.py\":{line}:1"));
        format!(
            ": f32 loc({})\n",
            frames.reduce(|caller, callee| format!("callsite({callee} at {caller})")).unwrap()
        )
    };
    let loc = |body: String| {
        function(&(trips(3, &body) + "return %x " + &at(&[90])))
            .table("-t repeats", "loc")
            .remove(0)
    };
    // However few of a layer's ops are on its second line, the loop is the layer's caller.
    let heads = format!("a.head %x {}", at(&[90, 50, 10])).repeat(40);
    assert_eq!(loc(format!("{heads}a.mix %x {}", at(&[90, 50, 11]))), "m.py:50");
    assert_eq!(loc(format!("a.b %x {}a.c %x {}", at(&[90, 52, 7]), at(&[90, 51]))), "m.py:51");
    let (outer, first, second) = (at(&[90]), at(&[90, 70, 50, 10]), at(&[90, 70, 50, 11]));
    assert_eq!(loc(format!("a.zeros %x {outer}a.b %x {first}a.c %x {second}")), "m.py:50");
}

#[test]
fn a_file_is_spelt_alike_for_chains_and_repeats() {
    let module = Ir::file(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/rnn.mlir"));
    let module = Ir::new(module.text().replace("rnn.py", r"mod\C3\A8le.py"));
    assert_eq!(module.chains("loc"), ["modèle.py:14:11"]);
    assert_eq!(module.table("-t repeats", "loc"), ["modèle.py:12", "modèle.py:14"]);
}
