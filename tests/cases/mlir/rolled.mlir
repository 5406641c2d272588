// Cuts an image into 4 x 3 tiles, and stacks them.
#eightfold = affine_map<(d0) -> (d0 * 8)>
func.func @tiles(%image: tensor<32x24xf32>) -> tensor<12x8x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %empty = tensor.empty() : tensor<12x8x8xf32>
  %all = scf.for %i = %c0 to %c4 step %c1 iter_args(%outer = %empty) -> tensor<12x8x8xf32> {
    %band = scf.for %j = %c0 to %c3 step %c1 iter_args(%inner = %outer) -> tensor<12x8x8xf32> {
      %y = affine.apply #eightfold(%i)
      %x = affine.apply #eightfold(%j)
      %first = arith.muli %i, %c3 : index
      %tile = tensor.extract_slice %image[%y, %x] [8, 8] [1, 1] : tensor<32x24xf32> to tensor<8x8xf32>
      %n = arith.addi %first, %j : index
      %next = tensor.insert_slice %tile into %inner[%n, 0, 0] [1, 8, 8] [1, 1, 1] : tensor<8x8xf32> into tensor<12x8x8xf32>
      scf.yield %next : tensor<12x8x8xf32>
    }
    scf.yield %band : tensor<12x8x8xf32>
  }
  return %all : tensor<12x8x8xf32>
}
