//! Buffers, MPI, and ops that the user names.

use super::Ir;

const IDS: &str = "kind fragments id_start id_steps";

/// A function with `body` three times over. `N` stands for 0, 1 and 2, and `%cN` is that number.
fn thrice(body: &str) -> Ir {
    let mut text = "func.func @f() {\n%nine = arith.constant 9 : i32\n".to_owned();
    for n in ["0", "1", "2"] {
        text += &format!("%cN = arith.constant N : i32\n{body}\n").replace('N', n);
    }
    Ir::new(text + "}\n")
}

const VIEW: &str =
    "%vN = memref.subview %m[N] [1] [1] : memref<8xi8> to memref<1xi8, strided<[1], offset: N>>";
const RECEIVE: &str = "mpi.recv(%b, %cN, %nine, %comm) : memref<1xi8>, i32, i32";
const COPY_IN: &str = "memref.copy %b, %vN : memref<1xi8> to memref<1xi8, strided<[1], offset: N>>";

#[test]
fn mpi_through_views_and_scratch_buffers() {
    let send = "%wN = memref.cast %vN : memref<1xi8> to memref<?xi8>\nmpi.send(%wN, %nine, %cN, %comm) : memref<?xi8>, i32, i32";
    assert_eq!(thrice(&format!("{VIEW}\n{send}")).chains(IDS), ["extract_to_send|3|9,-,0|0,0,1"]);
    for body in [
        format!("{VIEW}\n{RECEIVE}\n{COPY_IN}"),
        format!("{VIEW}\n{}", RECEIVE.replace("%b", "%vN")),
    ] {
        assert_eq!(thrice(&body).chains(IDS), ["receive_to_insert|3|0,9,-|1,0,0"]);
    }
}

#[test]
fn an_overwritten_buffer_no_longer_holds_the_message() {
    let fill = "linalg.fill ins(%z : i8) outs(%b : memref<1xi8>)";
    assert_eq!(
        thrice(&format!("{VIEW}\n{RECEIVE}\n{fill}\n{COPY_IN}")).chains(IDS),
        ["insert_run|3|-|-"]
    );
}

#[test]
fn named_sends() {
    let slice = "%sN = tensor.extract_slice %x[N] [1] [1] : tensor<8xi8> to tensor<1xi8>";
    for (send, flag, ids) in [
        ("noc.put %sN, %cN, %nine, %nine : tensor<1xi8>", "noc.put", "0,9,9|1,0,0"),
        ("noc.put %sN to %cN : tensor<1xi8>", "noc.put", "-,-,0|0,0,1"),
        ("noc.put %sN {channel = N : i32} : tensor<1xi8>", "noc.put", "0,-,-|1,0,0"),
        (
            "\"noc.put\"(%cN, %sN, %nine) : (i32, tensor<1xi8>, i32) -> ()",
            "noc.put:target,data,channel",
            "9,-,0|0,0,1",
        ),
    ] {
        let ir = thrice(&format!("{slice}\n{send}"));
        assert_eq!(ir.chains(IDS), [""; 0]);
        assert_eq!(
            ir.table(&format!("--send-op {flag}"), IDS),
            [format!("extract_to_send|3|{ids}")]
        );
    }
    thrice("").run("--send-op noc.put:tag").fails(2, &["no role `tag`"]);
}

#[test]
fn named_receives() {
    let ir = thrice(&format!("{VIEW}\nnoc.get %vN, %cN : memref<1xi8>"));
    assert_eq!(ir.table("--receive-op noc.get", IDS), ["receive_to_insert|3|0,-,-|1,0,0"]);
}

#[test]
fn a_named_op_that_never_occurs_is_mentioned() {
    let ir = Ir::new("func.func @f() {\n  noc.put %a : i32\n}\n");
    ir.run("--send-op noc.putt --receive-op noc.get").fails(0, &["--send-op noc.putt", "noc.get"]);
    assert_eq!(ir.run("--send-op noc.put").stderr, "");
}
