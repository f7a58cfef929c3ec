// Objective-C under ARC: properties, weak references, blocks, pools and exceptions.

__attribute__((objc_root_class))
@interface Item
@property(strong) Item *next;
@property(weak) Item *owner;
+ (instancetype)new;
- (int)weight;
@end

@implementation Item
+ (instancetype)new { return 0; }
- (int)weight { return self.next ? 1 + [self.next weight] : 0; }
@end

void visit(id object);
void consume(__attribute__((ns_consumed)) id object);
void later(void (^work)(void));

int walk(Item *first) {
  int total = 0;
  for (Item *item = first; item; item = item.next) total += [item weight];
  return total;
}

void hand_over(Item *item) {
  __attribute__((objc_precise_lifetime)) Item *kept = item;
  consume(item);
  visit(kept.owner);
}

void defer(Item *item) {
  __weak Item *weak = item;
  later(^{ visit(weak); visit(weak); });
}

void guarded(Item *item) {
  @autoreleasepool {
    @try { visit([Item new]); } @catch (id error) { visit(item); }
  }
}
