//! Chains that a generator planted.

use super::Ir;
use crate::support::columns;

/// `truth` is TSV, in which an even sequence may be followed by `:start:step`.
#[track_caller]
pub fn assert_truth(ir: &Ir, truth: &str) {
    let shared = "function kind first_line last_line fragments fragment_type";
    let mut planted = columns(truth, &format!("{shared} rows channels sources targets"));
    for row in &mut planted {
        *row = row
            .split('|')
            .map(|cell| cell.split(':').next().unwrap())
            .collect::<Vec<_>>()
            .join("|");
    }
    let mut found = ir.chains(&format!("{shared} row_sequence channel_ids source_ids target_ids"));
    planted.sort();
    found.sort();
    assert!(!planted.is_empty());
    assert_eq!(found, planted);
}

#[test]
fn planted_nests_are_recovered() {
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (outer, inner, start, step) =
            (random.i64(2..6), random.i64(2..6), random.i64(0..9), random.i64(1..5));
        let mut text =
            "#row = affine_map<(d0)[s0] -> (d0 * 3 + s0)>\n!t = tensor<99x99xi8>\n".to_owned();
        text +=
            &format!("func.func @f(%x: !t, %d0: !t) {{\n%start = arith.constant {start} : index\n");
        for n in 0..outer * inner {
            let (i, j, next) = (n / inner, n % inner, n + 1);
            text += &format!(
                "%i{n} = index.constant {i}\n%r{n} = affine.apply #row(%i{n})[%start]\n\
                 %s{n} = tensor.extract_slice %d{n}[%r{n}, {j}] [1, 1] [1, 1] : !t to tensor<i8>\n\
                 %d{next} = tensor.insert_slice %s{n} into %d{n}[{}, %i{n}] [1, 1] [1, 1] : tensor<i8> into !t\n",
                j * step
            );
        }
        assert_eq!(
            Ir::new(text + "}\n").chains("dest_type trips read_start read_steps write_steps"),
            [format!("tensor<99x99xi8>|{outer}x{inner}|{start},0|3,0;0,1|0,1;{step},0")]
        );
    }
}
