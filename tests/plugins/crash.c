// A plugin that brings its process down in the function `bad`, in the way that its option names, while
// other threads are busy in other functions. With -DWHEN_LOADED=statement it does that on loading.

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "dynpass.h"

enum { SEGFAULT, ABORT, OVERFLOW, THREAD_OVERFLOW, EXIT, QUICK_EXIT, KILL, HANG, WRONG_HANDLE };

static volatile bool forever = true;

static void *recurse(void *depth) {
  volatile char frame[1024] = {0};
  return forever ? (char *)recurse((char *)depth + 1) + frame[0] : depth;
}

static void run(void *options, void *summary, DynpassUnit *function) {
  (void)summary;
  const DynpassTables *ir = dynpass->tables(function);
  if (dynpass_attr(ir, ir->root, "sym_name") != dynpass_string("bad")) {
    usleep(20000);
    return;
  }
  pthread_t thread;
  switch (((const DynpassOptionValue *)options)[0].integer) {
  case SEGFAULT: *(volatile int *)(uintptr_t)forever = 0; break;
  case ABORT: abort();
  case OVERFLOW: recurse(NULL); break;
  case THREAD_OVERFLOW: pthread_create(&thread, NULL, recurse, NULL); pthread_join(thread, NULL); break;
  case EXIT: exit(0);
  case QUICK_EXIT: _exit(0);
  case KILL: raise(SIGKILL); break;
  case HANG: while (forever) usleep(1000); break;
  case WRONG_HANDLE: dynpass_erase(function, 1000000); break;
  }
}

#ifdef WHEN_LOADED
__attribute__((constructor)) static void when_loaded(void) { WHEN_LOADED; }
#endif

static const DynpassOptionDescriptor options[] = {
    {"how", "What to do.", DYNPASS_OPTION_CHOICE, "segfault",
     "segfault,abort,overflow,thread-overflow,exit,quick-exit,kill,hang,wrong-handle"},
};

DYNPASS_PASS(crash, "crash", .summary = "Crashes.", .options = DYNPASS_LIST(options), .run = run);
DYNPASS_PLUGIN("crasher", "0.3.1", crash)
