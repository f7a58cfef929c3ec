// Its output is that of mlir-runner.
func.func @main() {
  %min = arith.constant -128 : i8
  %seven = arith.constant 7 : i8
  %floor = arith.floordivsi %min, %seven : i8
  %ceil = arith.ceildivui %min, %seven : i8
  %low, %high = arith.mulsi_extended %min, %seven : i8
  %sum, %carry = arith.addui_extended %min, %min : i8, i1
  %zeros = math.ctlz %seven : i8
  vector.print %floor : i8
  vector.print %ceil : i8
  vector.print %high : i8
  vector.print %carry : i1
  vector.print %zeros : i8
  %index = arith.index_cast %min : i8 to index
  vector.print %index : index

  %big = arith.constant -123456789012345678901234567890 : i200
  %square = arith.muli %big, %big : i200
  %by = arith.constant 150 : i200
  %top = arith.shrsi %square, %by : i200
  %part = arith.trunci %top : i200 to i64
  vector.print %part : i64

  %small = arith.constant 1.0e-5 : f32
  %large = arith.constant 1234567.0 : f64
  %root = math.sqrt %large : f64
  %zero = arith.constant -0.0 : f64
  %infinite = arith.divf %large, %zero : f64
  %half = arith.truncf %root : f64 to f16
  %twice = arith.addf %half, %half : f16
  %back = arith.extf %twice : f16 to f32
  %whole = arith.fptosi %root : f64 to i16
  %unordered = arith.cmpf une, %root, %zero : f64
  vector.print %small : f32
  vector.print %large : f64
  vector.print %root : f64
  vector.print %zero : f64
  vector.print %infinite : f64
  vector.print %back : f32
  vector.print %whole : i16
  vector.print %unordered : i1

  %lanes = arith.constant dense<[1, -2, 3]> : vector<3xi32>
  %squares = arith.muli %lanes, %lanes : vector<3xi32>
  vector.print %squares : vector<3xi32>
  vector.print str "the end\n"
  return
}
