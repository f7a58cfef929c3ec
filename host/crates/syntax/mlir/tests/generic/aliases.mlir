#shift = affine_map<(i) -> (i + 1)>
!long = tuple<i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1>
%0 = "x.a"() <{hidden = affine_map<(i) -> (i + 7)>, shared = #shift}> ({
  "x.inner"() {first = affine_map<(i) -> (i * 3)>} : () -> ()
}) {
  z = #shift, set = affine_set<(i) : (i >= 0)>, type = !long, place = loc("a"("f":1:2)),
  plain = distinct[9]<>, deep = distinct[4]<[affine_map<(i) -> (i * 2)>]>,
  later = dense_resource<b> : tensor<2xi8>, sooner = dense_resource<a> : tensor<2xi8>
} : () -> memref<2xf32, affine_map<(i) -> (i + 9)>>
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "x.b"() <5 : i32> {again = distinct[9]<>, new = distinct[0]<>, map = affine_map<() -> (0)>} : () -> ()
  "x.c"() <{}> : () -> ()
}) : () -> ()
{-#
  external_resources: {tool: {flag: true, "long key": "text", blob: "0x01000000ff"}, empty: {}},
  dialect_resources: {builtin: {a: "0x010000000102", unused: "0x010000000304", b: "0x0100000005ab"}}
#-}
