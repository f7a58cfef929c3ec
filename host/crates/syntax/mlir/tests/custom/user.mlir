%0 = queue.create : <i32>
%1 = queue.create policy<drop, 2> access<write | read> order "by age" <{capacity = 4}> {note} : !queue.of<f32>
%2 = arith.constant 1 : i32
queue.push %0 back : !queue.of<i32>
queue.push %0 front (%2, %2), (), (%1) of (i32, i32), (), (!queue.of<f32>) : !queue.of<i32>
%3:3 = queue.split(%2, %2, %2) {operandSegmentSizes = array<i32: 1, 2>} -> (i32, i8) and f32
queue.each {
  %4 = queue.create order lifo : <i8>
} finally {
^bb0:
}
queue.each {
}
