// Syntax that a scanner could take for more ops, or for fewer.
#set = affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 == 0)>
#id = affine_map<(d0) -> (d0)>
#trait = {
  indexing_maps = [#id, #id],
  iterator_types = ["parallel"]
}
module @top attributes {
  demo.flag
} {
  memref.global "private" constant @g : memref<2xf32> = dense<[1.0,
     2.0]>
  llvm.mlir.global internal constant @s("a.b { \22") {addr_space = 0 : i32}
  llvm.func @ext(!llvm.ptr, ...) -> !llvm.struct<"x.y", (i32, f32)>
  func.func private @decl(i32) -> i32 attributes {llvm.emit_c_interface}
  func.func @f(%a: tensor<4xf32>, %n: index, %c: i1, %m: memref<4xf32>, %k: vector<4xi1>, %w: i32)
      -> tensor<4xf32> {
    %0 = linalg.generic {
        indexing_maps = [#id, #id],
        iterator_types = ["parallel"]}
        ins(%a : tensor<4xf32>)
        outs(%a : tensor<4xf32>) {
      ^bb0(%x : f32, %y : f32):
        %1 = arith.addf %x, %y fastmath<fast> : f32
        linalg.yield %1 : f32
    } -> tensor<4xf32>
    %2 = linalg.generic #trait ins(%0 : tensor<4xf32>) outs(%a : tensor<4xf32>) {
      ^bb0(%x: f32, %y: f32): linalg.yield %x : f32
    } -> tensor<4xf32>
    affine.for %i = max affine_map<()[s0] -> (0, s0)>()[%n] to 10 {
      affine.if #set(%i)[%n] {
        affine.yield
      } else {
        %3 = affine.load %m[%i + 1] : memref<4xf32>
        affine.yield
      }
      affine.yield
    }
    %4:2 = scf.while (%p = %n, %q = %n) : (index, index) -> (index, index) {
      scf.condition(%c) %p, %q : index, index
    } do {
    ^bb0(%p: index, %q: index):
      scf.yield %p, %q : index, index
    }
    %5 = scf.index_switch %n -> index
    case 2 {
      scf.yield %n : index
    }
    default {
      scf.yield %4#1 : index
    }
    %6 = scf.if %c -> index { scf.yield %n : index } else { scf.yield %5 : index }
    %z = arith.constant 0.0 : f32
    %7 = vector.mask %k { vector.transfer_read %m[%n], %z : memref<4xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
    %8 = tensor.pad %a low[1] high[1] {
    ^bb0(%j: index):
      tensor.yield %z : f32
    } : tensor<4xf32> to tensor<6xf32>
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
               threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
      gpu.terminator
    }
    %9 = call @decl(%w) : (i32) -> i32
    cf.switch %w : i32, [
      default: ^bb1(%2 : tensor<4xf32>),
      0: ^bb2
    ]
  ^bb1(%r: tensor<4xf32>):
    return %r : tensor<4xf32>
  ^bb2:
    cf.assert %c, "f.mlir:1:1: error: no"
    cf.br ^bb1(%a : tensor<4xf32>)
  }
  emitc.func @e(%v: i32) {
    verbatim "#define X {"
    call_opaque "g"(%v) : (i32) -> ()
    return
  }
}
